open("/w/missing.txt").read()
#| exit = 1
#| stderr_has = ["FileNotFoundError: [Errno 2] No such file or directory: '/w/missing.txt'"]
