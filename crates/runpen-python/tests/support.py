import base64
import subprocess
import sys
import textwrap
import time
from pathlib import Path

ROOT = Path(__file__).parents[3]
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
DRAW = f"open('/tmp/dot.png', 'wb').write({PNG!r})"
# Each says that it has started, and then computes until it is stopped.
SPINS = {
    "python": "print('ready', flush=True)\nwhile True: pass",
    "javascript": "console.log('ready'); await new Promise(it => setTimeout(it, 1)); for (;;);",
    "bash": "echo ready; while :; do :; done",
}
# It keeps changing a file, by which a test can tell whether it still runs.
TICK = """
import itertools, time
for n in itertools.count():
    with open('/w/ticks', 'a') as file:
        file.write('.')
    time.sleep(0.01)
"""


def python(code, *args, **options):
    """Starts a new interpreter, whose output is a pipe."""
    command = [sys.executable, "-c", textwrap.dedent(code), *map(str, args)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)


def output_of(process, seconds=60):
    try:
        output, _ = process.communicate(timeout=seconds)
    finally:
        process.kill()
    assert process.returncode == 0, output
    return output


def eventually(holds, seconds=30):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.01)


def stops_growing(file):
    def is_still():
        size = file.stat().st_size
        time.sleep(0.5)
        return file.stat().st_size == size

    eventually(is_still, 10)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def descendants(pid):
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            parents[int(stat.parent.name)] = int(stat.read_text().rpartition(") ")[2].split()[1])
        except OSError:
            continue
    found = [pid]
    for parent in found:
        found += [child for child in parents if parents[child] == parent]
    return found[1:]
