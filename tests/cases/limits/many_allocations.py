kept = []
for n in range(8_000_000):
    kept.append([n, str(n)])
#| limits = { memory_mib = 64 }
#| outcome = "out_of_memory"

print("next")
#| stdout = "next\n"
