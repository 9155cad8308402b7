import no_such_package

print(no_such_package)
#| needs = ["bridge"]
#| exit = 1
#| stderr_has = ["ModuleNotFoundError", "no_such_package", "subprocess engine"]
