import sqlite3

run = sqlite3.connect(":memory:").execute
for arguments in (
    "0, 'unixepoch', 'localtime'",
    "'2024-07-01 12:00', 'LocalTime', 'localtime', 'start of day', 'utc'",
    "'2024-01-01 12:00:59.999', 'utc', '+1 day'",
    "'2024-01-01 12:00Z', 'utc'",
    "'never', 'localtime'",
):
    print(*run(f"select datetime({arguments})").fetchone())
#| env = { TZ = "America/New_York" }
#| stdout = """
#| 1969-12-31 19:00:00
#| 2024-07-01 04:00:00
#| 2024-01-02 17:00:59
#| 2024-01-01 12:00:00
#| None
#| """
