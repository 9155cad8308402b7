"""The manual's examples, the example service and the native module's stub are true."""

import http.client
import json
import re
import subprocess
import sys
import urllib.parse

from support import ROOT, output_of, python

PAGES = ["README.md", "docs/python.md"]


def test_the_examples_of_the_manual_run(tmp_path):
    """A line `# prints: TEXT` says what the block prints."""
    (tmp_path / "data").mkdir()
    text = "".join((ROOT / page).read_text() for page in PAGES)
    blocks = re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert blocks
    for block in blocks:
        printed = output_of(python(block, cwd=tmp_path), 120)
        assert printed.splitlines() == re.findall(r"# prints: (.*)", block), block


def test_the_service_keeps_its_tenants_apart(tmp_path):
    for name in ("ada", "bob"):
        (tmp_path / name / "files").mkdir(parents=True)
        (tmp_path / name / "key").write_text(f"key-of-{name}\n")

    def ask(key, code):
        connection = http.client.HTTPConnection(address)
        body = json.dumps({"code": code, "session": "main", "language": "python"})
        connection.request("POST", "/", body, {"Authorization": f"Bearer {key}"})
        response = connection.getresponse()
        return json.load(response)["text"] if response.status == 200 else response.status

    command = [sys.executable, ROOT / "crates/runpen-python/examples/service.py", tmp_path, "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:
        try:
            address = urllib.parse.urlsplit(service.stdout.readline()).netloc
            ask("key-of-ada", "x = 1; open('/files/note', 'w').close()")
            look = "import os, tools; [tools.whoami(), os.listdir('/files'), 'x' in globals()]"
            assert ask("key-of-ada", look) == 'value: ["ada",["note"],true]'
            assert ask("key-of-bob", look) == 'value: ["bob",[],false]'
            assert ask("wrong", "1") == 401
        finally:
            service.kill()


def test_the_stub_matches_the_native_module(tmp_path):
    command = [sys.executable, "-m", "mypy.stubtest", "runpen._native"]
    checked = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout
