"""Prints each standard module that imports when it should not, or the reverse."""

import importlib
import sys
import warnings

# WASI or this build of CPython lacks what these need.
ABSENT = """bz2 ctypes curses ensurepip fcntl grp idlelib lzma mmap msvcrt nt pty pwd readline
resource ssl syslog termios tkinter tty turtle turtledemo venv winreg winsound""".split()
NOISY = {"antigravity", "this"}

warnings.simplefilter("ignore")
for name in sorted(sys.stdlib_module_names - NOISY):
    if not name.startswith("_"):
        try:
            importlib.import_module(name)
        except ImportError as error:
            if name not in ABSENT:
                print(name, error)
        else:
            if name in ABSENT:
                print(name, "imports")
