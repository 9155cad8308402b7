"""Types at `runpen repl` on a pseudo-terminal, and checks the screen."""

import os
import pty
import select
import sys

UP, LEFT, CTRL_C, CTRL_D = "\x1b[A", "\x1b[D", "\x03", "\x04"


def converse(*turns):
    child, terminal = pty.fork()
    if child == 0:
        os.execv(sys.argv[1], [sys.argv[1], "repl"])
    for keys, *expected in [("", ">>> "), *turns]:
        os.write(terminal, keys.encode())
        screen = b""
        for part in expected:
            while part.encode() not in screen:
                assert select.select([terminal], [], [], 60)[0], (keys, part, screen)
                screen += os.read(terminal, 4096)
            screen = screen.split(part.encode(), 1)[1]
    os.write(terminal, CTRL_D.encode())
    assert os.waitpid(child, 0)[1] == 0


converse(
    (f"x = 1{LEFT}2\r", "\n", ">>> "),
    ("while True:\r", "... "),
    ("\tx == 21 and print('busy' + '!'); x = 22\r", "\n", "... "),
    ("\r", "busy!"),
    (CTRL_C, "KeyboardInterrupt", ">>> "),
    (f"half a line{CTRL_C}", "\n", ">>> "),
    ("x * 1000\r", "22000", ">>> "),
    ("6 * 7\r", "42", ">>> "),
)
converse((f"{UP}\r", "42", ">>> "))
