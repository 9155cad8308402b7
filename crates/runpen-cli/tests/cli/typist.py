"""Types at `runpen repl` on a pseudo-terminal, and checks the screen."""

import os
import pty
import select
import sys

UP, LEFT, CTRL_C, CTRL_D = "\x1b[A", "\x1b[D", "\x03", "\x04"


def converse(*turns, language="python", prompt=">>> "):
    child, terminal = pty.fork()
    if child == 0:
        os.execv(sys.argv[1], [sys.argv[1], "repl", "--lang", language])
    for keys, *expected in [("", prompt), *turns]:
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
    ("longer_name = input('who' + '?')\r", "who?"),
    ("ada\r", ">>> "),
    ("input('again' + '?')\r", "again?"),
    (CTRL_C, "KeyboardInterrupt", ">>> "),
    ("x + 1\r", "23", ">>> "),
    ("longer_n\t", "ame"),
    (".upp\t", "er"),
    ("()\r", "'ADA'", ">>> "),
    ("6 * 7\r", "42", ">>> "),
)
converse((f"{UP}\r", "42", ">>> "))
converse(("JSON.stri\t", "ngify"), ("(6 * 7)\r", "'42'", "> "), language="js", prompt="> ")
converse(
    ("echo found > /tmp/notes.txt\r", "\n", "$ "),
    ("cat /tmp/no\t", "tes.txt"),
    ("\r", "found", "$ "),
    language="bash",
    prompt="$ ",
)
