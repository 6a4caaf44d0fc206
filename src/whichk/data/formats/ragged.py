"""Rows with fewer cells than the table, or with empty ones too many: whether their numbers are in place."""

import numpy as np
import polars as pl

from whichk.data.dialect import COMMA, Dialect
from whichk.data.formats import numbers

USUAL_ROWS = 2000
CHECKED_CELLS = 2**21  # at a time


def first_shifted(cells: pl.DataFrame, lengths: np.ndarray, dialect: Dialect) -> int | None:
    """The first uneven row whose numbers could as well belong to other columns.

    Many programs leave out a row's last cells if they are empty. That is taken to be the case only where each
    number is like those of its own column, and the last one is unlike those of any column it could move to.
    """
    width = cells.width
    usual = np.flatnonzero((lengths >= np.median(lengths)) & (lengths <= max(width, np.median(lengths))))
    full = np.flatnonzero(lengths == width)
    known = _values(cells[np.union1d(_spread(usual), _spread(full))], dialect)
    low, high = np.fmin.reduce(known), np.fmax.reduce(known)
    low, high = low - (high - low) / 2, high + (high - low) / 2
    uneven = np.flatnonzero(lengths != width)
    for rows in np.array_split(uneven, len(uneven) * width // CHECKED_CELLS + 1):
        values = _values(cells[rows], dialect)
        is_number = ~np.isnan(values)
        is_shifted = (is_number & ~((low <= values) & (values <= high))).any(axis=1)
        last = width - 1 - is_number[:, ::-1].argmax(axis=1)
        number, moves = values[np.arange(len(rows)), last, None], np.arange(width) - last[:, None]
        could_move = (moves > 0) & (moves <= width - lengths[rows, None])
        is_shifted |= (could_move & (low <= number) & (number <= high)).any(axis=1)
        if is_shifted.any():
            return int(rows[is_shifted.argmax()])
    return None


def _spread(rows: np.ndarray) -> np.ndarray:
    return rows[:: len(rows) // USUAL_ROWS + 1]


def _values(cells: pl.DataFrame, dialect: Dialect) -> np.ndarray:
    commas = [dialect.decimal == COMMA] * cells.width
    values = numbers.parse(cells.get_columns(), commas).values.reshape(cells.width, -1).T
    return np.where(np.abs(values) < 1e300, values, np.nan)
