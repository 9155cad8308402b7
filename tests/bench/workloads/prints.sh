SIZE=1000000
for ((n = 0; n < SIZE; n++)); do echo "$n"; done
