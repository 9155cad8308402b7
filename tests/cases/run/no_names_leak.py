print([name for name in globals() if not name.startswith("__")])
#| stdout = "[]\n"

"os" in globals()
#| how = "eval"
#| value = "false"
