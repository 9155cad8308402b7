import csv
import dataclasses
import datetime
import decimal
import hashlib
import io
import json
import re


@dataclasses.dataclass
class Row:
    name: str
    price: decimal.Decimal


table = csv.reader(io.StringIO('"a,b",0.1\nc,0.2'))
rows = [Row(name, decimal.Decimal(price)) for name, price in table]
print(rows[0].name, sum(row.price for row in rows), re.sub(r"\d+", "#", "a12b"))
print(json.dumps({"day": str(datetime.date(2024, 2, 28) + datetime.timedelta(1))}))
print(hashlib.sha256(b"abc").hexdigest()[:8])
#| stdout = "a,b 0.3 a#b\n{\"day\": \"2024-02-29\"}\nba7816bf\n"
