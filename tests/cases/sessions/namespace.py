x = 1


def bump():
    return x + step
#| how = "session"
#| no_value = true

x += 1
bump()
#| inputs = { step = "10" }
#| value = "12"
#| stdout = ""
#| close_session = true

x
#| exit = 1
#| stderr_has = ["NameError"]
