# ruff: noqa: F403, F405, F704
import ast
import asyncio
from math import *

x: int = 1


async def numbers():
    yield 2


def total():
    return x + y


async for y in numbers():
    assert total() == 1 + y
async with asyncio.TaskGroup() as group:
    task = group.create_task(asyncio.sleep(0, floor(pi)))
assert task.result() == 3
assert [await asyncio.sleep(0, n) async for n in numbers()] == [2]
assert total.__qualname__ == "total" and "group" in globals() and "n" not in globals()
for word in ("return", "yield"):
    try:
        compile(f"await x\n{word} 1", "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    except SyntaxError as error:
        assert word in str(error) and error.lineno == 2, error
    else:
        raise AssertionError(word)
print("done")
