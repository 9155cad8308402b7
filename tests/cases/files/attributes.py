import os

open("/w/f", "w").close()
os.chmod("/w/f", 0o750)
os.utime("/w/f", (1_000_000, 2_000_000.5))
found = os.stat("/w/f")
print(oct(found.st_mode), found.st_mtime)
try:
    os.chmod("/w/f", 0o6755)
except PermissionError:
    pass
print(os.stat("/w/f").st_mode & 0o6000)
#| stdout = "0o100750 2000000.5\n0\n"
