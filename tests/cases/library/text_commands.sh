printf '%s\n' 'b,2' 'a,10' 'b,2' 'é,1' > /tmp/rows
sort /tmp/rows | uniq -c | awk '{print $1, $2}' | head -n 2
cut -d, -f2 /tmp/rows | sort -n | tail -n 1
grep -c b /tmp/rows
sed 's/,.*//' /tmp/rows | tr -d '\n' | tee /tmp/copy
wc -c < /tmp/copy
#| stdout = "1 a,10\n2 b,2\n10\n2\nbabé5\n"
