from pathlib import Path

secret = 42
Path("/w/secret").write_text("42")
Path("/tmp/secret").write_text("42")
#| how = "session"

from pathlib import Path

try:
    print(secret)
except NameError:
    print("no variable", Path("/w/secret").exists(), Path("/tmp/secret").exists())
#| other_workspace = true
#| stdout = "no variable False False\n"

secret
#| value = "42"
