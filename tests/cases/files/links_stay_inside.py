import os

os.makedirs("/w/a/b")
os.symlink("../..", "/w/a/b/root")
for attempt in [
    lambda: os.symlink("/etc/passwd", "/w/out"),
    lambda: os.symlink("../ro", "/w/out"),
    lambda: os.symlink("a/b/root/..", "/w/out"),
    lambda: os.rename("/w/a/b/root", "/w/out"),
    lambda: os.rename("/w/a/b", "/w/out"),
]:
    try:
        attempt()
    except PermissionError:
        print("refused", end=" ")
#| stdout = "refused refused refused refused refused "
#| absent = ["/w/out"]
