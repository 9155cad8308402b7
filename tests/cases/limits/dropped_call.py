x = 1
print("ready")
while True:
    pass
#| how = "session"
#| when_ready = "drop"

x
#| reset = true
#| exit = 1
#| stderr_has = ["NameError"]

1 + 1
#| value = "2"
