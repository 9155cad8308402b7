import asyncio

import tools

max(await asyncio.gather(*[tools.aio.sleep(ms=5) for _ in range(30)])) <= 4
#| how = "eval"
#| limits = { tool_calls_in_flight = 4 }
#| value = "true"
