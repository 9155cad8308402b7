import functools
import sys

sys.setrecursionlimit(100_000)


@functools.cache
def depth(n):
    return depth(n - 1) + 1 if n else 0


print(depth(3000))
#| stdout = "3000\n"
