a, b = [], []
a.append(a)
b.append(b)
print((a,) == (b,))
#| needs = ["modules"]
#| exit = 1
#| stderr_has = ["RecursionError"]
