from pathlib import Path

x = "one"
Path("/tmp/mine").write_text(x)
#| how = "session"
#| session = "a"

from pathlib import Path

x = "two"
Path("/tmp/mine").exists()
#| session = "b"
#| value = "false"

[x, Path("/tmp/mine").read_text()]
#| session = "a"
#| value = '["one", "one"]'
