"""Rows with fewer cells than the table, or with empty ones too many: whether their numbers are in place."""

import numpy as np
import polars as pl

from whichk.data.dialect import COMMA, Dialect
from whichk.data.formats import numbers

USUAL_ROWS = 2000
CHECKED_CELLS = 2**21  # at a time
LEADING_DIGITS, LAST_DIGITS = r"^\D{0,3}[1-9]\d{0,2}$", r"^\d{3}(\.\d+)?\D{0,3}$"  # either side of 1,250
MOST_ALIKE, MOST_CHANCE = 0.2, 0.02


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


def first_split(cells: pl.DataFrame, lengths: np.ndarray, dialect: Dialect) -> int | None:
    """The first of the longer rows, if they seem to be longer only by the comma of a number such as 1,250.

    All of them then have a small number before three digits at one place, as few short rows do.
    """
    is_short = lengths == lengths[lengths > 1].min(initial=cells.width)
    rows = np.flatnonzero(~is_short & (lengths > 1))
    if dialect.separator != COMMA or not len(rows):
        return None
    long, short = cells[_spread(rows)], cells[_spread(np.flatnonzero(is_short))]
    for j in range(int(lengths[is_short][0])):
        if not (_matches(long[:, j], LEADING_DIGITS) & _matches(long[:, j + 1], LAST_DIGITS)).all():
            continue
        leading, whole = (np.abs(_values(some[:, j : j + 1], dialect)[:, 0]) for some in (long, short))
        is_alike = ~(whole > leading.max())
        if short[:, j + 1].is_not_null().any():
            is_alike &= _matches(short[:, j + 1], LAST_DIGITS)
        alike = (is_alike.sum() + 1) / (len(short) + 2)
        if not (whole >= 1000).any() and alike < MOST_ALIKE and alike ** len(long) < MOST_CHANCE:
            return int(rows[0])
    return None


def _matches(column: pl.Series, pattern: str) -> np.ndarray:
    return column.str.contains(pattern).fill_null(False).to_numpy()


def _spread(rows: np.ndarray) -> np.ndarray:
    return rows[:: len(rows) // USUAL_ROWS + 1]


def _values(cells: pl.DataFrame, dialect: Dialect) -> np.ndarray:
    commas = [dialect.decimal == COMMA] * cells.width
    values = numbers.parse(cells.get_columns(), commas).values.reshape(cells.width, -1).T
    return np.where(np.abs(values) < 1e300, values, np.nan)
