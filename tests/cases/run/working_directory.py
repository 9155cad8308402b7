import os

print(os.getcwd())
os.chdir("../ro")
print(os.getcwd(), os.listdir())
#| stdout = "/w\n/ro ['hello.txt']\n"

print(open("hello.txt").read(), end="")
#| cwd = "/ro"
#| stdout = "hello\n"

#| source = "pass"
#| cwd = "/w/missing"
#| refused = "/w/missing"
