import asyncio

import tools

max(await asyncio.gather(*[tools.aio.sleep(ms=5, load="x" * 4000) for _ in range(10)])) <= 2
#| how = "eval"
#| limits = { value_bytes = 10_000 }
#| value = "true"
