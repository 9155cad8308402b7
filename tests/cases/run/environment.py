import os

print(os.getenv("GREETING"), os.environ["EMPTY"] == "", os.getenv("CARGO_MANIFEST_DIR"))
#| env = { GREETING = "é = 1", EMPTY = "" }
#| stdout = "é = 1 True None\n"

import os

print(os.getenv("GREETING"))
#| stdout = "None\n"

#| source = "pass"
#| env = { "A=B" = "1" }
#| refused = "A=B"
