from pathlib import Path

Path("/wide/deep").mkdir(parents=True)
Path("/wide/deep/f").write_text("x")
Path("/other/beside").write_text("x")
print(sorted(path.name for path in Path("/other").iterdir()), list(Path("/w").iterdir()))
#| stdout = "['beside', 'inner'] []\n"
#| absent = ["/wide", "/other/beside"]
