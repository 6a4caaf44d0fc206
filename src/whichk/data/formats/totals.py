"""Rows that only add up others. A label makes a row a suspect, and the arithmetic decides."""

import numpy as np
import polars as pl

from whichk.data.formats import numbers

LABEL = r"(?i)\b(grand|sub|zwischen)?(totals?|totale|totaal|sum|summe|gesamt\w*|somme|suma)\b"
MOST_ROWS = 100_000  # a longer table is a program's output, without subtotals
LABEL_COLUMNS, SUMMED_COLUMNS = 4, 24  # from the left
MOST_GROUPS = 64  # below one total of totals
ROUNDING = 0.01


def total_rows(body: pl.DataFrame) -> np.ndarray:
    """Whether each row holds the sums of a run of rows just above it."""
    is_total = np.zeros(len(body), dtype=bool)
    if not 3 < len(body) <= MOST_ROWS or body.width < 2:
        return is_total
    is_suspect = np.any([cells.str.contains(LABEL).fill_null(False) for cells in body[:, :LABEL_COLUMNS]], 0)
    n_labelled = is_suspect.sum()
    is_suspect[-1] |= body[-1, 0] is None and body[-2, 0] is not None  # a grand total may have no label
    if not len(suspects := np.flatnonzero(is_suspect)):
        return is_total
    cells = numbers.interpret(pl.concat(body[:, :SUMMED_COLUMNS].get_columns()))["number"]
    values = np.nan_to_num(cells.to_numpy().reshape(-1, len(body)).T, posinf=0, neginf=0)
    stated, running = values[suspects], (values * ~is_suspect[:, None]).cumsum(axis=0)[suspects]
    n_stated = np.count_nonzero(stated, axis=1)
    for groups in (*range(1, min(len(suspects), MOST_GROUPS)), len(suspects)):
        sums = running - np.pad(running, ((groups, 0), (0, 0)))[: len(suspects)]
        n_equal = (np.abs(sums - stated) < ROUNDING * np.abs(stated)).sum(axis=1)
        is_total[suspects] |= (n_equal > 0) & (2 * n_equal >= n_stated)  # ratios do not add up
    # Where "total" is just one of a column's values, a few rows add up by chance.
    return is_total & (2 * is_total.sum() >= n_labelled)
