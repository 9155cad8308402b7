import asyncio

import tools


async def main():
    calls = [tools.aio.fail(message="bad"), tools.aio.add(a=1, b=1)]
    print([str(result) for result in await asyncio.gather(*calls, return_exceptions=True)])
    try:
        await asyncio.wait_for(tools.aio.sleep(ms=60_000), 0.02)
    except TimeoutError:
        print("gave up")


asyncio.run(main())
#| stdout = "['bad', '2']\ngave up\n"
