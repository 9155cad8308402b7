import asyncio

import tools

await asyncio.gather(*[tools.aio.meet(count=5) for _ in range(5)])
#| how = "eval"
#| value = "[true, true, true, true, true]"
