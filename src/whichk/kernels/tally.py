"""One pass over a block of rows for many k at once, in float64."""

import numpy as np

from whichk.kernels.jit import kernel
from whichk.kernels.simd import LANES, fma, load, splat, store, total
from whichk.kernels.tiles import TILE, aligned, closest, measure

_PAIRS_PER_CALL = 2**31  # about 0.1 s, so that Ctrl-C is seen


@kernel()
def _tally(
    rows: np.ndarray,
    weights: np.ndarray,
    centers: np.ndarray,
    offsets: np.ndarray,
    buffers: tuple,
    labels: np.ndarray,
    pull: np.ndarray,
    mass: np.ndarray,
    wcss: np.ndarray,
) -> None:
    tile, padded, distances, which = buffers
    n, d = rows.shape
    width = centers.shape[1]
    for first in range(0, n, TILE):
        count = min(TILE, n - first)
        for i in range(count):
            for j in range(d):
                tile[0, j, i] = padded[i, j] = rows[first + i, j]
        measure(tile, np.int64(0), centers, which, len(centers), distances, np.int64(0))
        for fit in range(len(offsets) - 1):
            base = offsets[fit] * TILE
            _, _, winner0, winner1 = closest(distances, base, offsets[fit + 1] - offsets[fit])
            store(distances, base, winner0)
            store(distances, base + LANES, winner1)
            if len(labels):
                for i in range(count):
                    labels[first + i, fit] = distances[base + i]
            if not len(wcss):
                continue
            cost = splat(rows, 0)
            for i in range(count):
                c = offsets[fit] + int(distances[base + i])
                mass[np.uint64(c)] += weights[first + i]
                weight, own = splat(rows, weights[first + i]), splat(rows, 0)
                for j in range(0, width, LANES):
                    step = load(padded, i * width + j) - load(centers, c * width + j)
                    store(pull, c * width + j, fma(weight, step, load(pull, c * width + j)))
                    own = fma(weight * step, step, own)
                cost = cost + own
            wcss[fit] += total(cost)


def tally(
    rows: np.ndarray, weights: np.ndarray | None, centers: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Assign rows under each fit, whose centres are `centers[offsets[i] : offsets[i + 1]]`.

    Without weights, returns the labels (rows, fits). With them, each centre's weighted sum of differences
    to its rows, each centre's weight and each fit's WCSS. The other arrays come back empty.
    """
    rows = np.require(rows, np.float64, "CW")
    (n, d), n_fits = rows.shape, len(offsets) - 1
    width = -(-d // LANES) * LANES
    wide, pull = aligned((2, len(centers), width), np.float64)
    wide[:, :d] = centers
    tile, padded = aligned((1, d, TILE), np.float64), aligned((TILE, width), np.float64)
    buffers = tile, padded, aligned((len(centers) * TILE,), np.float64), np.arange(len(centers))
    labels = np.empty((n if weights is None else 0, n_fits), np.int32)
    mass, wcss = np.zeros(len(centers)), np.zeros(0 if weights is None else n_fits)
    weights = np.empty(0) if weights is None else np.require(weights, np.float64, "CW")
    step = max(TILE, _PAIRS_PER_CALL // wide.size)
    for first in range(0, n, step):
        part = slice(first, first + step)
        _tally(rows[part], weights[part], wide, offsets, buffers, labels[part], pull, mass, wcss)
    return labels, pull[:, :d], mass, wcss
