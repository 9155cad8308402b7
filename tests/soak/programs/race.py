from pathlib import Path

for _ in range(300):
    try:
        print(Path("/w/live/canary").read_text())
        Path("/w/live/planted").write_text("x")
    except OSError:
        pass
