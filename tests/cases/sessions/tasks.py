import asyncio

queue = asyncio.Queue()
waiting = asyncio.ensure_future(await asyncio.sleep(0, queue.get()))
#| how = "session"

await queue.put("kept")
await waiting
#| value = '"kept"'
