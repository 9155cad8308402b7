import time

time.sleep(60)
#| limits = { timeout_ms = 300 }
#| outcome = "timed_out"
