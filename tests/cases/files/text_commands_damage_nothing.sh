printf 'b\351\na\350\n' | tee before > f
sort f -o f || echo refused
cat f | uniq | sha256sum > /dev/null
text=$(cat f)
echo "$text" > g || echo refused
cmp before f
#| needs = ["bridge"]
#| stdout = "refused\nrefused\n"
#| stderr_has = ["sort: ", "uniq: its input is not UTF-8"]
