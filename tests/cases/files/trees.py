import glob
import os
import shutil
import tempfile

with tempfile.TemporaryDirectory() as folder:
    os.makedirs(f"{folder}/a/b")
    shutil.copy2("/ro/hello.txt", f"{folder}/a/b")
    shutil.copytree(folder, "/w/copy")
    shutil.move(f"{folder}/a", "/w/moved")
shutil.rmtree("/w/copy/a/b")
print(sorted(glob.glob("**", root_dir="/w", recursive=True)), os.path.exists(folder))
with open(os.devnull, "w") as null:
    null.write("x")
#| stdout = "['copy', 'copy/a', 'moved', 'moved/b', 'moved/b/hello.txt'] False\n"
