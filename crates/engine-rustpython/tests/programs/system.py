import io
import os
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path


def failure(action, *args):
    try:
        action(*args)
    except Exception as error:
        return error


with tempfile.TemporaryDirectory() as folder:
    Path(folder, "a/b").mkdir(parents=True)
    Path(folder, "a/b/é").write_text("é")
    for kind in ("zip", "gztar"):
        shutil.unpack_archive(shutil.make_archive("/tmp/packed", kind, folder), f"/tmp/{kind}")
        assert Path(f"/tmp/{kind}/a/b/é").read_text() == "é"
assert not os.path.exists(folder)

with tempfile.TemporaryFile("w+") as file:
    file.write("one\ntwo")
    file.seek(0)
    assert list(file) == ["one\n", "two"] and isinstance(file, io.TextIOBase)

os.mkdir(b"/tmp/\xff")
assert "\udcff" in os.listdir("/tmp") and b"\xff" in os.listdir(b"/tmp")
assert str(failure(os.rename, "/tmp/a", "/tmp/b")).endswith("directory: '/tmp/a' -> '/tmp/b'")
assert type(failure(open, "/tmp")) is IsADirectoryError
assert type(failure(open, "/tmp/a", "rw")) is ValueError
assert type(failure(subprocess.run, ["true"])) is PermissionError
assert type(failure(threading.Thread(target=print).start)) is RuntimeError
print("done")
