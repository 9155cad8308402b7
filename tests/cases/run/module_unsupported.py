#| lacks = ["modules"]
#| how = "module"
#| source = "json.tool"
#| exit = 1
#| stderr_has = ["engine cannot run modules"]
