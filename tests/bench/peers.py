"""Times one Python peer on one workload: `peers.py PEER HOW FILE`. See `peers.rs`."""

import contextlib
import io
import json
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PACE = 0.005
CALLERS = 64


def add(a, b):
    return a + b


def monty(stack, how, code, folder, **pool_options):
    from pydantic_monty import CollectString, Monty, MountDir

    pool = stack.enter_context(Monty(**pool_options))
    if how == "Step":
        session = stack.enter_context(pool.checkout())
        session.feed_run("x = 0")
        return lambda: session.feed_run(code) or ""

    options = {}
    if how == "Tools":
        code = code.replace("import tools", "").replace("tools.", "")
        options["external_lookup"] = {"add": add}
    elif how == "Files":
        options["mount"] = MountDir(virtual_path="/w", host_path=folder, mode="read-write")
    elif how == "Value":
        options["inputs"] = {"value": [{"id": n, "text": "x" * 80} for n in range(100_000)]}

    def run(_=None):
        printed = CollectString()
        with pool.checkout() as session:
            session.feed_run(code, print_callback=printed, **options)
        return printed.output

    if how == "Crowd":
        threads = stack.enter_context(ThreadPoolExecutor(CALLERS))
        return lambda: list(threads.map(run, range(CALLERS)))[-1]
    return run


def monty_new_process(*arguments):
    return monty(*arguments, max_checkouts_per_worker=1)


def eryx(stack, how, code, folder):
    from eryx import Sandbox, Session

    sandbox = Session() if how == "Step" else Sandbox()
    if how == "Step":
        sandbox.execute("x = 0")

    def run():
        stdout = sandbox.execute(code).stdout
        return stdout.decode() if isinstance(stdout, bytes) else stdout

    return run


def cpython(stack, how, code, folder):
    """This interpreter itself: no start-up and no sandbox."""

    def run():
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(code, {})
        return printed.getvalue()

    return run


PEERS = {"Monty": monty, "Monty, new process": monty_new_process, "eryx": eryx, "CPython": cpython}


def main(peer, how, file):
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm"))
        run = PEERS[peer](stack, how, Path(file).read_text(), folder)
        for line in sys.stdin:
            samples = []
            for _ in range(int(line)):
                if how == "Paced":
                    time.sleep(PACE)
                start = time.perf_counter()
                stdout = run()
                samples.append((time.perf_counter() - start) * 1e6)
            print(json.dumps([samples, stdout]), flush=True)


main(*sys.argv[1:])
