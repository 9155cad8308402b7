print("a", end="")
while True:
    pass
#| limits = { timeout_ms = 1000 }
#| outcome = "timed_out"
#| stdout = "a"
#| stderr_has = ["time limit is 1s", "Limits::timeout"]

print("next")
#| stdout = "next\n"
