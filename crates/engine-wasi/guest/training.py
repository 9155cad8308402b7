"""Runs at build time: a little of what programs do, to show which parts of CPython are busy."""

import ast
import bisect
import collections
import csv
import dataclasses
import datetime
import decimal
import functools
import heapq
import io
import itertools
import json
import marshal
import math
import re
import textwrap
from collections.abc import Iterator

NAMES = [f"{kind}_{n * n % 97}" for n in range(400) for kind in ("ash", "Birch", "cèdre", "oak")]


@dataclasses.dataclass(order=True)
class Account:
    name: str
    balance: float = 0.0

    @property
    def overdrawn(self) -> bool:
        return self.balance < 0

    def pay(self, amount: float, *, fee: float = 0.25) -> "Account":
        if amount > 90:
            raise ValueError(f"{self.name} cannot pay {amount:.2f}")
        return Account(self.name, self.balance - amount - fee)


def objects() -> None:
    accounts = [Account(name, len(name) * 10.5) for name in NAMES]
    for turn in range(8):
        for index, account in enumerate(accounts):
            try:
                if isinstance(account, Account) and not account.overdrawn:
                    accounts[index] = account.pay(index % 100 / (turn + 1))
            except ValueError as error:
                account.name = str(error).split()[0]
    accounts.sort()


def partitions(total: int, most: int) -> int:
    if total <= 0 or most == 0:
        return 1 if total == 0 else 0
    return partitions(total - most, most) + partitions(total, most - 1)


def integers() -> None:
    partitions(26, 26)
    for start in range(1, 500):
        steps, n = 0, start
        while n != 1:
            n = 3 * n + 1 if n % 2 else n // 2
            steps += 1
    state, digits = 1, 0
    for _ in range(10000):
        state = (state * 48271 + (state >> 3 ^ 5)) % 2147483647
        digits += int(str(state & 0xFFFF)) - abs(min(state, 9))
    str(math.factorial(600) // 7**300)


def floats() -> None:
    x, v = 1.0, 0.0
    for step in range(15000):
        v -= (x * 0.98 + v / 50) * 0.01
        x += v * 0.01
        if x > 0.5 and step % 4 == 0:
            round(math.sqrt(x * x + v**2) + math.sin(x), 3)


def tables() -> None:
    first, second = "".join(NAMES[:20]), "".join(NAMES[7:27])
    rows = [[0] * (len(second) + 1) for _ in range(len(first) + 1)]
    for i, a in enumerate(first):
        for j in range(len(second)):
            longest = max(rows[i][j + 1], rows[i + 1][j])
            rows[i + 1][j + 1] = rows[i][j] + 1 if a == second[j] else longest
    seen, queue = {(0, 0)}, collections.deque([(0, 0)])
    while queue:
        row, column = queue.popleft()
        for place in ((row + 1, column), (row, column + 1)):
            if sum(place) < 90 and place not in seen:
                seen.add(place)
                queue.append(place)


def scrambled(count: int) -> Iterator[int]:
    for n in range(count):
        yield n * n % 4099


def containers() -> None:
    numbers = sorted(scrambled(20000))
    heap: list[tuple[int, str]] = []
    groups: dict[str, list[int]] = collections.defaultdict(list)
    for n, name in zip(scrambled(8000), itertools.cycle(NAMES), strict=False):
        heapq.heappush(heap, (n, name))
        groups[name].append(bisect.bisect(numbers, n))
    while heap:
        heapq.heappop(heap)
    means = {name: sum(group) / len(group) for name, group in groups.items()}
    sorted(means.items(), key=lambda item: (-item[1], item[0]))
    sorted(means.values())
    sorted(NAMES * 3)
    functools.reduce(lambda a, b: a + b, (n for n in numbers[::-1] if n > 100))
    dict(zip(numbers, map(float, numbers), strict=True))


def text() -> None:
    passage = textwrap.fill(" ".join(NAMES * 2))
    tally: dict[str, int] = {}
    for _ in range(5):
        for line in io.StringIO(passage):
            for word in line.strip().lower().split():
                stem = word[:2] + "-" + word.replace("_", "")
                tally[stem] = tally.get(stem, 0) + word.endswith("1")
    for name in NAMES * 3:
        if found := re.match(r"([a-z]+)_(\d+)$", name):
            print(f"{found[1]:>8}", int(found.group(2)), name.encode().decode(), file=io.StringIO())
    collections.Counter(re.findall(r"\w+", re.sub(r"\s+", " ", passage)))


def formats() -> None:
    day = datetime.date(2020, 1, 1)
    records = [
        {
            "name": name,
            "n": n,
            "share": n / 7,
            "day": str(day + datetime.timedelta(n)),
            "on": [True],
        }
        for n, name in enumerate(NAMES)
    ]
    for _ in range(3):
        records = marshal.loads(marshal.dumps(json.loads(json.dumps(records))))
    sheet = io.StringIO()
    csv.writer(sheet).writerows(record.values() for record in records)
    sum(decimal.Decimal(row[2]) for row in csv.reader(sheet.getvalue().splitlines()))


def compiling() -> None:
    for module in (textwrap, csv, heapq):
        with open(str(module.__file__), encoding="utf-8") as file:
            source = file.read()
        compile(source, "module", "exec")
    ast.unparse(ast.parse(source))


for exercise in (objects, integers, floats, tables, containers, text, formats, compiling):
    exercise()

# Scripts do much of their work at the top level, where every name is in a dictionary.
lengths: dict[str, int] = {}
for position in range(20000):
    label = NAMES[position % len(NAMES)] + str(position % 10)
    if label not in lengths or position - lengths[label] > 5000:
        lengths[label] = position * 2
