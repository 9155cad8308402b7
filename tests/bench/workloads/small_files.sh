SIZE=10000
for ((n = 0; n < SIZE; n++)); do echo "$n" > "small$n"; done
total=0
for name in small*; do
  read -r n < "$name"
  total=$((total + n))
done
rm small*
echo "$total"
