"""Columns that share a scale, such as survey items or the hours of a day. They are scaled alike."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

FEWEST_ITEMS, FEWEST_STEPS = 3, 7
MOST_STEPS = 2000
NEIGHBOURLY = 0.6  # the correlation of one step in a series with the next


def rating_scales(ranges: Mapping[int, tuple[float, float]]) -> list[list[int]]:
    """Ratings with the same ends. An item on which nobody gave the lowest or highest mark still belongs."""
    scales, rest = [], dict(ranges)
    for (low, high), _ in sorted(Counter(ranges.values()).items(), key=lambda e: (e[0][0] - e[0][1], e[0])):
        same = [j for j, ends in rest.items() if ends == (low, high)]
        own = [j for j, (a, b) in rest.items() if 0 <= a - low <= 1 and 0 <= high - b <= 1]
        if len(own) >= FEWEST_ITEMS and 4 * len(same) >= len(own):
            scales.append(own)
            rest = {j: ends for j, ends in rest.items() if j not in set(own)}
    return scales


def series(values: np.ndarray, names: Sequence[str], eligible: np.ndarray) -> list[list[int]]:
    """Runs of neighbouring columns, each like the last in size, and in its course or its numbered name."""
    if not FEWEST_STEPS <= values.shape[1] <= MOST_STEPS or len(values) < 10:
        return []
    linked = eligible[1:] & eligible[:-1]
    stems = [re.sub(r"\d+", "0", name) for name in names]
    is_numbered = np.array([a == b != "0" for a, b in zip(stems[1:], stems[:-1], strict=True)])
    step = max(2, 2**20 // len(values))
    for start in range(0, len(linked), step):
        links = slice(start, start + step)
        linked[links] &= _alike(values[:, start : start + step + 1], is_numbered[links])
    runs = np.split(np.arange(values.shape[1]), np.flatnonzero(~linked) + 1)
    return [run.tolist() for run in runs if len(run) >= FEWEST_STEPS]


def _alike(values: np.ndarray, is_numbered: np.ndarray) -> np.ndarray:
    """Whether each column is like the one before."""
    with np.errstate(all="ignore"):
        holes = np.isnan(values)
        cells = np.where(holes, 0, values) if holes.any() else values
        means = np.full(len(values), 1.0) @ cells / (len(values) - holes.sum(axis=0))
        offsets = cells - means
        offsets[holes] = 0
        squares = np.einsum("ij,ij->j", offsets, offsets)
        correlations = np.einsum("ij,ij->j", offsets[:, 1:], offsets[:, :-1])
        correlations /= np.sqrt(squares[1:]) * np.sqrt(squares[:-1])
        spreads = np.sqrt(squares / len(values))
        ratios = np.exp(np.abs(np.diff(np.log(spreads))))
        is_level = np.abs(np.diff(means)) < 1.5 * np.maximum(spreads[1:], spreads[:-1])
    return is_level & (ratios < np.where(is_numbered, 3, 2)) & (is_numbered | (correlations > NEIGHBOURLY))
