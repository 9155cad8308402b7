print(1 + 1)
#| stdout = "2\n"
