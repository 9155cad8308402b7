kept
#| save = "/w/other"

try:
    with open("/w/big", "w") as file:
        for _ in range(100):
            file.write("x" * 10_000)
except OSError:
    print("full")
try:
    with open("/w/other", "a") as file:
        file.write("y" * 200_000)
except OSError:
    print("refused")
#| needs = ["bridge"]
#| limits = { held_bytes = 100_000, disk_growth = 100_000 }
#| stdout = "full\nrefused\n"
#| stderr_has = ["raise it with Limits::"]
#| files = { "/w/other" = "kept\n" }
