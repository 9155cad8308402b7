def down(n):
    return down(n + 1) + 1


down(0)
#| exit = 1
#| stderr_has = ["RecursionError"]
