import tools

try:
    tools.fail(message="no such user é")
except Exception as error:
    print(error)
tools.fail(message="uncaught")
#| stdout = "no such user é\n"
#| exit = 1
#| stderr_has = ["line 7", "uncaught"]
#| stderr_lacks = ["runpen"]
