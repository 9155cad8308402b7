import traceback

try:
    int("x")
except ValueError as error:
    print(traceback.format_exc().count("File"))
    raise RuntimeError("outer") from error
#| how = "script"
#| exit = 1
#| stdout = "1\n"
#| stderr_has = ['File "main.py", line 4', 'int("x")', "direct cause", "RuntimeError: outer"]
#| stderr_lacks = ["runpen"]
