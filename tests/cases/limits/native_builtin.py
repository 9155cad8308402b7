print(10**10**9 > 0)
#| limits = { timeout_ms = 300, memory_mib = 2048 }
#| outcome = "timed_out"
