"""Calls `runpen mcp` from the official clients. See `cargo xtask mcp-client`."""

import asyncio
import contextlib
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mcp import Client, StdioServerParameters

HERE = Path(__file__).parent.resolve()
RUNPEN, MODULES = sys.argv[1], Path(sys.argv[2])
BIN = Path(sys.executable).parent

# One job in each language, over the three published servers.
JOBS = {
    "python": """
text = tools.files.read_text_file(path=folder + "/people.txt")["content"]
tools.memory.create_entities(entities=[
    {"name": name + suffix, "entityType": "person", "observations": []} for name in text.split()])
found = tools.memory.search_nodes(query=suffix)["entities"]
print(tools.everything.get_sum(a=len(found), b=40))""",
    "javascript": """
const { content } = await tools.files.read_text_file({ path: `${folder}/people.txt` });
await tools.memory.create_entities({ entities: content.split(" ").map(
    (name) => ({ name: name + suffix, entityType: "person", observations: [] })) });
const { entities } = await tools.memory.search_nodes({ query: suffix });
console.log(await tools.everything.get_sum({ a: entities.length, b: 40 }));""",
    "bash": """
tools files.read_text_file "{\\"path\\": \\"$folder/people.txt\\"}" > people.json
tools memory.create_entities "$(jq -c --arg s "$suffix" '{entities: [.content | split(" ")[]
    | {name: (. + $s), entityType: "person", observations: []}]}' people.json)" > /dev/null
count=$(tools memory.search_nodes "{\\"query\\": \\"$suffix\\"}" | jq '.entities | length')
tools everything.get_sum "{\\"a\\": $count, \\"b\\": 40}" """,
}


def stdio(*options, **env):
    return Client(StdioServerParameters(command=RUNPEN, args=["mcp", *options], env=env))


@contextlib.contextmanager
def running(*command, **options):
    process = subprocess.Popen(command, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


@contextlib.contextmanager
def http(*options, **env):
    command = [RUNPEN, "mcp", "--http", "0", *options]
    with running(*command, stderr=subprocess.PIPE, text=True, env=os.environ | env) as server:
        yield server.stderr.readline().split()[-1]


async def run(client, code, **arguments):
    result = await client.call_tool("run_code", {"code": code, **arguments})
    assert not result.is_error, result.content[0].text
    return result


async def value(client, code, **arguments):
    return (await run(client, code, **arguments)).structured_content["value"]


async def basics(client):
    (tool, *_) = (await client.list_tools()).tools
    hints = tool.annotations
    assert (hints.destructive_hint, hints.open_world_hint) == (False, False), hints
    assert "run_code" in client.instructions
    await run(client, "x = 6; open('/tmp/a', 'w').write('shared')", session="s")
    assert await value(client, "x * 7", session="s") == 42
    shown = await run(client, "cat /tmp/a", session="s", language="bash")
    assert shown.structured_content["stdout"] == "shared"
    assert await value(client, "const n: number = 2; [n]") == [2]
    assert (await client.call_tool("run_code", {"code": "1 / 0"})).is_error

    messages = []

    async def note(progress, total, message):
        messages.append(message)

    code = "import time; print('one'); time.sleep(0.5); print('two')"
    await client.call_tool("run_code", {"code": code}, progress_callback=note)
    assert messages[0].startswith("one") and "two" not in messages[0], messages


async def both_transports(folder):
    async with stdio() as client:
        await basics(client)
    with http("--mount", f"{folder}:/w:overlay", XDG_STATE_HOME=str(folder / "state")) as url:
        async with Client(url) as first, Client(url) as second:
            await basics(first)
            await run(first, "open('/w/mine', 'w').close()")
            look = "import os; ['x' in dir(), os.listdir('/tmp'), os.path.exists('/w/mine')]"
            assert await value(first, look, session="s", language="python") == [True, ["a"], True]
            assert await value(second, look, session="s") == [False, [], False]
    token = "0123456789abcdef"
    with http(RUNPEN_MCP_TOKEN=token) as url:
        command = ["node", HERE / "client.js", RUNPEN, url, token]
        subprocess.run(command, env=os.environ | {"NODE_PATH": str(MODULES)}, check=True)


def wait_for(port):
    for _ in range(600):
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.1)
    raise TimeoutError("the shop did not start")


async def tool_servers(folder):
    def published(name, *args, **more):
        return {"command": str(MODULES / f".bin/mcp-server-{name}"), "args": args, **more}

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    shop = {"command": sys.executable, "args": [str(HERE / "shop.py")]}
    servers = {
        "files": published("filesystem", str(folder), excludeTools=["write_*"]),
        "memory": published("memory", env={"MEMORY_FILE_PATH": str(folder / "memory.jsonl")}),
        "everything": published("everything"),
        "shop": shop | {"env": {"SHOP_KEY": "${KEY}"}},
        "remote": {"url": f"http://127.0.0.1:{port}/mcp", "headers": {"X-Shop-Key": "far ${KEY}"}},
    }
    (folder / "servers.json").write_text(json.dumps({"mcpServers": servers}))
    (folder / "people.txt").write_text("Ada Grace")
    with running(shop["command"], *shop["args"], str(port), stderr=subprocess.DEVNULL):
        wait_for(port)
        async with stdio("--mcp-config", str(folder / "servers.json"), KEY="k") as client:
            await orchestrate(client, folder)
            await check_stubs(client, folder)


