import os

open("/w/f", "w").close()
for times in ((-1, -1), (-1.5, -86_400), (0, 2**31 - 1)):
    os.utime("/w/f", times)
    found = os.stat("/w/f")
    print(found.st_atime, found.st_mtime, 1_750_000_000 < found.st_ctime != found.st_mtime)
# A file system keeps the nearest time that it can.
for far in (2**40, 2**62):
    os.utime("/w/f", (-far, far))
    found = os.stat("/w/f")
    print(found.st_atime <= -(2**31), found.st_mtime >= 2**31 - 1)
#| stdout = "-1.0 -1.0 True\n-1.5 -86400.0 True\n0.0 2147483647.0 True\nTrue True\nTrue True\n"
