echo before
exit 3
#| stdout = "before\n"
#| exit = 3

no_such_command
#| exit = 127
#| stderr_has = ["no_such_command: command not found"]

set -eo pipefail
false | true
echo never
#| exit = 1
#| stdout = ""

#| source = "if true; then"
#| exit = 2
#| stderr_has = ["syntax error"]
