with open("/w/in.txt", "w") as file:
    for _ in range(100):
        file.write(("x" * 99 + "\n") * 10_000)
count = 0
with open("/w/in.txt") as source, open("/w/out.txt", "w") as copy:
    for line in source:
        copy.write(line)
        count += 1
print(count)
