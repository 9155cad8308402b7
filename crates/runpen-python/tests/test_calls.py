import datetime
import pickle
import subprocess
import sys

import pytest
from support import DRAW, PNG

import runpen

SHOUTS = {
    "python": "print(input().upper())",
    "javascript": "console.log(require('fs').readFileSync(0, 'utf8').toUpperCase())",
    "typescript": "const text: string = 'HI'; console.log(text)",
    "bash": "tr a-z A-Z; echo",
}


@pytest.mark.parametrize("engines", [[], ["subprocess"]])
@pytest.mark.parametrize("language", SHOUTS)
def test_every_language_runs(language, engines):
    result = runpen.Workspace(engines=engines).run(SHOUTS[language], language=language, stdin="hi")
    assert (result.stdout, result.ok, result.outcome) == ("HI\n", True, "exited"), result
    assert (result.engine == "subprocess") == bool(engines)


def test_a_file_runs_with_its_arguments_and_environment(tmp_path):
    (tmp_path / "main.sh").write_text('echo "$1 $A $B $PWD"')
    workspace = runpen.Workspace(mounts={"/w": tmp_path}, env={"A": "a", "B": "old"})
    result = workspace.run(file="/w/main.sh", args=["one"], env={"B": "b"}, cwd="/tmp")
    assert result.stdout == "one a b /tmp\n"


def test_what_a_guest_does_wrong_is_a_result(workspace):
    result = workspace.eval("print('before'); 1 / 0")
    assert (result.ok, result.exit_code, result.stdout) == (False, 1, "before\n")
    assert result.error == "ZeroDivisionError: division by zero"
    assert result.error in result.text
    assert workspace.run("raise SystemExit(3)").exit_code == 3


def test_a_calls_limits_name_their_argument(workspace):
    result = workspace.run("while True: pass", timeout=datetime.timedelta(milliseconds=100))
    assert result.outcome is runpen.Outcome.TIMED_OUT
    assert "timeout=" in result.stderr
    assert "raise it" not in result.text
    result = workspace.run("x = bytearray(100 << 20)", memory="64MiB")
    assert result.outcome == "out_of_memory"
    result = workspace.run("print('x' * 5000)", limits={"output": 1000})
    assert result.truncated and len(result.stdout) < 1500
    assert workspace.run("x = bytearray(100 << 20)").ok


def test_output_is_exact_as_bytes(workspace):
    result = workspace.run(
        "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())", stdin=b"\xff"
    )
    assert (result.stdout_bytes, result.stdout) == (b"\xff", "\ufffd")


def test_a_result_survives_pickling(workspace):
    result = workspace.eval(f"{DRAW}; print('hi'); [1, b'2']")
    copy = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(result))))
    assert (copy.value, copy.stdout, copy.text) == ([1, b"2"], "hi\n", result.text)
    assert copy.images == [runpen.Image("/tmp/dot.png", "image/png", PNG)]


def test_output_arrives_while_the_guest_runs(tmp_path):
    pieces = []

    def take(output):
        pieces.append(output)
        (tmp_path / "seen").touch()

    code = """
import os, time
os.write(1, 'é'.encode()[:1])
while not os.path.exists('/w/seen'): time.sleep(0.01)
os.write(1, 'é'.encode()[1:]); os.write(2, b'!')
"""
    result = runpen.Workspace(mounts={"/w": tmp_path}).run(code, on_output=take)
    assert [(it.stream, it.text) for it in pieces] == [
        ("stdout", ""),
        ("stdout", "é"),
        ("stderr", "!"),
    ]
    assert result.stdout == "é"


def test_an_error_of_on_output_is_the_callers(workspace):
    with pytest.raises(ZeroDivisionError):
        workspace.run("while True: print('x')", on_output=lambda _: 1 / 0)


def test_sessions_keep_variables_and_share_files(workspace):
    with workspace.session("a") as session:
        session.eval("rows = [1, 2]")
        session.write_file("/tmp/in/name.txt", "Ada")
        assert session.eval("cat /tmp/in/name.txt >/tmp/out; ls /tmp", language="bash").ok
        assert session.read_file("/tmp/out") == b"Ada"
        session.remove_file("/tmp/out")
        assert session.list_dir("/tmp") == ["in"]
        assert workspace.session("a").eval("rows").value == [1, 2]
        assert not workspace.session("b").eval("rows").ok
    assert workspace.sessions() == ["b"]
    with pytest.raises(RuntimeError, match="session is closed"):
        session.eval("1")


def test_a_closed_workspace_refuses(workspace):
    workspace.close()
    with pytest.raises(RuntimeError, match="workspace is closed"):
        workspace.run("1")


@pytest.mark.parametrize(
    ("options", "error", "named"),
    [
        ({"timeout": "1"}, TypeError, "timeout"),
        ({"timeout": -1}, ValueError, "timeout"),
        ({"timeout": float("nan")}, ValueError, "timeout"),
        ({"memory": "lots"}, ValueError, "memory"),
        ({"memory": 256}, ValueError, "memory"),
        ({"limits": {"tool_call": 1}}, ValueError, "tool_call"),
        ({"language": "cobol"}, ValueError, "language"),
        ({"env": {"A": 1}}, TypeError, "env"),
        ({"engines": "wasi"}, TypeError, "engines"),
        ({"engines": ["v9"]}, ValueError, "v9"),
        ({"preload": ["json"]}, ValueError, "preload"),
        ({"mounts": ["/w"]}, TypeError, "mounts"),
        ({"mounts": {"/w": "/no/such/folder"}}, FileNotFoundError, "mounts"),
        ({"mounts": {"/w": runpen.Mount(".", mode="write")}}, ValueError, "mode"),
        ({"mounts": {"w": "."}}, ValueError, "mounts"),
        ({"tools": [1]}, TypeError, "tools"),
        ({"tools": [lambda: 1]}, ValueError, "tools"),
        ({"policy": {"preop": print}}, ValueError, "policy"),
        ({"tool_servers": {"a": {"comand": "x"}}}, ValueError, "tool_servers"),
        ({"time_out": 1}, TypeError, "time_out"),
    ],
)
def test_a_bad_setting_is_named(options, error, named):
    with pytest.raises(error, match=named):
        runpen.Workspace(**options)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda it: it.run(b"1"), "code"),
        (lambda it: it.run(), "code"),
        (lambda it: it.run("1", args="ab"), "args"),
        (lambda it: it.run("1", stdin=1), "stdin"),
        (lambda it: it.run("1", on_output=1), "on_output"),
        (lambda it: it.run("1", mounts={}), "mounts"),
        (lambda it: it.eval("1", inputs=[1]), "inputs"),
        (lambda it: it.session(1), "name"),
        (lambda it: it.read_file(1), "path"),
        (lambda it: it.session().write_file("a", 1), "content"),
        (lambda it: it.call_tool("run_code", 1), "arguments"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(workspace, call, named):
    with pytest.raises(TypeError, match=named):
        call(workspace)


def test_the_package_is_the_command_too():
    command = [sys.executable, "-m", "runpen", "run", "--lang", "bash", "-c", "cat; exit 3"]
    ran = subprocess.run(command, input=b"hi", capture_output=True)
    assert (ran.returncode, ran.stdout) == (3, b"hi")
