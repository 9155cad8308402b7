from pathlib import Path

Path("/tmp/note").write_text("x")
print(Path("/tmp/note").read_text())
#| stdout = "x\n"

from pathlib import Path

print(Path("/tmp/note").exists(), Path("/tmp").is_dir())
#| stdout = "False True\n"
