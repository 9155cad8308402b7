#| how = "session"
#| source = "echo never; if true; then"
#| incomplete = true
#| stdout = ""

#| source = "echo 'open"
#| incomplete = true

#| source = "echo a |"
#| incomplete = true

#| source = "f() {"
#| incomplete = true

#| source = "cat <<END\ntext"
#| incomplete = true

#| source = "fi"
#| exit = 1
#| stderr_has = ["syntax error"]
