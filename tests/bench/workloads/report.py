import json
import re

rows = [
    {"id": i, "team": "t" + str(i % 7), "note": "order #" + str(i * 31) + " paid"}
    for i in range(300)
]
totals = {}
for row in json.loads(json.dumps(rows)):
    amount = int(re.search(r"#(\d+)", row["note"]).group(1))
    totals[row["team"]] = totals.get(row["team"], 0) + amount
print(json.dumps(sorted(totals.items())))
