import os

os.mkdir("/w/d")
with open("/w/d/target", "w") as file:
    file.write("x")
os.symlink("d/target", "/w/link")
os.symlink("loop", "/w/loop")
print(open("/w/link").read(), os.readlink("/w/link"), os.path.realpath("/w/link"))
print(os.path.islink("/w/link"), os.path.exists("/w/loop"), os.path.lexists("/w/loop"))
#| stdout = "x d/target /w/d/target\nTrue False True\n"
