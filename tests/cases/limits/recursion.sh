down() { down; }
down
#| needs = ["bridge"]
#| exit = 1
#| stderr_has = ["function depth"]
