"""Columns that share a scale, such as survey items or the hours of a day. They are scaled alike."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from whichk.data.columns.discrete import Levels

FEWEST_ITEMS, FEWEST_STEPS = 3, 7
MOST_STEPS, GLANCE_ROWS = 2000, 200
THIN = 0.05  # the share of answers at an end past which others could have gone
NEIGHBOURLY = 0.6  # the correlation of one step in a series with the next


def rating_scales(ratings: Mapping[int, Levels]) -> list[list[int]]:
    """Ratings with the same ends. An item that thins out before an end, as nobody gave that mark, belongs."""
    ends = {j: (levels.values[0], levels.values[-1]) for j, levels in ratings.items()}

    def fits(j: int, low: float, high: float) -> bool:
        shortfalls, counts = np.array([ends[j][0] - low, high - ends[j][1]]), ratings[j].counts
        return bool((shortfalls >= 0).all() and not shortfalls[counts[[0, -1]] > THIN * counts.sum()].any())

    scales, rest = [], list(ratings)
    for low, high in sorted(set(ends.values()), key=lambda pair: (pair[0] - pair[1], pair)):
        own = [j for j in rest if fits(j, low, high)]
        if len(own) >= FEWEST_ITEMS and 3 * sum(ends[j] == (low, high) for j in own) >= len(own):
            scales.append(own)
            rest = sorted(set(rest).difference(own))
    return scales


def series(values: np.ndarray, names: Sequence[str], eligible: np.ndarray) -> list[list[int]]:
    """Runs of neighbouring columns, each about the size of the last, that mostly rise and fall together.

    Columns that are never negative may instead share a numbered name, such as h00 to h23.
    """
    if not FEWEST_STEPS <= values.shape[1] <= MOST_STEPS or len(values) < 10:
        return []
    stems = np.array([re.sub(r"\d+", "", name) for name in names])
    if not ((stems[1:] == stems[:-1]) & (stems[1:] != "")).any():  # a few rows clear most tables
        hints = _links(values[:: len(values) // GLANCE_ROWS + 1])[1] > NEIGHBOURLY / 2
        if np.convolve(hints, np.ones(FEWEST_STEPS - 1)).max() < FEWEST_STEPS // 2:
            return []
    step = max(2, 2**20 // len(values))
    blocks = [_links(values[:, start : start + step + 1]) for start in range(0, values.shape[1] - 1, step)]
    is_sized, correlations = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    runs = np.split(
        np.arange(values.shape[1]), np.flatnonzero(~(is_sized & eligible[1:] & eligible[:-1])) + 1
    )

    def is_numbered(run: np.ndarray) -> bool:
        return (stems[run] == stems[run[0]]).all() and stems[run[0]] != "" and np.nanmin(values[:, run]) >= 0

    return [
        run.tolist()
        for run in runs
        if len(run) >= FEWEST_STEPS
        and ((correlations[run[:-1]] > NEIGHBOURLY).mean() > 0.6 or is_numbered(run))
    ]


def _links(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each column is about the size of the one before; and their correlation."""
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
    return is_sized, correlations
