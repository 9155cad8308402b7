print("ran")
#| lacks = ["switches"]
#| switches = ["-O", "-u", "-Wignore"]
#| stdout = "ran\n"
#| stderr_has = ["cannot honour -O -Wignore,"]
