"x" * 2000
#| how = "eval"
#| limits = { value_bytes = 1000 }
#| error = "limit"
#| stderr_has = ["Limits::value_bytes"]

deep = []
for _ in range(210):
    deep = [deep]
deep
#| error = "limit"
#| stderr_has = ["200", "Limits::value_depth"]

text
#| inputs = { text = '"longer than the limit"' }
#| limits = { value_bytes = 16 }
#| refused = "Limits::value_bytes"
