from pathlib import Path

print(Path.home(), Path("~/x").expanduser())
#| needs = ["bridge"]
#| stdout = "/tmp /tmp/x\n"
