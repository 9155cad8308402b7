import tools

tools.sleep(ms=60_000)
#| limits = { timeout_ms = 300 }
#| outcome = "timed_out"

import tools

await tools.aio.ping()
while True:
    pass
#| how = "eval"
#| limits = { timeout_ms = 300 }
#| outcome = "timed_out"
#| error = "limit"
