echo A > a
printf 'b\na\n' > b
for f in a b; do cat $f && rm $f; done > missing/all
#| needs = ["bridge"]
#| exit = 1
#| stderr_has = ["missing/all: No such file"]
#| files = { "/w/a" = "A\n", "/w/b" = "b\na\n" }

folder=missing
mv a b 2> "$folder/log"
#| exit = 1
#| files = { "/w/a" = "A\n" }

remove() { rm a; }
remove &>> "$(echo /ro)/log"
#| exit = 1
#| files = { "/w/a" = "A\n" }

set -u
rm a > "$unset_name"
#| exit = 1
#| files = { "/w/a" = "A\n" }

set -C
sort b > new
rm b > a
#| exit = 1
#| stderr_has = ["cannot overwrite existing file"]
#| files = { "/w/a" = "A\n", "/w/b" = "b\na\n", "/w/new" = "a\nb\n" }

{ echo 1; echo 2 >> z; echo 3; } >> z
#| exit = 1
#| stderr_has = ["out of order"]
#| absent = ["/w/z"]

cat a >> a
#| exit = 1
#| stderr_has = ["input file is output file"]
#| files = { "/w/a" = "A\n" }

echo x 1<> b
#| exit = 1
#| stderr_has = ["cannot write over"]
#| files = { "/w/b" = "b\na\n" }

name="two words" out=/dev/stdout i=0
false
{ echo $?; } > "$name"
sort b > $out
sort b > o$((i))
seq 3 | sort -r > "$(echo p)"
echo x > missing/x || echo failed
#| stdout = "a\nb\nfailed\n"
#| stderr_has = ["missing/x"]
#| files = { "/w/two words" = "1\n", "/w/o0" = "a\nb\n", "/w/p" = "3\n2\n1\n" }
