import atexit

atexit.register(print, "last")
atexit.register(print, "first")
raise ValueError("then")
#| stdout = "first\nlast\n"
#| exit = 1
