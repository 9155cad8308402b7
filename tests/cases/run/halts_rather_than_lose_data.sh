seq 2000 > f; cp f before
#| needs = ["bridge"]

awk '{ printf "%9000s\n", $1 }' f | sort > t
rm f
#| exit = 1
#| stderr_has = ["awk: ", "bash: stopped"]

x=$(sed -i -n 'H;${x;:a;s/\n/,/;ta;p}' f 2> /dev/null)
rm f
#| exit = 1
#| stderr_has = ["sed: ", "bash: stopped"]

echo f | xargs sh -c 'seq -w 200000 | tail -n 1' 2> /dev/null
rm f
#| exit = 1
#| stderr_has = ["seq: ", "bash: stopped"]

mkdir d; touch d/{1..200}
find d -printf '%9000p' | wc -c
rm f
#| exit = 1
#| stderr_has = ["find: ", "bash: stopped"]

head -c 2M /dev/zero | gzip | gunzip | wc -c
rm f
#| exit = 1
#| stderr_has = ["ratio", "bash: stopped"]

printf '%20000s' x | wc -c
rm f
#| exit = 1
#| stderr_has = ["printf: ", "bash: stopped"]

echo {1..400}{1..400} | wc -w
rm f
#| exit = 1
#| stderr_has = ["too many words", "bash: stopped"]

x=$(seq 5000); echo "${x##*[0-9]}" | wc -c
rm f
#| exit = 1
#| stderr_has = ["cannot apply that pattern", "bash: stopped"]

zip o.zip f 2> /dev/null
rm f
#| exit = 1
#| stderr_has = ["zip: ", "bash: stopped"]

(ln f link) | cat
rm f
#| exit = 1
#| stderr_has = ["hard links", "bash: stopped"]

cp -al f link
rm f
#| exit = 1
#| stderr_has = ["hard links", "bash: stopped"]

awk 'BEGIN { system("ln f link") }'
rm f
#| exit = 1
#| stderr_has = ["hard links", "bash: stopped"]

echo "$(echo 'obase=16; 255' | bc)"
rm f
#| exit = 1
#| stderr_has = ["bc: ", "bash: stopped"]

echo 'l(2)' | bc -l
rm f
#| exit = 1
#| stderr_has = ["bc: ", "bash: stopped"]

printf -- '--- /dev/null\n+++ f\n@@ -0,0 +1 @@\n+new\n' | patch
rm f
#| exit = 1
#| stderr_has = ["already exists", "bash: stopped"]

parallel echo ::: a &
wait
rm f
#| exit = 1
#| stderr_has = ["parallel: ", "bash: stopped"]

ln -s f d/link; tar cf t.tar d
rm f
#| exit = 1
#| stderr_has = ["cannot store a link", "bash: stopped"]

ln -sf ../f d/link; tar cf t.tar d
rm f
#| exit = 1
#| stderr_has = ["cannot store a link", "bash: stopped"]

rm d/link; touch d/"$(printf %0100d 1)"; tar cf t.tar -C . d
rm f
#| exit = 1
#| stderr_has = ["cannot store a name", "bash: stopped"]

cmp f before && ls -A | grep -vx t
#| exit = 0
#| stdout = "before\nd\nf\n"
