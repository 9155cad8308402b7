const kept = [];
while (kept.length < 500) kept.push(new Array(200_000).fill(kept.length));
//| needs = ["bridge"]
//| how = "session"
//| limits = { memory_mib = 64 }
//| outcome = "out_of_memory"

1 + 1
//| value = "2"

for (;;);
//| limits = { timeout_ms = 300 }
//| outcome = "timed_out"

2 + 2
//| value = "4"
