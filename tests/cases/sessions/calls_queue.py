import tools

tools.sleep(ms=30)
x = 1
print("first")
#| how = "session"
#| with_next = true
#| stdout = "first\n"

print("second")
x
#| stdout = "second\n"
#| value = "1"
