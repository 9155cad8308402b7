try:
    x = "x" * 500_000_000
except MemoryError:
    print("caught")
#| limits = { memory_mib = 128 }
#| stdout = "caught\n"
