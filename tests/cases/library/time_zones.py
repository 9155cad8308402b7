from datetime import UTC, datetime
from zoneinfo import ZoneInfo

print(datetime(2024, 7, 1, tzinfo=UTC).astimezone(ZoneInfo("America/New_York")))
#| stdout = "2024-06-30 20:00:00-04:00\n"
