try:
    eval("[" * 9000 + "]" * 9000)
except (SyntaxError, RecursionError, MemoryError):
    print("refused")
#| stdout = "refused\n"
