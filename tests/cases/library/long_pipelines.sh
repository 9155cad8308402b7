seq 300000 | tail -n 1
yes | head -n 1
for i in $(seq 20000); do :; done
echo "$i"
head -c 2000000 /dev/zero | wc -c
#| stdout = "300000\ny\n20000\n2000000\n"
