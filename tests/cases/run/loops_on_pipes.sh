printf 'a\n' > f
seq 3 | while read n; do grep -c a f > /dev/null; printf %s "$n"; done
show() { while IFS= read -r n; do printf %s "$(cat f)$n"; done; }
seq 2 | show
echo 'seq 2 | while read n; do cat f; done' > loop.sh
chmod +x loop.sh
bash loop.sh; ./loop.sh; . ./loop.sh; eval "$(cat loop.sh)"
cat loop.sh
yes | while read n; do echo "$n read"; break; done
#| stdout = "123a1a2a\na\na\na\na\na\na\na\nseq 2 | while read n; do cat f; done\ny read\n"
