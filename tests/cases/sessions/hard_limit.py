kept = []
while len(kept) < 500:
    kept.append("x" * 1_000_000 + str(len(kept)))
#| how = "session"
#| limits = { memory_mib = 64 }
#| outcome = "out_of_memory"

kept = None
1 + 1
#| value = "2"
