import sys

print("before")
sys.exit(3)
#| stdout = "before\n"
#| exit = 3

raise SystemExit("bad input")
#| stderr = "bad input\n"
#| exit = 1

raise SystemExit(256 + 7)
#| exit = 7

exit()
#| exit = 0

import os

print("kept", flush=True)
os._exit(5)
#| stdout = "kept\n"
#| exit = 5
