"""Uses a bounded amount of something, past its limit, and prints if nothing stopped it."""

import os
import sys
import time

if sys.argv[1] == "processes":
    for _ in range(900):
        os.posix_spawn("/bin/sleep", ["sleep", "60"], {})
elif sys.argv[1] == "memory":
    for _ in range(6):
        if os.fork() == 0:
            held = b"x" * (40 << 20)
            time.sleep(60)
else:
    for n in range(20):
        with open(str(n), "wb") as file:
            file.write(b"x" * (4 << 20))
time.sleep(20)
print("unstopped")
