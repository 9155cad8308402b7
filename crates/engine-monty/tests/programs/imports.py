# ruff: noqa: E401, E402, E701, E702, F401, F403, F405, I001
# fmt: off
import asyncio, tools as host, math as m
from tools import (
    ToolError,  # a comment
    echo as same,
)
from tools import *

given = {"raw": b"\0\xff", "big": 2**70 + 1, "text": "import tools"}
assert same(**given) == host.echo(given) == echo(**given) == given
assert m.floor(1.5) == 1
tools = "the guest's own"


def inner():
    if True: import tools; return tools.echo(a=1)


assert inner() == {"a": 1}
for kind in (RuntimeError, ToolError):
    try:
        host.fail()
    except kind as error:
        assert str(error) == "no such user"


async def main():
    try:
        await aio.fail()
    except RuntimeError as error:
        return [str(error), len(await asyncio.gather(*[aio.echo(n=n) for n in range(200)]))]


assert asyncio.run(main()) == ["no such user", 200]
print("done")

from tools import missing
