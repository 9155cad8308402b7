from pathlib import Path

import pytest
from support import ROOT, eventually

import runpen


def test_a_bare_path_is_read_only(tmp_path):
    (tmp_path / "a").write_text("one")
    workspace = runpen.Workspace(mounts={"/data": tmp_path})
    assert workspace.read_file("a") == b"one"
    assert "Read-only" in workspace.run("open('/data/a', 'w')").stderr
    with pytest.raises(OSError, match="Read-only"):
        workspace.write_file("/data/a", "two")
    with pytest.raises(FileNotFoundError, match="/data/b"):
        workspace.read_file("/data/b")


def test_a_write_that_no_guest_would_see_is_refused():
    workspace = runpen.Workspace(mounts={"/m": runpen.Mount(mode="rw")})
    workspace.write_file("/m/a", b"kept")
    assert workspace.run("cat /m/a", language="bash").stdout == "kept"
    with pytest.raises(ValueError, match="in a session"):
        workspace.write_file("/tmp/a", b"lost")


def test_an_overlay_changes_the_host_only_on_commit(tmp_path):
    file = tmp_path / "a"
    file.write_text("one\n")
    workspace = runpen.Workspace(mounts={"/w": runpen.Mount(tmp_path, mode="overlay")})
    workspace.run("echo two >a", language="bash")
    assert workspace.changes() == [runpen.Change("/w/a", "modified", None)]
    assert "-one\n+two\n" in workspace.diff()
    assert file.read_text() == "one\n"
    workspace.commit()
    assert file.read_text() == "two\n"

    workspace.write_file("/w/a", "guest\n")
    file.write_text("the host\n")
    with pytest.raises(runpen.CommitError, match="/w/a"):
        workspace.commit()
    workspace.discard()
    assert workspace.changes() == []


class Rules:
    def pre_op(self, op):
        if op.get("path", "").endswith(".env") and op["data"] != "admin":
            return {"deny": "it holds secrets"}

    async def pre_command(self, command):
        return {"deny": "no shell"} if command["command"] == "bash" else None


def test_policy_is_functions_of_the_host(tmp_path):
    (tmp_path / ".env").write_text("secret")
    workspace = runpen.Workspace(mounts={"/w": tmp_path}, policy=Rules())
    assert "PermissionError" in workspace.eval("open('.env').read()").error
    assert workspace.eval("open('.env').read()", data="admin").value == "secret"
    denied = workspace.run("true", language="bash")
    assert denied.outcome == "denied" and "no shell" in denied.stderr
    with pytest.raises(PermissionError):
        workspace.read_file("/w/.env")


@pytest.mark.parametrize("hook", [lambda _: 1 / 0, lambda _: False, lambda _: object()])
def test_policy_fails_closed(hook):
    assert runpen.Workspace(policy={"pre_command": hook}).run("1").outcome == "denied"


def test_policy_can_be_a_script():
    workspace = runpen.Workspace(policy=ROOT / "crates/runpen/examples/policy.py")
    assert workspace.run("touch a && ! touch .env", language="bash").ok


def test_closing_releases_the_mounts(tmp_path):
    def descriptors():
        return [it for it in Path("/proc/self/fd").iterdir() if it.resolve() == tmp_path]

    with runpen.Workspace(mounts={"/w": tmp_path}) as workspace:
        session = workspace.session()
        assert session.eval("1").ok and workspace.call_tool("run_code", {"code": "1"}).text
        assert descriptors()
    eventually(lambda: not descriptors())
    session.close()
    workspace.close()


def test_a_guests_huge_file_is_not_read_unasked(tmp_path):
    workspace = runpen.Workspace(mounts={"/w": runpen.Mount(tmp_path, mode="rw")})
    assert workspace.eval("open('big', 'wb').truncate(257 << 20)").ok
    workspace.write_file("small", "abc")
    for name, max_bytes in (("big", None), ("small", 2)):
        with pytest.raises(OSError, match="too large"):
            workspace.read_file(name, max_bytes=max_bytes)
    assert workspace.read_file("small", max_bytes=3) == b"abc"
