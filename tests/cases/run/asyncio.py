import asyncio


async def after(seconds, word):
    await asyncio.sleep(seconds)
    return word


async def main():
    print(await asyncio.gather(after(0.02, "a"), after(0, "b")))
    try:
        await asyncio.wait_for(after(20, "never"), 0.01)
    except TimeoutError:
        print("timed out")
    print(await asyncio.to_thread(sum, [1, 2]))


asyncio.run(main())
#| stdout = "['a', 'b']\ntimed out\n3\n"
