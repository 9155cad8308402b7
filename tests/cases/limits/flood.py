while True:
    print("x" * 1000)
#| limits = { timeout_ms = 1000, output_chars = 2000 }
#| outcome = "timed_out"
#| truncated = true
#| stderr_has = ["timed out"]
