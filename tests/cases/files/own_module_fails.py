#| source = "\uFEFFtext = '''a\r\nb'''\r\nraise ValueError(len(text))\r\n"
#| save = "/w/broken.py"

import broken

print(broken)
#| exit = 1
#| stderr_has = ['broken.py", line 3', "ValueError: 3"]
#| stderr_lacks = ["importlib", "runpen"]
