x = 1
#| how = "session"

print(x + 1)
#| stdout = "2\n"
