from datetime import datetime, timedelta, timezone

there = datetime.now(timezone(timedelta(hours=9))).replace(tzinfo=None)
print(abs((datetime.now() - there).total_seconds()) < 1800)
#| env = { TZ = "Asia/Tokyo" }
#| stdout = "True\n"

from datetime import datetime, timezone

there = datetime.now(timezone.utc).replace(tzinfo=None)
print(abs((datetime.now() - there).total_seconds()) < 1800)
#| needs = ["bridge"]
#| stdout = "True\n"
