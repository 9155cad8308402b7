import builtins
import json
import math
import os
import sys

heap = ["CANARY" * (n % 200) for n in range(1500)]
builtins.canary = json.canary = sys.canary = "CANARY"
math.pi = 3
os.environ["CANARY"] = "CANARY"
os.mkdir("/tmp/canary")
os.chdir("/tmp/canary")
descriptors = [os.open(f"f{n}", os.O_RDWR | os.O_CREAT) for n in range(8)]
listing = os.scandir(".")
print("written")
