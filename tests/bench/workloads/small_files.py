import os

SIZE = 10000
for n in range(SIZE):
    with open(f"small{n}", "w") as file:
        file.write(str(n))
total = 0
for name in os.listdir("."):
    with open(name) as file:
        total += int(file.read())
    os.unlink(name)
print(total)
