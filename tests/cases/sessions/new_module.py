try:
    import later
except ImportError:
    print("not yet")
#| how = "session"
#| stdout = "not yet\n"

ANSWER = 42
#| save = "/w/later.py"

import later

later.ANSWER
#| value = "42"
