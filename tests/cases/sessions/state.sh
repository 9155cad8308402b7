cd /ro
n=1
bump() { n=$((n + 1)); }
#| how = "session"

bump
false
#| exit = 1

echo "$n $PWD"
#| stdout = "2 /ro\n"
