"""Plain groups, and the ordinary things that get added to them."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist


def customers(n=600, seed=0):
    """Three plain groups, and each row's group."""
    rng = np.random.default_rng(seed)
    group = rng.permutation(np.arange(n) % 3)
    values = np.array([[25, 30_000, 7], [45, 90_000, 3], [65, 50_000, 9]])[group]
    frame = pd.DataFrame(
        values + rng.normal(size=(n, 3)) * [3, 4000, 0.5], columns=["age", "income", "score"]
    )
    return frame.round({"age": 0, "income": 0, "score": 1}).astype({"age": int, "income": int}), group


def survey(n=600, seed=0):
    """Twelve items from 1 to 6 on three attitudes. Most people disagree with the first four."""
    rng = np.random.default_rng(seed)
    attitudes = np.repeat(rng.normal(size=(n, 3)), 4, axis=1) + 0.7 * rng.normal(size=(n, 12))
    marks = np.repeat([1.6, 3.5, 4], 4) + attitudes * np.tile([0.6, 0.9, 1.2, 1.5], 3)
    return pd.DataFrame(marks.round().clip(1, 6), columns=list("abcdefghijkl"))


def days(rng, n, form):
    dates = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 700, n), "D")
    return dates.strftime(form).astype(int).to_numpy()


def some_of(rng, n, levels):
    return rng.choice(levels, n, p=rng.dirichlet(np.full(len(levels), 8)))


CODES = {
    "day": lambda rng, n: days(rng, n, "%Y%m%d"),
    "month": lambda rng, n: days(rng, n, "%Y%m"),
    "telephone": lambda rng, n: (
        some_of(rng, n, [212, 312, 415, 917]) * 10**7 + rng.integers(2 * 10**6, 10**7, n)
    ),
    "postcodes": lambda rng, n: some_of(rng, n, rng.choice(np.arange(10_000, 99_999), rng.integers(3, 12))),
    "postal areas": lambda rng, n: (
        some_of(rng, n, [10_000, 33_100, 60_600, 94_100]) + rng.integers(99, size=n)
    ),
    "branch and number": lambda rng, n: (
        100_000 * (1 + 2 * np.arange(n) // n) + rng.integers(1, 4, n).cumsum()
    ),
    "sex": lambda rng, n: rng.choice([1, 2, 9], n, p=[0.47, 0.47, 0.06]),
    "tens": lambda rng, n: some_of(
        rng, n, 10 * rng.choice(np.arange(1, 10), rng.integers(2, 5), replace=False)
    ),
    "region": lambda rng, n: some_of(rng, n, np.arange(1, rng.integers(4, 8))),
    "month of the year": lambda rng, n: rng.integers(1, 13, n),
    "week": lambda rng, n: 100 * rng.integers(2022, 2025, n) + rng.integers(1, 53, n),
    "quarter": lambda rng, n: 10 * rng.integers(2020, 2025, n) + rng.integers(1, 5, n),
    "time of day": lambda rng, n: 100 * rng.integers(8, 18, n) + rng.integers(60, size=n),
    "department": lambda rng, n: some_of(rng, n, [100, 200, 700]) + rng.integers(1, 6, n),
    "many postcodes": lambda rng, n: rng.choice(rng.integers(10_000, 99_999, n // 8), n),
    "flag": lambda rng, n: rng.random(n) < rng.uniform(0.05, 0.5),
}


def mixture(rng):
    """Clear groups in positive columns of mixed units, and their number."""
    k, d = rng.integers(2, 7), rng.integers(2, 7)
    tries = rng.random((30, k, d))
    centers = max(tries, key=lambda each: pdist(each).min())
    group = np.repeat(np.arange(k), rng.integers(70, 160, k))
    values = centers[group] * 10 / pdist(centers).min() + rng.normal(size=(len(group), d))
    values = (values - values.min(axis=0) + 10) * rng.choice([1, 2, 100], d)
    return rng.permutation(values.round(rng.integers(1, 3))), k


def spoiled(rng, values):
    """With unrelated codes, codes for missing, blanks and typing errors, under names that say nothing."""
    values, (n, d) = values.copy(), values.shape
    tops = values.max(axis=0)
    for _ in range(rng.integers(3)):
        values[rng.integers(n), rng.integers(d)] *= rng.choice([10, 100, 1000])
    for j in rng.choice(d, rng.integers(3), replace=False):
        nines = 10 ** np.ceil(np.log10(4 * tops[j])) - 1
        values[rng.random(n) < rng.uniform(0.01, 0.12), j] = rng.choice([-1, -9, -99, -999, nines])
    values[rng.random((n, d)) < rng.choice([0, 0.03, 0.1])] = np.nan
    codes = [CODES[name](rng, n) for name in rng.choice(list(CODES), rng.integers(4), replace=False)]
    table = rng.permutation(np.column_stack([values, *codes]), axis=1)
    return pd.DataFrame(table, columns=rng.permutation(list("abcdefghijklmnopq"))[: table.shape[1]])
