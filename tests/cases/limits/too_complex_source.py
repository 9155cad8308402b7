# Before 3.12 the host's Python gives no sign that this MemoryError is the parser's.
eval("-" * 50_000 + "1")
#| needs = ["bridge"]
#| exit = 1
#| stderr_lacks = ["Limits::memory"]
