from pathlib import Path

print([Path(p).exists() for p in ["/etc/passwd", "/proc/self/environ", "/w/../etc", "/home"]])
print(sorted(p.name for p in Path("/").iterdir()))
#| needs = ["bridge"]
#| stdout = "[False, False, False, False]\n['other', 'ro', 'tmp', 'w']\n"
