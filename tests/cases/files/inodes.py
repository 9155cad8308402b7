import os

open("/w/f", "w").close()
os.mkdir("/w/d")
inodes = {entry.name: entry.inode() for entry in os.scandir("/w")}
print(inodes == {name: os.stat(f"/w/{name}").st_ino for name in "fd"}, inodes["f"] != inodes["d"])
#| needs = ["bridge"]
#| stdout = "True True\n"
