import os
from datetime import datetime, timezone
from pathlib import Path


def failure(action):
    try:
        action()
    except (OSError, ValueError) as error:
        return f"{type(error).__name__}: {error}"


os.makedirs("/w/a/b")
Path("/w/a/b").mkdir(exist_ok=True)
for mode, text in [("w", "abcdef"), ("w", "é\r\n"), ("a", "z")]:
    with open("/w/a/f", mode) as file:
        assert file.write(text) == len(text)
assert open("/w/a/f").readlines() == ["é\n", "z"]
assert Path("/w/a/f").stat().st_size == 5
assert abs(os.stat("/w/a/f").st_mtime - datetime.now(timezone.utc).timestamp()) < 600
assert sorted(os.listdir("/w/a")) == ["b", "f"]
assert str(Path("/w/a/none/../b").resolve()) == "/w/a/b"

large = b"\0\xff" * 1_500_000
Path("/tmp/large").write_bytes(large)
assert Path("/tmp/large").read_bytes() == large

for action, expected in [
    (lambda: Path("/tmp/large").read_text(), "UnicodeDecodeError: 'utf-8' codec"),
    (lambda: open("/w/a"), "IsADirectoryError: [Errno 21]"),
    (lambda: open("/ro/f", "w"), "OSError: [Errno 30] Read-only file system: '/ro/f'"),
    (lambda: open("/w/a\0"), "ValueError: embedded null byte"),
    (lambda: os.mkdir("/w/a"), "FileExistsError"),
    (lambda: os.rmdir("/w/a"), "OSError: [Errno 39]"),
    (lambda: os.rename("/w/a/f", "/tmp/f"), "OSError: [Errno 18]"),
]:
    assert failure(action).startswith(expected), failure(action)

with open("/tmp/log", "w") as log, open("/tmp/other", "w") as other:
    for file, text in [(log, "a"), (log, "b"), (other, "c"), (log, "d")]:
        file.write(text)
assert (Path("/tmp/log").read_text(), Path("/tmp/other").read_text()) == ("abd", "c")
with open("/tmp/log", "a") as log:
    log.write("e")
os.rename("/tmp/log", "/tmp/old")
with open("/tmp/log", "a") as log:
    log.write("f")
assert (Path("/tmp/old").read_text(), Path("/tmp/log").read_text()) == ("abde", "f")

os.rename("/w/a/f", "/w/g")
Path("/w/g").unlink()
assert not Path("/w/g").exists()
print("done")
