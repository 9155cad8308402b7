SIZE=100
set -e
yes "$(printf 'x%.0s' {1..99})" | head -n 10000 > block.txt
: > in.txt
for ((n = 0; n < SIZE; n++)); do cat block.txt >> in.txt; done
grep x in.txt > out.txt
wc -l < out.txt
