x = 1
1 / 0
#| exit = 1
#| stderr_has = ["line 2", "    1 / 0\n", "ZeroDivisionError"]
#| stderr_lacks = ["runpen", "runpy", "_driver"]

def inner():
    raise KeyError("k")


inner()
#| how = "file"
#| exit = 1
#| stderr_has = ['File "/w/main.py", line 5', 'File "/w/main.py", line 2, in inner', "KeyError"]
#| stderr_lacks = ["runpen", "runpy"]
