def load():
    raise MemoryError("too many rows")


load()
#| exit = 1
#| stderr_has = ["MemoryError: too many rows"]
#| stderr_lacks = ["Limits::memory"]

try:
    raise MemoryError
except MemoryError:
    raise
#| exit = 1
#| stderr_lacks = ["Limits::memory"]

try:
    x = "x" * 500_000_000
except MemoryError as error:
    raise MemoryError("while loading") from error
#| limits = { memory_mib = 128 }
#| outcome = "out_of_memory"
#| stderr_has = ["Limits::memory"]
