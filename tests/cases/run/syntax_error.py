#| source = "print('never')\nx = = 1\n"
#| exit = 1
#| stdout = ""
#| stderr_has = ["line 2", "SyntaxError"]
#| stderr_lacks = ["runpen"]
