x = 1
#| how = "eval"

x
#| error = "raised"
#| stderr_has = ["NameError"]
