import heapq
import random

comparisons = 0


class Counted(int):
    def __lt__(self, other):
        global comparisons
        comparisons += 1
        return int(self) < int(other)


sorted(Counted(i * 7919 % 10007) for i in range(2**14))
assert comparisons < 15 * 2**14, comparisons

random.seed(1)
for key in (int, float, str, lambda n: (n,), lambda n: n << 70, lambda n: chr(n * 9000)):
    for size in (0, 1, 2, 7, 100):
        pairs = [(random.randrange(20), at) for at in range(size)]
        heap = [(key(pair[0]), pair[1], pair) for pair in pairs]
        heapq.heapify(heap)
        expected = [heapq.heappop(heap)[2] for _ in pairs]
        assert sorted(pairs, key=lambda pair, key=key: key(pair[0])) == expected
        pairs.reverse()
        pairs.sort(key=lambda pair, key=key: key(pair[0]), reverse=True)
        assert pairs == expected[::-1]

items = [2, "a", 1]
for key, kind in [(None, TypeError), (lambda item: items.append(0) or 0, ValueError)]:
    try:
        items.sort(key=key)
    except kind:
        assert items == [2, "a", 1]
    else:
        raise AssertionError(kind)
print("done")
