"""One pass over all pairwise distances, serving many labelings at once.

Rows arrive sorted into cells: runs of rows that share a label in every labeling. Distances are summed
once for each cell, and each labeling then adds up cells rather than rows.
"""

import numpy as np

from whichk.kernels.jit import kernel
from whichk.kernels.simd import LANES, fma, if_less, load, splat, sqrt, store, widen
from whichk.kernels.tiles import TILE

STEP = 4  # rows that they meet at a time: 8 accumulators, which stay in registers


@kernel(inner=True)
def _sum_by_cell(
    tile: np.ndarray, rows: np.ndarray, weights: np.ndarray, cell_of: np.ndarray, sums: np.ndarray
) -> None:
    zero = splat(rows, 0)
    left, right, previous = zero, zero, -1
    for i in range(0, len(rows), STEP):
        l0 = l1 = l2 = l3 = r0 = r1 = r2 = r3 = zero
        for j in range(rows.shape[1]):
            x, y = load(tile, j * TILE), load(tile, j * TILE + LANES)
            p0, p1 = splat(rows, rows[i, j]), splat(rows, rows[i + 1, j])
            p2, p3 = splat(rows, rows[i + 2, j]), splat(rows, rows[i + 3, j])
            l0, r0 = fma(x - p0, x - p0, l0), fma(y - p0, y - p0, r0)
            l1, r1 = fma(x - p1, x - p1, l1), fma(y - p1, y - p1, r1)
            l2, r2 = fma(x - p2, x - p2, l2), fma(y - p2, y - p2, r2)
            l3, r3 = fma(x - p3, x - p3, l3), fma(y - p3, y - p3, r3)
        for row, x, y in ((i, l0, r0), (i + 1, l1, r1), (i + 2, l2, r2), (i + 3, l3, r3)):
            cell = cell_of[row]
            # A factor of 0 starts a new cell without a branch, which small cells would mispredict.
            carry, weight = splat(rows, cell == previous), splat(rows, weights[row])
            left, right = fma(left, carry, weight * sqrt(x)), fma(right, carry, weight * sqrt(y))
            store(sums, cell * TILE, left)
            store(sums, cell * TILE + LANES, right)
            previous = cell


@kernel()
def own_and_nearest(
    rows: np.ndarray,
    weights: np.ndarray,
    cell_of: np.ndarray,
    cell_labels: np.ndarray,
    sizes: np.ndarray,
    start: int,
    stop: int,
    tile: np.ndarray,
    cell_sums: np.ndarray,
    sums: np.ndarray,
    own: np.ndarray,
    nearest: np.ndarray,
) -> None:
    """For rows start..stop and each labeling, the two distances that a silhouette compares.

    `rows` (n, d), `weights` and `cell_of` are padded to whole tiles with weight 0. Rows of weight 0 at the
    end may be missing from `weights`, and their cells from `cell_sums`. `cell_labels` is (labelings, cells)
    and `sizes` (labelings, k). `tile` (d, TILE), `cell_sums` (cells, TILE) and `sums` (k, TILE; float64
    zeros) are scratch. Output, both (labelings, n): `own`, the summed distance to the row's own cluster, and
    `nearest`, the least mean distance to another.
    """
    for first in range(start, stop, TILE):
        for i in range(TILE):
            for j in range(rows.shape[1]):
                tile[j, i] = rows[first + i, j]
        _sum_by_cell(tile, rows[: len(weights)], weights, cell_of, cell_sums)
        for m in range(len(cell_labels)):
            for cell in range(len(cell_sums)):
                into = cell_labels[m, cell] * TILE
                for half in (0, LANES):
                    part = widen(load(cell_sums, cell * TILE + half))
                    store(sums, into + half, load(sums, into + half) + part)
            for i in range(TILE):
                label = cell_labels[m, cell_of[first + i]]
                own[m, first + i] = sums[label, i]
                sums[label, i] = np.inf
            for half in (0, LANES):
                least = splat(sums, np.inf)
                for label in range(sizes.shape[1]):
                    if sizes[m, label] > 0:
                        mean = load(sums, label * TILE + half) * splat(sums, 1 / sizes[m, label])
                        least = if_less(mean, least, mean, least)
                    store(sums, label * TILE + half, splat(sums, 0))
                store(nearest, m * len(rows) + first + half, least)


@kernel()
def tally_pairs(
    distances: np.ndarray, start: int, labels: np.ndarray, weights: np.ndarray
) -> tuple[float, ...]:
    """The weighted sum and the largest of the distances within clusters, and the least between them.

    `distances[i, j]` is between rows `start + i` and `start + j`. Each pair counts once.
    """
    within, widest, closest = 0.0, 0.0, np.inf
    for i in range(len(distances)):
        row_sum = 0.0
        for j in range(i + 1, distances.shape[1]):
            together = labels[start + j] == labels[start + i]
            inside = distances[i, j] * together
            row_sum += inside * weights[start + j]
            widest = max(widest, inside)
            closest = min(closest, np.inf if together else distances[i, j])
        within += row_sum * weights[start + i]
    return within, widest, closest
