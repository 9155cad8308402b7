import sys

print(input("name? "), sys.stdin.read().split())
#| stdin = "Ada é\n1\n2"
#| stdout = "name? Ada é ['1', '2']\n"

input()
#| exit = 1
#| stderr_has = ["EOFError"]
