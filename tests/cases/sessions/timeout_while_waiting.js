const x = 1;
//| needs = ["bridge"]
//| how = "session"

setInterval(() => {}, 60_000);
await tools.sleep({ ms: 60_000 });
//| limits = { timeout_ms = 300 }
//| outcome = "timed_out"

await tools.ping()
//| value = '"pong"'
