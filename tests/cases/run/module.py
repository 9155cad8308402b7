import sys

print(__name__, sys.argv[1:])
#| needs = ["modules"]
#| save = "/w/package/__main__.py"

#| how = "module"
#| source = "package"
#| args = ["x"]
#| stdout = "__main__ ['x']\n"

#| source = "json.tool"
#| args = ["--compact"]
#| stdin = '{"a": 1}'
#| stdout = "{\"a\":1}\n"

#| source = "no_such_module"
#| exit = 1
#| stderr_has = ["No module named no_such_module"]
