import builtins
import math

math.pi = 3
builtins.left_behind = 1
#| stdout = ""

import builtins
import math

print(math.pi, hasattr(builtins, "left_behind"))
#| stdout = "3.141592653589793 False\n"
