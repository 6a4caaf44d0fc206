"""Keep the same customer segments from one month to the next, and hand them to a database.

python examples/monthly.py    # writes two models, June's labels and a query to the current folder
"""

import warnings
from pathlib import Path

import numpy as np
import polars as pl

import whichk
from whichk.data import read
from whichk.data.labelled import write_labels


def customers(last_day, n_customers=4000, seed=0):
    """Made-up customers as they stand on `last_day`: days since the last order, orders and total spend."""
    rng = np.random.default_rng(seed)
    keenness = rng.lognormal(0, 1, n_customers)
    who = np.repeat(np.arange(n_customers), 1 + rng.poisson(3 * keenness))
    orders = pl.DataFrame(
        {
            "customer_id": who + 1,
            "day": rng.integers(0, 730, len(who)),
            "amount": rng.lognormal(3.5, 0.6, n_customers)[who] * rng.lognormal(0, 0.4, len(who)),
        }
    )
    return (
        orders.filter(pl.col("day") < last_day)
        .group_by("customer_id", maintain_order=True)
        .agg(recency=last_day - pl.col("day").max(), orders=pl.len(), spend=pl.col("amount").sum().round(2))
    )


if __name__ == "__main__":
    customers(700).write_csv("may.csv")
    customers(730).write_csv("june.csv")

    # May: find four segments, name them by what they spend, and save them.
    may = whichk.choose_k("may.csv", k=4)
    by_spend = np.argsort(may.centers[:, may.features.index("spend")]).tolist()
    may = may.rename(dict(zip(by_spend, ["Small", "Modest", "Good", "Best"], strict=True)))
    may.save("may.json")

    # June: refit. The numbers and names stay, and the result says what changed.
    source = read("june.csv")
    june = whichk.choose_k(source, like="may.json")
    print(june)
    june.save("june.json")
    write_labels("june-segments.csv", source, june.labels, more={"segment": np.take(june.names, june.labels)})

    # A nightly job should stop, rather than label an export that has its money in cents.
    warnings.simplefilter("error", whichk.DriftWarning)
    model = whichk.load("june.json")
    try:
        model.predict(customers(730).with_columns(pl.col("spend") * 100))
    except whichk.DriftWarning as warning:
        print(f"\nStopped: {warning}")

    # The same labels without Python, for whoever keeps the database.
    Path("segments.sql").write_text(model.to_sql("customers", dialect="postgres", names=True), "utf-8")
