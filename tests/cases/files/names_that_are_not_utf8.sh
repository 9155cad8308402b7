python3 -c "open(b'caf\xe9.txt', 'w').close()"
for f in *.txt; do echo more >> "$f"; done
#| needs = ["bridge"]
#| exit = 1
#| stderr_has = ["the name is not UTF-8"]

python3 -c "import os; print(os.listdir(b'.'))"
#| stdout = "[b'caf\\xe9.txt']\n"
