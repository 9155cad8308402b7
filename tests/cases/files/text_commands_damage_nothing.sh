printf 'b\351\na\350\n' | tee before > f
sort f -o f || echo refused
cat f | uniq | sha256sum > /dev/null
text=$(cat f)
echo "$text" > g || echo refused
cmp before f
fold f || true
#| needs = ["bridge"]
#| stdout = "refused\nrefused\n"
#| stderr_has = ["sort: ", "fold: /w/f is not UTF-8", "uniq: its input is not UTF-8"]
