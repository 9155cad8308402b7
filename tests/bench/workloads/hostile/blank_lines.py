from pathlib import Path

Path("0.txt").write_text("\n" * 20_000_000)
