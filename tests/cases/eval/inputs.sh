echo "$name $count $record"
#| how = "eval"
#| inputs = { name = '"$(echo no); é"', count = "2", record = '{"a": [1]}' }
#| stdout = "$(echo no); é 2 {\"a\":[1]}\n"
#| no_value = true

exit 3
#| error = "raised"
#| exit = 3
