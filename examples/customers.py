"""Segment a messy customer spreadsheet, and hand over the labels, a report and a model.

python examples/customers.py    # needs whichk[excel]; writes four files to the current folder
"""

from datetime import date, timedelta

import numpy as np
from xlsxwriter import Workbook

import whichk
from whichk.data import read
from whichk.data.labelled import write_labels

HEADER = ["Customer ID", "Joined", "Channel", "Orders", "Annual spend", "Days since order", "Discount"]
# share, then the medians of orders a year, order value, days since the last order and discount in percent
KINDS = {
    "occasional": (0.45, 3, 40, 120, 5),
    "regular": (0.30, 20, 55, 14, 5),
    "bargain hunter": (0.17, 9, 22, 35, 30),
    "trade": (0.08, 45, 380, 6, 15),
}


def make_spreadsheet(path, n_rows=800, seed=0):
    """Write made-up customers as a shop might export them, and return the kind of each."""
    rng = np.random.default_rng(seed)
    kinds = rng.choice(list(KINDS), n_rows, p=[share for share, *_ in KINDS.values()])
    with Workbook(path) as book:
        sheet = book.add_worksheet("Customers")
        sheet.write(0, 0, "Customer activity, 2024")
        sheet.write_row(2, 0, HEADER)
        for row, kind in enumerate(kinds):
            orders, value, days, discount = KINDS[kind][1:] * rng.lognormal(0, 0.3, 4)
            orders = max(1, round(orders))
            numbers = [orders, f"${orders * value:,.2f}", round(days), f"{discount:.1f}%"]
            cells = [rng.choice(["", "n/a"]) if rng.random() < 0.03 else cell for cell in numbers]
            joined = date(2015, 1, 1) + timedelta(int(rng.integers(3000)))
            channel = "phone" if rng.random() < (0.7 if kind == "trade" else 0.1) else "web"
            sheet.write_row(3 + row, 0, [10_000 + 7 * row, joined.isoformat(), channel, *cells])
    return kinds


if __name__ == "__main__":
    kinds = make_spreadsheet("customers.xlsx")

    source = read("customers.xlsx")
    result = whichk.choose_k(source)
    print(result, result.describe("Channel"), sep="\n\n")

    segments = result.cut  # the clusters or, if there are none, useful segments
    write_labels("segments.xlsx", source, segments.labels, segments.silhouettes)
    result.to_html("report.html")
    result.save("model.json")  # for next month's rows: whichk predict model.json new.xlsx
