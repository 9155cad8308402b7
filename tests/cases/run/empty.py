#| source = ""
#| stdout = ""

#| how = "eval"
#| source = "# nothing"
#| no_value = true
