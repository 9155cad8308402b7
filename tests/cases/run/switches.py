assert False
print(__debug__)
#| needs = ["switches"]
#| switches = ["-O"]
#| stdout = "False\n"
