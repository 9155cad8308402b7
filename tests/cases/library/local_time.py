import time
from datetime import UTC, datetime

print(time.tzname, time.timezone, time.daylight, time.ctime(0))
print(datetime.fromtimestamp(0), datetime(1970, 1, 2, 9).timestamp())
print(datetime(2024, 7, 1, tzinfo=UTC).astimezone(), time.strftime("%Z %z"))
#| env = { TZ = "Asia/Tokyo" }
#| stdout = """
#| ('JST', 'JST') -32400 0 Thu Jan  1 09:00:00 1970
#| 1970-01-01 09:00:00 86400.0
#| 2024-07-01 09:00:00+09:00 JST +0900
#| """

import os
import time
from datetime import datetime

for zone in ("America/New_York", "EST5EDT,M3.2.0,M11.1.0"):
    os.environ["TZ"] = zone
    time.tzset()
    repeated = [datetime(2024, 11, 3, 1, 30, fold=fold).timestamp() for fold in (0, 1)]
    assert repeated == [time.mktime((2024, 11, 3, 1, 30, 0, 0, 0, dst)) for dst in (1, 0)]
    print(time.tzname, time.altzone, repeated, [time.localtime(at).tm_zone for at in repeated])
#| stdout = """
#| ('EST', 'EDT') 14400 [1730611800.0, 1730615400.0] ['EDT', 'EST']
#| ('EST', 'EDT') 14400 [1730611800.0, 1730615400.0] ['EDT', 'EST']
#| """
