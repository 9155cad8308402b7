x = 1
#| how = "eval"
#| no_value = true

None
#| value = "null"

for n in range(2):
    n
#| no_value = true
#| stdout = ""

"only a string"
#| value = '"only a string"'
