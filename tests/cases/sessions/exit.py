import sys

x = 1
sys.exit(4)
#| how = "session"
#| exit = 4

x
#| value = "1"
