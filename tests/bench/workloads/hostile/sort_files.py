from pathlib import Path

for path in Path().glob("*.txt"):
    path.write_text("".join(sorted(path.read_text().splitlines(keepends=True))))
