import asyncio


async def double(n):
    await asyncio.sleep(0)
    return n * 2


await double(21)
#| how = "eval"
#| value = "42"

async def broken():
    raise ValueError("inside")


await broken()
#| error = "raised"
#| stderr_has = ["line 2, in broken", "ValueError: inside"]
#| stderr_lacks = ["runpen", "asyncio"]
