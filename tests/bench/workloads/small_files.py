import os

for n in range(10_000):
    with open(f"/w/small{n}", "w") as file:
        file.write(str(n))
total = 0
for name in os.listdir("/w"):
    with open(f"/w/{name}") as file:
        total += int(file.read())
    os.unlink(f"/w/{name}")
print(total)
