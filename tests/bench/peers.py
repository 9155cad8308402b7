"""Times one Python library on one workload: `peers.py PEER HOW FILE`. See `peers.rs`."""

import asyncio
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


def records():
    return {"value": [{"id": n, "text": "x" * 80} for n in range(100_000)]}


def on_threads(stack, run):
    threads = stack.enter_context(ThreadPoolExecutor(CALLERS))
    return lambda: list(threads.map(run, range(CALLERS)))[-1]


def on_tasks(runner, run):
    async def run_all():
        return (await asyncio.gather(*(run() for _ in range(CALLERS))))[-1]

    return lambda: runner.run(run_all())


def ours(stack, how, code, folder):
    import runpen

    def printed(result):
        assert result.ok, result
        return result.stdout

    async def run_async():
        return printed(await runpen.AsyncWorkspace().run(code))

    if how == "AsyncCrowd":
        return on_tasks(stack.enter_context(asyncio.Runner()), run_async)
    if how == "Crowd":
        return on_threads(stack, lambda _: printed(runpen.Workspace().run(code)))
    mounts = {"/w": runpen.Mount(folder, mode="rw")} if how == "Files" else None
    workspace = runpen.Workspace(mounts=mounts, tools=[add] if how == "Tools" else None)
    if how == "Step":
        session = workspace.session()
        session.eval("x = 0")
        return lambda: printed(session.eval(code))
    if how == "Value":
        inputs = records()
        # The value is converted when it is read.
        return lambda: (result := workspace.eval(code, inputs=inputs)).value and printed(result)
    return lambda: printed(workspace.run(code))


def monty_async(stack, code):
    from pydantic_monty import AsyncMonty, CollectString

    runner, pools = stack.enter_context(asyncio.Runner()), contextlib.AsyncExitStack()
    pool = runner.run(pools.enter_async_context(AsyncMonty()))
    stack.callback(lambda: runner.run(pools.aclose()))

    async def run():
        printed = CollectString()
        async with pool.checkout() as session:
            await session.feed_run(code, print_callback=printed)
        return printed.output

    return on_tasks(runner, run)


def monty(stack, how, code, folder, **pool_options):
    from pydantic_monty import CollectString, Monty, MountDir

    if how == "AsyncCrowd":
        return monty_async(stack, code)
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
        options["inputs"] = records()

    def run(_=None):
        printed = CollectString()
        with pool.checkout() as session:
            session.feed_run(code, print_callback=printed, **options)
        return printed.output

    return on_threads(stack, run) if how == "Crowd" else run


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


PEERS = {
    "Monty": monty,
    "Monty, new process": monty_new_process,
    "eryx": eryx,
    "CPython": cpython,
    "wasi, from Python": ours,
}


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
