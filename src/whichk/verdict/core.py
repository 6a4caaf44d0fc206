"""The rows on which evidence is weighed: a few thousand, without outliers, with every small group."""

from dataclasses import dataclass

import numpy as np

from whichk.engines.threads import Workers
from whichk.fitting.neighbours import neighbours, normalised
from whichk.fitting.reduce import principal_axes
from whichk.verdict.graph import FAR, USUAL, Graph
from whichk.verdict.view import MIN_GROUP_ROWS, View

MAX_GROUP_ROWS = 400
MAX_SET_ASIDE = 0.15
SPARSEST = 14  # a cluster may be so many times sparser than most rows, or setting rows aside would hole it


@dataclass(frozen=True, eq=False)
class Core:
    rows: np.ndarray  # positions in the sample, in random order
    points: np.ndarray  # float32, on their principal axes
    weights: np.ndarray  # above 1 in a small, isolated group, so that k-means sees it
    graph: Graph
    aside: np.ndarray  # the points that were left out as possible outliers
    columns: np.ndarray  # the rows in the table's own columns, or in some of them
    is_reduced: bool  # whether those are principal axes, as the table is sparse or very wide


def _representative(weights: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """At most `size` positions that stand for the weighted rows without weights, and for no more evidence."""
    n, order = len(weights), rng.permutation(len(weights))
    capped = np.minimum(weights, np.sort(weights)[n * 19 // 20])
    effective = round(capped.sum() ** 2 / (capped @ capped))
    if effective > 0.7 * n and weights.max() < 4 * weights.mean() and size > 0.8 * n:
        return order[:size]
    size = min(size, max(effective, min(n, 20)))
    ticks = (np.arange(size) + 0.5) / size * weights.sum()
    return order[np.unique(np.searchsorted(weights[order].cumsum(), ticks))]


def build_core(view: View, size: int, rng: np.random.Generator, workers: Workers) -> Core:
    """From a fresh draw of about `size` of the view's rows."""
    rows = _representative(view.weights, size, rng)
    grouped = rng.permutation(np.flatnonzero(view.small_groups >= 0))[:MAX_GROUP_ROWS]
    rows = rng.permutation(np.concatenate([rows[view.small_groups[rows] < 0], grouped]))
    rows = np.resize(rows, max(len(rows), 2))  # a lone row is its own neighbour
    points, groups = view.points(rows, rng), view.small_groups[rows]
    count = min(int(np.clip(len(rows) // 8, 3, USUAL)), len(rows) - 1)
    index, distances = neighbours(points, points, min(FAR, 2 * count, len(rows) - 1) + 1, workers)
    index, distances = index[:, 1:], np.maximum(distances[:, 1 : count + 1], 1e-12)
    dimension = _dimension(distances, points.shape[1])
    kept = _crowded(distances, dimension) | (groups >= 0)
    place = np.cumsum(kept) - 1
    graph = Graph(np.where(kept[index], place[index], place[:, None])[kept], distances[kept], dimension)
    groups, boost = groups[kept], np.ones(kept.sum())
    if (small := groups >= 0).any():
        largest = np.bincount(graph.hills[1]).max()
        boost[small] = np.maximum(1, largest / 4 / np.bincount(groups[small])[groups[small]])
    centred = points - points[kept].mean(axis=0, dtype=np.float64)
    turned = normalised(centred @ principal_axes(centred[kept], 0))
    columns = view.some_columns(rows[kept], rng) if view.is_wide else points[kept]
    return Core(view.rows[rows[kept]], turned[kept], boost, graph, turned[~kept], columns, view.is_reduced)


def _dimension(distances: np.ndarray, n_columns: int) -> float:
    """From how fast the distance to the j-th neighbour grows with j (Levina & Bickel 2004)."""
    growth = np.log(distances[:, -1:] / distances[:, :-1]).mean() if distances.shape[1] > 1 else 1
    return float(np.clip(1 / max(growth, 1e-9), 1, n_columns))


def _crowded(distances: np.ndarray, dimension: float) -> np.ndarray:
    """False for rows whose neighbours are far further off than most rows' are."""
    reach = distances[:, min(MIN_GROUP_ROWS - 2, distances.shape[1] - 1)]
    usual, limit = np.quantile(reach, [0.7, 1 - MAX_SET_ASIDE], method="higher")
    return reach <= max(usual * max(1.4 + 3 / dimension, SPARSEST ** (1 / dimension)), limit)
