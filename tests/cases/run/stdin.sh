read -r first
echo "[$first]"
sort
#| stdin = "x y\nb\na\n"
#| stdout = "[x y]\na\nb\n"

total() { while read -r n; do sum=$((sum + n)); done; }
total
echo "$sum"
#| stdin = "1\n2\n"
#| stdout = "3\n"

echo "$(grep -c b)"
#| stdin = "ab\nb\nc\n"
#| stdout = "2\n"
