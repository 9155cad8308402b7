for n in {1..20000}; do :; done
all=({30000..1..2})
echo "$n" "${#all[@]}" '{1..20000}'
yes | head -n 20000 | wc -l
#| stdout = "20000 15000 {1..20000}\n20000\n"