async def orchestrate(client, folder):
    for language, code in JOBS.items():
        inputs = {"folder": str(folder), "suffix": f"_{language}"}
        result = await run(client, code, language=language, inputs=inputs)
        assert "2 and 40 is 42" in result.structured_content["stdout"], result
    big = {"id": 2**63 - 1, "type": "open", "size": None}
    for server, key in [("shop", "k"), ("remote", "far k")]:
        for call, wanted in [
            ("in_stock(id=1)", False),
            ("check()", {"result": False}),
            (f"list(like={big}, limit=1) == [{big}]", True),
            ("whoami()", key),
        ]:
            assert await value(client, f"tools.{server}.{call}", language="python") == wanted, call
    assert await value(client, "hasattr(tools.files, 'write_file')", language="python") is False
    for code in ["tools.shop.photo()", "tools.everything.get_tiny_image()"]:
        shown = await run(client, code, language="python")
        assert shown.content[-1].mime_type == "image/png" and shown.structured_content is None
        assert "<image 1>" in shown.meta["runpen/result"]["value"]
    tools = (await client.list_tools()).tools
    assert [tool.name for tool in tools] == ["run_code", "search_tools"]
    found = await client.call_tool("search_tools", {"query": "add observations to an entity"})
    assert "def add_observations(" in found.content[0].text
    found = await client.call_tool("search_tools", {"query": "in stock"})
    assert "About shop's tools: Prices are in cents." in found.content[0].text
    misspelt = await client.call_tool("run_code", {"code": "tools.shop.in_stock(id=1, were=2)"})
    assert "'were' was unexpected" in misspelt.content[0].text


async def check_stubs(client, folder):
    """Each checker accepts every tool's stub and a right call, and refuses a wrong one."""
    listing = await run(client, "tools", language="bash")
    paths = listing.structured_content["stdout"].split()
    assert len(paths) > 40, paths
    header = "import builtins\nfrom typing import *\n"
    for language, lead, suffix in [("python", header, "pyi"), ("typescript", "export {};\n", "ts")]:
        for path in paths:
            found = await client.call_tool("search_tools", {"query": path, "language": language})
            stubs = re.split("\n(?:More matches|About )", found.content[0].text)[0]
            stubs = stubs.split("\n\n", 1)[1]
            (folder / f"{path.replace('.', '_')}.{suffix}").write_text(lead + stubs)
    with open(folder / "shop_list.ts", "a") as file:
        file.write("tools.shop.list({ like: { id: 1 } }).then((all) => all[0].id + 1);\n")
        file.write("// @ts-expect-error\ntools.shop.list({ like: { id: '1' } });\n")
    (folder / "use.py").write_text(
        "from shop_list import shop\nshop.list(like={'id': 1})[0]['id'] + 1\n"
        "shop.list(like={'id': '1'})  # type: ignore[typeddict-item]\n"
    )
    subprocess.run([BIN / "mypy", "--strict", "."], cwd=folder, check=True)
    tsc = [MODULES / ".bin/tsc", "--strict", "--noEmit", "--target", "es2022"]
    subprocess.run([*tsc, *folder.glob("*.ts")], cwd=folder, check=True)


async def host_interpreters():
    """This Python's virtual environment has matplotlib and pandas."""
    async with stdio("--engine", "subprocess", PATH=f"{BIN}:{os.environ['PATH']}") as client:
        assert "pandas, matplotlib" in (await client.list_tools()).tools[0].description[:2048]
        start = "import matplotlib; matplotlib.use('Agg'); import matplotlib.pyplot as plt\n"
        for code, count in [
            ("plt.plot([1, 2]); plt.show(); plt.bar([1], [2]); plt.show()", 2),
            ("plt.plot([1, 2]); plt.show(); plt.savefig('/tmp/same.png')", 1),
            ("figure, axes = plt.subplots(); axes.plot([3, 1]); figure", 1),
            ("plt.plot([1, 2])", 1),
            ("from PIL import Image; Image.new('RGB', (4, 4))", 1),
        ]:
            shown = await run(client, start + code, language="python", session="s")
            await run(client, "plt.close('all')", session="s")
            assert [block.type for block in shown.content].count("image") == count, code
        frame = "import pandas; pandas.DataFrame({f'column{n}': [n] for n in range(30)})"
        table = (await run(client, frame, language="python")).content[0].text
        assert len(table.splitlines()) == 3 and "column15" in table, table
        await run(
            client, "python3 -c 'import pandas' && ls /tmp/same.png", language="bash", session="s"
        )


async def main():
    for check in [both_transports, tool_servers]:
        with tempfile.TemporaryDirectory() as folder:
            await check(Path(folder))
    await host_interpreters()
    print("the official clients called run_code, and through it the published servers")


asyncio.run(main())
