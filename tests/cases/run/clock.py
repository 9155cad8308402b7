import time

start = time.monotonic()
time.sleep(0.05)
print(time.monotonic() - start >= 0.05, time.time() > 1_750_000_000)
#| stdout = "True True\n"
