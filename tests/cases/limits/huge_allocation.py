print("before")
x = "x" * 500_000_000
#| limits = { memory_mib = 128 }
#| outcome = "out_of_memory"
#| stdout = "before\n"
#| stderr_has = ["128 MiB", "Limits::memory"]
