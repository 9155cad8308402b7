import sys

sys.stdout.buffer.write("é\0".encode())
print("!")
#| stdout = "é\u0000!\n"
