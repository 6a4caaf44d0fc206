"""The two distances that a silhouette compares, for many labelings, in bounded memory.

Each function returns `own`, a row's summed distance to its own cluster, and `nearest`, its least mean
distance to another. Both are (labelings, rows).
"""

from typing import Any

import numpy as np

from whichk.data.columns.space import unit_rows
from whichk.engines.threads import Workers
from whichk.kernels.pairs import TILE, own_and_nearest
from whichk.kernels.tiles import aligned

CELL_ROWS = 128  # keeps float32 sums short; cells are added up in float64
TASK_OPERATIONS = 4e7  # a few milliseconds
BLOCK_CELLS = 2**21
ROUNDING = 1e-13  # of a cosine distance


def euclidean(
    points: np.ndarray, labelings: np.ndarray, weights: np.ndarray, sizes: np.ndarray, workers: Workers
) -> tuple[np.ndarray, np.ndarray]:
    """Differences are taken before squaring, so an offset costs no precision. The unit is arbitrary."""
    n, d = points.shape
    order, cell_of, cell_labels = _cells(labelings, weights == 0)
    padded = -(-n // TILE) * TILE
    rows = np.zeros((padded, d), np.float32 if points.dtype == np.float32 else np.float64)
    rows[:n] = points[order]
    # A power of two is exact, and keeps the squares in range.
    np.ldexp(rows, -np.frexp(max(rows.max(), -rows.min()))[1], out=rows)
    unit = weights.max()
    row_weights = np.zeros(padded, rows.dtype)
    row_weights[:n] = weights[order] / unit
    cell_of = np.concatenate([cell_of, np.full(padded - n, cell_of[-1])])
    n_met = -(-np.count_nonzero(weights) // TILE) * TILE  # no row needs its distance to one of weight 0
    n_cells = cell_of[n_met - 1] + 1
    data = rows, row_weights[:n_met], cell_of, cell_labels, sizes / unit
    own, nearest = np.empty((2, len(labelings), padded))
    step = TILE * max(1, int(TASK_OPERATIONS / TILE / (n_met * (d + 8) + 4 * len(labelings) * n_cells)))

    def task(start: int) -> None:
        tile, cell_sums = (aligned((length, TILE), rows.dtype) for length in (d, n_cells))
        scratch = tile, cell_sums, aligned((sizes.shape[1], TILE), np.float64)
        own_and_nearest(*data, start, min(start + step, n), *scratch, own, nearest)

    if n <= step:
        task(0)
    else:
        workers.map(task, range(0, n, step))
    back = np.empty_like(order)
    back[order] = np.arange(n)
    return own.take(back, axis=1) * unit, nearest.take(back, axis=1)


def _cells(labelings: np.ndarray, goes_last: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """An order in which rows with the same labels are adjacent, each row's cell, and each cell's labels."""
    # Rows whose keys collide by chance only make more cells, since the labels themselves set the edges.
    keys = np.einsum("m,mn->n", np.sin(np.arange(1, len(labelings) + 1)), labelings)
    order = np.lexsort((keys, goes_last)) if goes_last.any() else keys.argsort(kind="stable")
    labels = labelings.take(order, axis=1)
    opens = np.empty(len(order), bool)
    opens[1:] = (labels[:, 1:] != labels[:, :-1]).any(axis=0)
    opens[::CELL_ROWS] = True
    return order, opens.cumsum() - 1, labels.compress(opens, axis=1)


def cosine(
    points: Any, labelings: np.ndarray, weights: np.ndarray, sizes: np.ndarray, workers: Workers
) -> tuple[np.ndarray, np.ndarray]:
    """No pairs are needed: the mean cosine distance to a cluster is 1 - x . (its mean unit row)."""
    points = unit_rows(points.astype(np.float64, copy=False))

    def task(labels: np.ndarray) -> np.ndarray:
        members = _membership(labels, weights)
        counts, totals = members.sum(axis=1), (members @ points).T
        step = max(1, BLOCK_CELLS // len(counts))
        parts = []
        for start in range(0, len(labels), step):
            sums = counts - points[start : start + step] @ totals
            sums[sums < ROUNDING * counts] = 0
            parts.append(_reduce(sums, labels[start : start + step], counts))
        return np.hstack(parts)

    own, nearest = np.stack(workers.map(task, labelings), axis=1)
    # A row of zeros is at distance 1 from every row but itself.
    return own - np.minimum(weights, 1) * (abs(points).sum(axis=1) == 0), nearest


def by_metric(
    points: Any, labels: np.ndarray, weights: np.ndarray, metric: Any
) -> tuple[np.ndarray, np.ndarray]:
    """One labeling, with scikit-learn's distances: for sparse rows and for other metrics."""
    from sklearn.metrics import pairwise_distances_chunked

    members = _membership(labels, weights)
    counts = members.sum(axis=1)

    def reduce(distances: np.ndarray, start: int) -> np.ndarray:
        return _reduce(distances @ members.T, labels[start : start + len(distances)], counts).T

    blocks = pairwise_distances_chunked(points, reduce_func=reduce, metric=metric, working_memory=64)
    own, nearest = np.vstack(list(blocks)).T
    return own[None], nearest[None]


def _membership(labels: np.ndarray, weights: np.ndarray) -> Any:
    """A sparse (clusters, rows) matrix of weights, whose product with the rows sums each cluster."""
    from scipy import sparse

    return sparse.csc_array((weights, labels, np.arange(len(labels) + 1)))


def _reduce(sums: np.ndarray, labels: np.ndarray, counts: np.ndarray) -> np.ndarray:
    home = np.arange(len(labels)), labels
    means = np.divide(sums, counts, out=np.full(sums.shape, np.inf), where=counts > 0)
    means[home] = np.inf
    return np.stack([sums[home], means.min(axis=1)])
