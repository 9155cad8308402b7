def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


counts = {}
for i in range(300000):
    key = "k" + str(i * 7919 % 1009)
    counts[key] = counts.get(key, 0) + 1
print(fib(27), len(counts), sum(sorted(i * 7919 % 10007 for i in range(200000))[::1000]))
