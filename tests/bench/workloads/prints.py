SIZE = 1000000
for n in range(SIZE):
    print(n)
