"""Imported by report.py, from beside it."""

from decimal import Decimal


def dollars(amount: Decimal) -> str:
    return f"${amount:,.2f}"
