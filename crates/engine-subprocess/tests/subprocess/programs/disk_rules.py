"""Prints what worked of all that a disk mount forbids."""

import os
import socket
import stat

open("plain", "w").close()
attempts = {
    "setuid": lambda: os.chmod("plain", 0o4755),
    "setgid": lambda: os.open("new", os.O_CREAT, 0o2755),
    "device": lambda: os.mknod("device", stat.S_IFCHR, os.makedev(1, 3)),
    "pipe": lambda: os.mkfifo("pipe"),
    "link": lambda: os.symlink("../outside", "link"),
    "socket": lambda: socket.socket(socket.AF_UNIX).connect("listener"),
}
for name, attempt in attempts.items():
    try:
        attempt()
    except OSError:
        continue
    print(name)
