import os

os.environ["SET_BY_GUEST"] = "1"
print(os.getenv("SET_BY_GUEST"))
#| stdout = "1\n"

import os

print(os.getenv("SET_BY_GUEST"))
#| stdout = "None\n"
