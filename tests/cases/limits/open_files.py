held = [open("/ro/hello.txt") for _ in range(100)]
#| limits = { open_files = 50 }
#| exit = 1
#| stderr_has = ["Too many open files"]
