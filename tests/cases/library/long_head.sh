n=3 all_but=-2
yes | head -n 2000000 | wc -l
seq 900000 | head -500000 | tail -n 1
seq 9 | head -n "$n" > few; cat few
seq 3 | head -n $all_but
printf 'no end' | head -n5000
echo ' | head -n 5000'
#| stdout = "2000000\n500000\n1\n2\n3\n1\nno end | head -n 5000\n"

printf 'a\nb\n' > f
seq 5 | head -n 2000 f
seq 5 | head -n 2000 < f
printf '\xff\n' | head -n 2000 | od -An -tx1
#| stdout = "a\nb\na\nb\n ff 0a\n"
