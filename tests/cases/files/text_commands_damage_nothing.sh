printf 'b\351\na\350\n' | tee before > f
sort f -o f; rm f
#| needs = ["bridge"]
#| exit = 1
#| stderr_has = ["sort: /w/f is not UTF-8"]

cat f | uniq | cat > t && mv t f
#| exit = 1
#| stderr_has = ["uniq: its input is not UTF-8"]

text=$(cat f)
echo "$text" > g; mv g f
#| exit = 1
#| stderr_has = ["damaged data"]

cmp before f
#| exit = 0
