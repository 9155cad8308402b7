process.stdout.write("a");
for (;;) {
  try {
    for (;;);
  } catch {}
}
//| limits = { timeout_ms = 2000 }
//| outcome = "timed_out"
//| stdout = "a"
//| stderr_has = ["Limits::timeout"]
