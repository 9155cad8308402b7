def broken():
    return 1 / 0


x = 1
#| how = "session"

x = 2
broken()
#| exit = 1
#| no_value = true
#| stderr_has = ["ZeroDivisionError", "return 1 / 0"]
#| stderr_lacks = ["runpen"]

#| source = "x = = 3"
#| exit = 1
#| stderr_has = ["SyntaxError"]

x
#| value = "2"
