next() { read x; echo "$x"; }
next; next
printf 'a\nb\n' | { next; next; }
#| needs = ["bridge"]
#| exit = 1
#| stdout = "\n\n"
#| stderr_has = ["next reads from inside a function"]

printf 'a\nb\n' > f
{ head -n 1 | tr a A; cat; } < f
#| exit = 1
#| stdout = ""
#| stderr_has = ["head reads from inside a function or a pipeline"]

{ timeout 5 cat; cat; } < f
#| exit = 1
#| stdout = ""
#| stderr_has = ["timeout reads"]

echo $'\xc3\xa9\x21\101' "$'\xe9'" "{1..20000}"
printf %s $'caf\xe9'
#| exit = 1
#| stdout = "é!A $'\\xe9' {1..20000}\n"
#| stderr_has = ["are not UTF-8"]

down() { [ "$1" = 0 ] || down $(($1 - 1)); }
down 30
#| exit = 1
#| stderr_has = ["function depth"]
