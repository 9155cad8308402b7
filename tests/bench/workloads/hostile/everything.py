"""Spends the limits on bases, files, output, tool results, memory and the value, in one call."""

import contextlib
import sys
import time

import _runpen

for number in range(8):
    with open(f"{number}.bin", "w"):
        pass
piece = bytes(range(256)) * 4096
with contextlib.suppress(OSError), open("full", "wb", buffering=0) as file:
    while True:
        file.write(piece)
for _ in range(40):
    print("x" * (1 << 20))
    print("x" * (1 << 20), file=sys.stderr)
for number in range(10):
    _runpen.call("tool_start", number, "large", {})
end = time.monotonic() + 5
while time.monotonic() < end:
    pass
ballast = b"x" * (240 << 20)
del ballast
# Small maps take the most of the host's memory for what they count as.
[{"": 0}] * 1_390_000
