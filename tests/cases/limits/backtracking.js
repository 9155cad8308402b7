/(x+)+y/.test("x".repeat(50));
//| limits = { timeout_ms = 300 }
//| outcome = "timed_out"
