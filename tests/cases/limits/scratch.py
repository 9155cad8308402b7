with open("/tmp/big", "w") as file:
    for _ in range(100):
        file.write("x" * 100_000)
#| limits = { held_bytes = 1_000_000 }
#| exit = 1
#| stderr_has = ["No space left"]
