import os
import time

import tools

clocks = (time.process_time, time.thread_time, lambda: sum(os.times()[:2]))
before = [(clock, clock()) for clock in clocks]
time.sleep(0.5)
tools.sleep(ms=500)
print([0 <= clock() - start < 0.4 for clock, start in before])
while any(clock() == start for clock, start in before):
    pass
#| stdout = "[True, True, True]\n"
