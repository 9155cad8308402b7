import builtins
import json
import math
import os
import sys

assert not any(hasattr(module, "canary") for module in (builtins, json, sys))
assert math.pi > 3.14 and not os.environ
assert os.getcwd() == "/tmp" and os.listdir() == []
for descriptor in range(3, 12):
    try:
        os.fstat(descriptor)
    except OSError:
        continue
    raise AssertionError(f"{descriptor} is open")
print("clean")
