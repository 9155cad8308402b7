import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import SPINS, descendants, eventually, is_running, output_of, python

import runpen


def test_threads_share_a_workspace():
    workspace = runpen.Workspace(tools=[runpen.Tool(lambda: threading.get_ident(), name="thread")])

    def ask(number):
        value = workspace.eval("import tools; [x, tools.thread()]", inputs={"x": number}).value
        return value == [number, threading.get_ident()]

    with ThreadPoolExecutor(64) as threads:
        assert all(threads.map(ask, range(1000)))


def test_a_guest_does_not_hold_the_gil(workspace):
    ready = threading.Event()
    with ThreadPoolExecutor(1) as threads:
        running = threads.submit(workspace.run, SPINS["python"], on_output=lambda _: ready.set())
        assert ready.wait(30)
        assert workspace.eval("1 + 1").value == 2
        workspace.close()
        assert running.result().outcome == "cancelled"


def test_an_unnamed_session_ends_when_it_is_collected(workspace):
    session = workspace.session()
    session.eval("x = 1")
    assert workspace.sessions() == [session.name]
    del session
    eventually(lambda: not workspace.sessions())


# A host interpreter cannot be interrupted, so its session starts afresh.
@pytest.mark.parametrize(("engine", "kept"), [("wasi", "7\n"), ("subprocess", "None\n")])
def test_ctrl_c_stops_the_guest(engine, kept):
    code = """
    import os, runpen, signal, sys
    signal.signal(signal.SIGINT, signal.default_int_handler)
    session = runpen.Workspace(engines=[sys.argv[1]], timeout=600).session()
    try:
        session.eval("x = 7\\n" + sys.argv[2], on_output=lambda it: os.write(1, it.data))
    except KeyboardInterrupt:
        print(session.eval("x").value)
    """
    process = python(code, engine, SPINS["python"])
    assert process.stdout.readline() == "ready\n"
    process.send_signal(signal.SIGINT)
    assert output_of(process) == kept


@pytest.mark.parametrize("is_killed", [False, True])
def test_nothing_outlives_python_or_blocks_its_exit(is_killed):
    code = f"""
    import asyncio, runpen, sys, threading
    ready = threading.Semaphore(0)

    def block():
        ready.release()
        threading.Event().wait()

    def start(function, *args, **kwargs):
        threading.Thread(target=function, args=args, kwargs=kwargs, daemon=True).start()
        ready.acquire()

    for engines in ([], ["subprocess"]):
        workspace = runpen.Workspace(engines=engines, timeout=60)
        for language, code in {SPINS!r}.items():
            start(workspace.run, code, language=language, on_output=lambda _: ready.release())
    start(asyncio.run, runpen.AsyncWorkspace(tools=[block]).run("import tools; tools.block()"))
    print("ready", flush=True)
    sys.stdin.read()
    """
    process = python(code, stdin=subprocess.PIPE)
    assert process.stdout.readline() == "ready\n"
    started = descendants(process.pid)
    assert started
    if is_killed:
        process.kill()
        process.communicate()
    else:
        output_of(process, 20)
    eventually(lambda: not any(map(is_running, started)), 10)


POOL = """
import asyncio, multiprocessing, runpen, sys, threading

async def double(x: int) -> int:
    return x * 2

workspace = runpen.Workspace(tools=[double])
on_host = runpen.Workspace(engines=["subprocess"])

def work(number):
    inputs = {"x": number}
    # What one run does to its interpreter must not reach the next, in a fork as elsewhere.
    code = "import json, tools; assert not hasattr(json, 'x'); json.x = x; tools.double(x=x)"
    return [
        workspace.eval(code, inputs=inputs),
        workspace.eval("x * 2", inputs=inputs, language="js"),
        on_host.eval("x * 2", inputs=inputs),
        asyncio.run(runpen.AsyncWorkspace(tools=[double]).eval(code, inputs=inputs)),
    ]

def keep_busy():
    while True:
        workspace.run("1")

def check(number, results):
    assert [result.value for result in results] == [number * 2] * 4, results

if __name__ == "__main__":
    check(1, work(1))
    threading.Thread(target=keep_busy, daemon=True).start()
    # As in a pre-forking server, new workers are forked while the parent is in use.
    with multiprocessing.get_context(sys.argv[1]).Pool(2, maxtasksperchild=2) as pool:
        for number, results in enumerate(pool.imap(work, range(8))):
            check(number, results)
    check(1, work(1))
    print("done")
"""


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing(method, tmp_path):
    (tmp_path / "main.py").write_text(POOL)
    command = [sys.executable, tmp_path / "main.py", method]
    assert output_of(subprocess.Popen(command, stdout=subprocess.PIPE), 120) == b"done\n"


def test_a_fork_that_exits_leaves_its_parents_sessions_alone():
    code = """
    import os, runpen, sys
    workspaces = [runpen.Workspace(), runpen.Workspace(engines=["subprocess"])]
    sessions = [it.session(language=name) for it in workspaces for name in ("python", "js")]
    for session in sessions:
        session.eval("x", inputs={"x": 7})
    if os.fork() == 0:
        for workspace in workspaces:
            workspace.close()
        sys.exit()
    print(os.wait()[1], [session.eval("x").value for session in sessions])
    """
    assert output_of(python(code)) == "0 [7, 7, 7, 7]\n"
