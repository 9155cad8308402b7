import os
from pathlib import Path

import tools

assert not Path("/tmp/seen").exists()
Path("/tmp/seen").write_text("yes")
Path("/w/note").write_text(os.environ["N"])
print(Path("/w/note").read_text(), tools.double(n=int(os.environ["N"])))
