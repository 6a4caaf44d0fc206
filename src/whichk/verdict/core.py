"""The rows on which evidence is weighed: a few thousand, smoothed, without strays, with every small group."""

from dataclasses import dataclass

import numpy as np

from whichk.data.columns.space import unit_length
from whichk.engines.threads import Workers
from whichk.fitting.neighbours import components, neighbours, normalised
from whichk.fitting.reduce import principal_scores
from whichk.kernels.neighbours import join_peaks
from whichk.verdict.smoothing import fingerprints

MIN_COLUMNS, MAX_COLUMNS = 12, 64
NEIGHBOURS = 12
HILL_DEPTHS = (0.5, 1.0, 2.0)  # in log density
MIN_GROUP_ROWS = 6
MAX_GROUP_ROWS = 400
MAX_SET_ASIDE = 0.15


@dataclass(frozen=True, eq=False)
class Core:
    rows: np.ndarray  # positions in the sample
    points: np.ndarray  # float32, on their principal axes
    weights: np.ndarray  # above 1 in a small, isolated group, so that k-means sees it
    neighbours: np.ndarray  # (rows, count) positions in `points`
    hills: np.ndarray  # (depths, rows): each row's density peak, numbered from 0
    dimension: float  # of the data close up
    set_aside: float  # the share of rows left out as possible strays


def _representative(weights: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """At most `size` positions that stand for the weighted rows without weights, and for no more evidence."""
    n, order = len(weights), rng.permutation(len(weights))
    capped = np.minimum(weights, np.sort(weights)[n * 19 // 20])
    effective = round(capped.sum() ** 2 / (capped @ capped))
    if n <= size and effective > 0.7 * n and weights.max() < 4 * weights.mean():
        return order
    size = min(size, max(effective, min(n, 20)))
    ticks = (np.arange(size) + 0.5) / size * weights.sum()
    return order[np.searchsorted(weights[order].cumsum(), ticks)]


def build_core(
    points: np.ndarray,
    weights: np.ndarray,
    size: int,
    cosine: bool,
    rng: np.random.Generator,
    workers: Workers,
) -> Core:
    """From the sample's smoothed `points` in one space."""
    # Copies of a measurement add weight, but would otherwise pass for a tight group.
    _, distinct, copies = np.unique(fingerprints(points, rng), return_index=True, return_inverse=True)
    rows, points = _representative(np.bincount(copies, weights), size, rng), normalised(points[distinct])
    groups = _small_groups(points, rng, workers)
    grouped = rng.permutation(np.flatnonzero(groups >= 0))[:MAX_GROUP_ROWS]
    rows = rng.permutation(np.concatenate([rows[groups[rows] < 0], grouped]))
    rows = np.resize(rows, max(len(rows), 2))  # a lone row is its own neighbour
    points, groups = points[rows], groups[rows]
    if points.shape[1] > min(MAX_COLUMNS, max(len(rows) - 1, MIN_COLUMNS)):
        # On more axes than this, few rows would keep only their noise.
        points = principal_scores(points, int(np.clip(len(rows) // 6, MIN_COLUMNS, MAX_COLUMNS)), rng)
        # Short texts differ more in their distance from the mean than in their topic's direction.
        points = normalised(unit_length(points) if cosine else points)
    count = min(int(np.clip(len(rows) // 8, 3, NEIGHBOURS)), len(rows) - 1)
    index, distances = neighbours(points, points, count + 1, workers)
    index, distances = index[:, 1:], np.maximum(distances[:, 1:], 1e-12)
    dimension = _dimension(distances, points.shape[1])
    kept = _crowded(distances, dimension) | (groups >= 0)
    place = np.cumsum(kept) - 1
    index = np.where(kept[index], place[index], place[:, None])[kept]
    hills = _hills(index, distances[kept], dimension)
    groups, boost = groups[kept], np.ones(kept.sum())
    if (small := groups >= 0).any():
        boost[small] = np.maximum(
            1, np.bincount(hills[1]).max() / 4 / np.bincount(groups[small])[groups[small]]
        )
    turned = normalised(principal_scores(points[kept], MAX_COLUMNS, rng))
    return Core(distinct[rows[kept]], turned, boost, index, hills, dimension, 1 - kept.mean())


def _dimension(distances: np.ndarray, n_columns: int) -> float:
    """From how fast the distance to the j-th neighbour grows with j (Levina & Bickel 2004)."""
    growth = np.log(distances[:, -1:] / distances[:, :-1]).mean() if distances.shape[1] > 1 else 1
    return float(np.clip(1 / max(growth, 1e-9), 1, n_columns))


def _crowded(distances: np.ndarray, dimension: float) -> np.ndarray:
    """False for rows whose neighbours are far further off than most rows' are."""
    reach = distances[:, min(MIN_GROUP_ROWS - 2, distances.shape[1] - 1)]
    usual, limit = np.quantile(reach, [0.7, 1 - MAX_SET_ASIDE], method="higher")
    return reach <= max(usual * (1.4 + 3 / dimension), limit)


def _hills(index: np.ndarray, distances: np.ndarray, dimension: float) -> np.ndarray:
    height = -dimension * np.log(distances[:, distances.shape[1] // 2 :].mean(axis=1))
    height = (height + height[index].sum(axis=1)) / (1 + index.shape[1])
    order, peaks = np.argsort(-height, kind="stable"), np.full((len(HILL_DEPTHS), len(index)), -1)
    for depth, peak in zip(HILL_DEPTHS, peaks, strict=True):
        join_peaks(index, order, height, depth, peak)
    return np.array([np.unique(peak, return_inverse=True)[1] for peak in peaks])


def _small_groups(points: np.ndarray, rng: np.random.Generator, workers: Workers) -> np.ndarray:
    """A number for each tight, isolated group of under a few percent of the rows; -1 for other rows."""
    n, groups = len(points), np.full(len(points), -1)
    if (n_remote := min(n // 12, 800)) < MIN_GROUP_ROWS:
        return groups
    landmarks = points[rng.permutation(n)[:200]]
    remoteness = neighbours(points, landmarks, len(landmarks) // 25, workers)[1][:, -1]
    remote = np.argpartition(remoteness, -n_remote)[-n_remote:]
    order = rng.permutation(n)  # sorted rows are the neighbour search's worst case
    index, distances = neighbours(points[remote], points[order], MIN_GROUP_ROWS, workers)
    index, closed = order[index], np.zeros(n, bool)
    closed[remote] = True
    while (closed[remote] != (still := closed[remote] & closed[index].all(axis=1))).any():
        closed[remote] = still
    if not still.any():
        return groups
    members, index, inside = remote[still], index[still], distances[still, -1]
    found = components(n, members.repeat(MIN_GROUP_ROWS), index.ravel())[members]
    outside = neighbours(points[members], points[order[~closed[order]]], 1, workers)[1][:, 0]
    for group in np.unique(found):
        own = found == group
        if np.median(outside[own]) > (1 + 3 / np.sqrt(points.shape[1])) * np.median(inside[own]):
            groups[members[own]] = group
    return groups
