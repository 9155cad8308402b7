SIZE = 100
with open("in.txt", "w") as file:
    for _ in range(SIZE):
        file.write(("x" * 99 + "\n") * 10_000)
count = 0
with open("in.txt") as source, open("out.txt", "w") as copy:
    while line := source.readline():
        copy.write(line)
        count += 1
print(count)
