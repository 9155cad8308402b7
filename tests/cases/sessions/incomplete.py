#| how = "session"
#| source = "def f():"
#| incomplete = true
#| stderr = ""

#| source = "print('never')\nx = [1,"
#| incomplete = true
#| stdout = ""

#| source = "s = '''open"
#| incomplete = true

#| source = "s = '(['  # {"
#| no_value = true

#| source = "x = )"
#| exit = 1

#| source = "def f():\n    return 1"
#| no_value = true
