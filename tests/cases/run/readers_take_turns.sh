printf 'h\nc\nb\n' > f
cat f | { cat; echo -; cat; }
cat f | { head -n1; echo -; cat; }
cat f | { head -c 2; echo -; wc -l; }
#| stdout = "h\nc\nb\n-\nh\n-\nh\n-\n2\n"

n=2
{ head -n1; sort; } < f
{ head -n "$n" > /dev/null; cat; } < f
( sed 1q; read x; echo "[$x]"; "cat" ) < f
#| stdout = "h\nb\nc\nb\nh\n[c]\nb\n"

cat f | { x=$(wc -l); y=$(wc -l); echo $x $y; }
for n in 1 2; do echo "$n: $(head -n 1)"; done < f
while read x; do echo "$x"; wc -l; done < f
#| stdout = "3 0\n1: h\n2: c\nh\n2\n"

# None of these reads the loop's input.
log() { if [ $# = 0 ]; then cat; else echo "$@"; fi; }
while read x; do log "$x"; awk "BEGIN { print \"$x\" }"; sort -f f | wc -l; done < f | tr -d '\n'
cat f | if false; then cat | wc -c; else cat | wc -l; fi
#| stdout = "hh3cc3bb33\n"

head -n 1 > /dev/null; cat > /dev/null; wc -c
#| stdin = "a\nb\n"
#| stdout = "0\n"

show=cat
seq 3 | { $show f; wc -l; }
seq 2 | ( "$show" f > /dev/null; tac )
#| stdout = "h\nc\nb\n3\n2\n1\n"

one=1
seq 2 | while read n; do case $n in 0) ;; $one) cat f ;; *) echo "$n" ;; esac; done
#| stdout = "h\nc\nb\n2\n"
