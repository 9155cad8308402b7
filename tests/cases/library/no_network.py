import socket

try:
    socket.socket()
except OSError:
    print(True)
#| needs = ["bridge"]
#| stdout = "True\n"
