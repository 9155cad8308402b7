#| how = "eval"
#| source = "1 +"
#| error = "syntax"

print("kept")
1 / 0
#| error = "raised"
#| stdout = "kept\n"
#| stderr_has = ["line 2", "ZeroDivisionError"]

[len]
#| error = "unconvertible"

{1: 2}
#| error = "unconvertible"

loop = []
loop.append(loop)
loop
#| error = "unconvertible"
