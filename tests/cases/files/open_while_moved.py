import os

with open("/w/a", "w+") as moved, open("/w/b", "w+") as removed:
    os.rename("/w/a", "/w/c")
    os.unlink("/w/b")
    moved.write("moved")
    removed.write("removed")
    removed.seek(0)
    print(removed.read(), os.listdir("/w"))
#| stdout = "removed ['c']\n"
#| files = { "/w/c" = "moved" }
