console.log("before");
new Array(30_000_000).fill(0.5);
//| limits = { memory_mib = 64 }
//| outcome = "out_of_memory"
//| stdout = "before\n"
//| stderr_has = ["64 MiB", "Limits::memory"]
