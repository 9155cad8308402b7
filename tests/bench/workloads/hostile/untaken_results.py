import time

import _runpen

started = sum(_runpen.call("tool_start", number, "large", {}) for number in range(64))
end = time.monotonic() + 15
while time.monotonic() < end:
    pass
int(started)
