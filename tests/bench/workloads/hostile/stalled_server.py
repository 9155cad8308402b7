import asyncio

import tools


async def main():
    await asyncio.gather(*[tools.aio.stall(data="x" * 16_000_000) for _ in range(4)])


await main()  # noqa: F704
