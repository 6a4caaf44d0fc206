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
    """Runs of neighbouring columns, each about the size of the last, that mostly rise and fall together.

    Columns that are never negative may instead share a numbered name, such as h00 to h23.
    """
    if not FEWEST_STEPS <= values.shape[1] <= MOST_STEPS or len(values) < 10:
        return []
    step = max(2, 2**20 // len(values))
    blocks = [_links(values[:, start : start + step + 1]) for start in range(0, values.shape[1] - 1, step)]
    is_sized, is_correlated = np.concatenate(blocks, axis=1)
    runs = np.split(
        np.arange(values.shape[1]), np.flatnonzero(~(is_sized & eligible[1:] & eligible[:-1])) + 1
    )

    def is_numbered(run: np.ndarray) -> bool:
        stems = {re.sub(r"\d+", "", names[j]) for j in run}
        return len(stems) == 1 and stems != {""} and np.nanmin(values[:, run]) >= 0

    return [
        run.tolist()
        for run in runs
        if len(run) >= FEWEST_STEPS and (is_correlated[run[:-1]].mean() > 0.6 or is_numbered(run))
    ]


def _links(values: np.ndarray) -> np.ndarray:
    """Whether each column is about the size of the one before; and whether the two are correlated."""
    with np.errstate(all="ignore"):
        holes = np.isnan(values)
        cells = np.where(holes, 0, values) if holes.any() else values
        means = np.ones(len(values)) @ cells / (len(values) - (holes.sum(axis=0) if holes.any() else 0))
        offsets = cells - means
        offsets[holes] = 0
        lengths = np.sqrt(np.einsum("ij,ij->j", offsets, offsets))
        correlations = np.einsum("ij,ij->j", offsets[:, 1:], offsets[:, :-1]) / lengths[1:] / lengths[:-1]
        wider, narrower = np.maximum(lengths[1:], lengths[:-1]), np.minimum(lengths[1:], lengths[:-1])
        is_sized = (wider < 3 * narrower) & (np.abs(np.diff(means)) < 3 * wider / np.sqrt(len(values)))
    return np.array([is_sized, correlations > NEIGHBOURLY])
