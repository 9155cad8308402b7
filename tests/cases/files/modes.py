for mode, text in [("w", "abcdef"), ("w", "xy"), ("a", "z"), ("r+", "Q")]:
    with open("/w/f", mode) as file:
        file.write(text)
try:
    open("/w/f", "x")
except FileExistsError:
    print("exists")
#| stdout = "exists\n"
#| files = { "/w/f" = "Qyz" }
