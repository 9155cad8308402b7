"""Loads the library, and uses it before a fork and on both sides of one."""

import ctypes
import os
import sys

library = ctypes.CDLL(sys.argv[1])
library.count_in_session.restype = ctypes.c_int64
# The library was named by a relative path.
os.chdir("/")


def counts():
    return [library.count_in_session(index) for index in range(2)]


library.run_each_engine()
assert counts() == [1, 1]

release, released = os.pipe()
child = os.fork()
if child == 0:
    os.close(released)
    os.read(release, 1)
    assert counts() == [-1, -1]
    library.run_each_engine()
    assert counts() == [1, 1]
    sys.exit()

# The child still has a copy of each descriptor.
library.run_each_engine()
os.close(released)
assert os.waitpid(child, 0)[1] == 0
library.run_each_engine()
assert counts() == [2, 2]
print("done")
