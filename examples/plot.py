"""Reads a mounted CSV with pandas, and saves a plot to a writable mount.

runpen run --engine subprocess --mount examples:/data --mount out:/out:rw examples/plot.py
"""

import matplotlib.pyplot as plt
import pandas as pd

sales = pd.read_csv("/data/sales.csv")
revenue = (sales.units * sales.unit_price).groupby(sales.region).sum()
print(revenue.to_string())

revenue.plot.bar(title="Revenue by region", rot=0)
plt.savefig("/out/sales.png")
