#| how = "file"
#| source = "\uFEFFx = '''é\r\nb'''\r\nprint(len(x))\r\n"
#| stdout = "3\n"

#| how = "script"
#| source = "\uFEFFprint(1)\r\n1 / 0\r\n"
#| stdout = "1\n"
#| exit = 1
#| stderr_has = ["line 2", "1 / 0\n"]

#| how = "eval"
#| source = "\uFEFFx = 2\r\nx\r\n"
#| value = "2"
