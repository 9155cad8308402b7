import re

re.match(r"(x+x+)+\1y", "x" * 200)
#| limits = { timeout_ms = 300 }
#| outcome = "timed_out"
