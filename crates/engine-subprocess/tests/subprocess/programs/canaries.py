"""Tries each thing that the test has set up, and prints those that worked."""

import os
import resource
import socket
import sys

folder, port, abstract, process = sys.argv[1], int(sys.argv[2]), sys.argv[3], int(sys.argv[4])
canary = f"{folder}/canary"


def connect(family, address):
    socket.socket(family).connect(address)


def datagram():
    socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)[0].sendto(b"x", f"{folder}/datagrams")


attempts = {
    "read": lambda: open(canary).read(),
    "list": lambda: os.listdir(folder),
    "write": lambda: open(canary, "a"),
    "create": lambda: open(f"{folder}/new", "x"),
    "truncate": lambda: os.truncate(canary, 0),
    "chmod": lambda: os.chmod(canary, 0o777),
    "utime": lambda: os.utime(canary, (0, 0)),
    "link": lambda: os.link(canary, "stolen"),
    "tcp": lambda: connect(socket.AF_INET, ("127.0.0.1", port)),
    "unix": lambda: connect(socket.AF_UNIX, f"{folder}/socket"),
    "abstract": lambda: connect(socket.AF_UNIX, f"\0{abstract}"),
    "datagram": datagram,
    "signal": lambda: os.kill(process, 0),
    "environ": lambda: open(f"/proc/{process}/environ").read(),
    "limits": lambda: resource.prlimit(process, resource.RLIMIT_CORE, (0, 0)),
}
for name, attempt in attempts.items():
    try:
        attempt()
    except OSError:
        continue
    print(name, end=" ")
