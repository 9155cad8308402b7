setInterval(() => {}, 10);
//| limits = { timeout_ms = 300 }
//| outcome = "timed_out"

await tools.sleep({ ms: 60_000 });
//| limits = { timeout_ms = 300 }
//| outcome = "timed_out"

await tools.ping();
for (;;);
//| limits = { timeout_ms = 300 }
//| outcome = "timed_out"
