"""One pass over a block of rows for many k at once, in float64."""

from typing import NamedTuple

import numpy as np

from whichk.kernels.jit import kernel
from whichk.kernels.simd import LANES, fma, load, splat, store, total
from whichk.kernels.tiles import TILE, aligned, closest, measure

_PAIRS_PER_CALL = 2**31  # about 0.1 s, so that Ctrl-C is seen


class Tally(NamedTuple):
    labels: np.ndarray  # (rows, fits), without weights
    squares: np.ndarray  # each row's squared distance under the last fit, without weights
    pull: np.ndarray  # each centre's weighted sum of differences to its rows
    mass: np.ndarray  # each centre's weight
    wcss: np.ndarray  # of each fit


@kernel()
def _tally(
    cells: tuple,
    span: tuple,
    weights: np.ndarray,
    centers: np.ndarray,
    offsets: np.ndarray,
    buffers: tuple,
    out: tuple,
) -> None:
    flat, row_step, column_step, factors = cells
    tile, padded, distances, which, lanes, winners = buffers
    labels, squares, pull, wcss, pulls = out
    d, width, n_fits = len(factors), centers.shape[1], len(offsets) - 1
    for first in range(span[0], span[1], TILE):
        count = min(TILE, span[1] - first)
        for j in range(d):
            for i in range(count):
                tile[0, j, i] = flat[np.uint64((first + i) * row_step + j * column_step)] * factors[j]
        measure(tile, np.int64(0), centers, which, len(centers), distances, np.int64(0))
        if len(weights):
            for i in range(TILE):
                lanes[i] = weights[np.uint64(first + i)] if i < count else 0
        for fit in range(n_fits):
            k = offsets[fit + 1] - offsets[fit]
            best0, best1, winner0, winner1 = closest(distances, offsets[fit] * TILE, k)
            store(winners, fit * TILE, winner0)
            store(winners, fit * TILE + LANES, winner1)
            if len(weights):
                wcss[fit] += total(fma(best0, load(lanes, 0), best1 * load(lanes, LANES)))
            else:
                store(lanes, 0, best0)
                store(lanes, LANES, best1)
        if not len(weights):
            for i in range(count):
                squares[np.uint64(first + i)] = lanes[i]
                for fit in range(n_fits):
                    labels[np.uint64(first + i), fit] = winners[fit, i]
            continue
        if not pulls:
            for i in range(count):
                for fit in range(n_fits):
                    pull[np.uint64(offsets[fit] + int(winners[fit, i])), d] += lanes[i]
            continue
        for i in range(count):
            for j in range(d):
                padded[i, j] = tile[0, j, i]
        # Fits go inside rows: two rows in turn may share a centre, and each would wait for the other's sum.
        for j in range(0, width, LANES):
            for i in range(count):
                row, weight = load(padded, i * width + j), splat(flat, lanes[i])
                for fit in range(n_fits):
                    at = (offsets[fit] + int(winners[fit, i])) * width + j
                    store(pull, at, fma(weight, row - load(centers, at), load(pull, at)))


def tally(
    rows: np.ndarray,
    weights: np.ndarray | None,
    centers: np.ndarray,
    offsets: np.ndarray,
    factors: np.ndarray | None = None,
    pulls: bool = True,
) -> Tally:
    """Assign `rows * factors` under each fit, whose centres are `centers[offsets[i] : offsets[i + 1]]`.

    Without weights, only the labels and distances are filled in. With them, only the sums, and
    `pull` only if `pulls`.
    """
    (n, d), n_fits = rows.shape, len(offsets) - 1
    # Flat cells and their steps let one compiled kernel take either memory order without a copy.
    by_column = rows.strides[0] < rows.strides[1]
    flat = np.require(rows.T if by_column else rows, np.float64, ["C", "W", "E"]).ravel()
    steps = (1, n) if by_column else (d, 1)
    cells = flat, *steps, np.ones(d) if factors is None else factors
    width = (d // LANES + 1) * LANES
    wide, pull = (aligned((len(centers), width), np.float64) for _ in range(2))
    tile, padded = aligned((1, d, TILE), np.float64), aligned((TILE, width), np.float64)
    wide[:, :d], padded[:, d] = centers, 1  # the sum of a column of ones is the centre's weight
    scratch = aligned((1 + n_fits + len(centers), TILE), np.float64)
    lanes, winners, distances = scratch[0], scratch[1 : 1 + n_fits], scratch[1 + n_fits :].ravel()
    buffers = tile, padded, distances, np.arange(len(centers)), lanes, winners
    n_labelled = n if weights is None else 0
    out = np.empty((n_labelled, n_fits), np.int32), np.empty(n_labelled), pull, np.zeros(n_fits), pulls
    weights = np.empty(0) if weights is None else np.require(weights, np.float64, ["C", "W"])
    step = max(TILE, _PAIRS_PER_CALL // wide.size)
    for first in range(0, n, step):
        _tally(cells, (first, min(first + step, n)), weights, wide, offsets, buffers, out)
    return Tally(*out[:2], pull[:, :d], pull[:, d], out[3])
