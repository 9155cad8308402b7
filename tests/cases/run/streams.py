import sys

print("out", end="")
print("err", file=sys.stderr)
#| stdout = "out"
#| stderr = "err\n"
