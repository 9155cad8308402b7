import socket

try:
    socket.create_connection(("127.0.0.1", 9), timeout=1)
except OSError as error:
    print(not isinstance(error, ConnectionRefusedError))
#| needs = ["bridge"]
#| stdout = "True\n"
