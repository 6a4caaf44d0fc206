"""Stand-ins for the sample's missing values, for the work that needs whole rows. They must add no shape."""

import math
from typing import Any

import numpy as np

from whichk.fitting.rarity import standardised

MAX_DONORS, NEIGHBOURS = 1500, 16
BLOCK_ROWS, MARKED_COLUMNS = 1024, 128
JITTER = 0.4  # of a column's spread among similar rows: a bare copy would lie too close to its donor


def row_marks(values: Any) -> np.ndarray:
    """A number for each dense or sparse row. Sorted by it, rows lie alike however the input was ordered."""
    if not isinstance(values, np.ndarray):
        return values @ np.cos(np.arange(values.shape[1]))
    some = np.nan_to_num(values[:, :: values.shape[1] // MARKED_COLUMNS + 1], nan=math.e)
    # Not by a matrix product, whose rounding depends on a row's position.
    return np.einsum("ij,j->i", some, np.cos(np.arange(some.shape[1])))


def completed(values: np.ndarray) -> np.ndarray:
    """Each missing value drawn from the rows that are most alike. Means would make clusters along the axes.

    Where those rows lack it too, as when a column does not apply to a group, all get much the same value.
    """
    holes, whole = np.isnan(values), np.empty_like(values)
    order = np.argsort(row_marks(values), kind="stable")
    whole[order] = _completed(values[order], holes[order], np.random.default_rng(0))
    return whole


def _completed(values: np.ndarray, holes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    needy = np.flatnonzero(holes.any(axis=1))
    if not len(needy):
        return values
    alike, completed = _most_alike(values, holes, needy, rng), values.copy()
    for j in np.flatnonzero(holes.any(axis=0)):
        own = holes[needy, j]
        completed[needy[own], j] = _stand_ins(values[:, j], alike[own], rng)
    return completed


def _most_alike(
    values: np.ndarray, holes: np.ndarray, needy: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """For each needy row, those nearest in the columns that it has, in random order."""
    z, donors = standardised(values)[0], rng.permutation(len(values))[:MAX_DONORS]
    count = int(np.clip(len(donors) // 10, min(4, len(donors)), NEIGHBOURS))
    costs = np.square(z[donors]) + 4 * holes[donors]  # a donor's own missing value could be anything
    parts = []
    for rows in np.array_split(needy, len(needy) // BLOCK_ROWS + 1):
        distances = (~holes[rows]).astype(np.float32) @ costs.T - 2 * z[rows] @ z[donors].T
        parts.append(np.sort(np.argpartition(distances, count - 1, axis=1)[:, :count]))
    return donors[rng.permuted(np.concatenate(parts), axis=1)]


def _stand_ins(column: np.ndarray, alike: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A value that `column` holds, for each row of `alike`."""
    known, offers = np.sort(column[~np.isnan(column)]).astype(np.float64), column[alike]
    if not len(known):
        return np.zeros(len(alike))
    # The first offer, so that a row's missing values come from one donor where they can.
    offers = np.take_along_axis(offers, np.argsort(np.isnan(offers), axis=1, kind="stable"), axis=1)
    is_lacking = (~np.isnan(offers)).mean(axis=1) < 0.5 * len(known) / len(column)
    window = len(known) // 5
    start = (known[window:] - known[: len(known) - window]).argmin()
    usual = known[start + window // 2]  # where the column is densest
    pairs = np.abs(offers[:, 0] - offers[:, min(1, offers.shape[1] - 1)])[~is_lacking]
    pairs = pairs[~np.isnan(pairs)]
    spread = known[start + window] - known[start]
    spread = min(np.median(pairs), 2 * spread) if len(pairs) > len(alike) / 4 else spread
    drawn = np.where(is_lacking, usual, offers[:, 0])
    # Near the low end of an amount, a step of the usual size would be a leap in its log.
    reach = np.minimum(np.where(is_lacking, 1, JITTER) * spread, (drawn - known[0]) / 2)
    drawn += reach * rng.normal(size=len(drawn))
    return known[np.searchsorted(known[:-1] / 2 + known[1:] / 2, drawn)]
