import os

os.mkdir("many")
for number in range(40_000):
    open(f"many/{number}", "w").close()
os.rename("many", "moved")
