"""Totals sales.csv by region: runpen run --mount ./examples:/w examples/report.py"""

import csv
import json
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from money import dollars


@dataclass
class Sale:
    region: str
    amount: Decimal


def read_sales(path: Path) -> list[Sale]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = csv.DictReader(file)
        return [Sale(row["region"], int(row["units"]) * Decimal(row["unit_price"])) for row in rows]


totals: defaultdict[str, Decimal] = defaultdict(Decimal)
for sale in read_sales(Path(__file__).with_name("sales.csv")):
    totals[sale.region] += sale.amount
print(json.dumps({region: dollars(total) for region, total in sorted(totals.items())}, indent=2))
