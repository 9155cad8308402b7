import sys

print(sys.argv, __name__)
#| args = ["a b", "", "é", "--x"]
#| stdout = "['-c', 'a b', '', 'é', '--x'] __main__\n"

import sys

print(sys.argv, __file__, repr(sys.path[0]))
#| how = "file"
#| args = ["1"]
#| stdout = "['/w/main.py', '1'] /w/main.py '/w'\n"
