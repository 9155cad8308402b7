from pathlib import Path

for n in range(200):
    Path(f"/w/{n}").write_text("x")
