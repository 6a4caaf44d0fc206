"""Rows in tiles, and the distance loops over one tile.

A tile holds 32 rows column by column, so that a loop over columns is vectorised across rows for any width.
Distances are sums of squared differences: the expanded form would cancel for rows far from the origin.
"""

from math import prod

import numpy as np

from whichk.kernels.jit import kernel
from whichk.kernels.simd import LANES, fma, if_less, load, splat, store

TILE = 2 * LANES
Index = int | np.int64  # pass a constant as np.int64: Numba would compile again for each literal


def aligned(shape: tuple[int, ...], dtype: np.typing.DTypeLike) -> np.ndarray:
    """Zeros that start on a cache line: a vector that straddles two lines loads at half the speed."""
    size = prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


def tiled(rows: np.ndarray) -> np.ndarray:
    """(tiles, columns, TILE), the last tile filled up with copies of the last row."""
    full, rest = divmod(len(rows), TILE)
    tiles = aligned((full + bool(rest), rows.shape[1], TILE), rows.dtype)
    tiles[:full] = rows[: full * TILE].reshape(full, TILE, rows.shape[1]).transpose(0, 2, 1)
    if rest:
        tiles[full] = rows[-1][:, None]
        tiles[full, :, :rest] = rows[full * TILE :].T
    return tiles


@kernel(inner=True)
def measure(
    tiles: np.ndarray,
    t: Index,
    centers: np.ndarray,
    which: np.ndarray,
    count: Index,
    out: np.ndarray,
    base: Index,
) -> None:
    """Squared distances from tile `t` to the centres `which[:count]`, into `out` at base + centre * TILE."""
    width = tiles.shape[1]
    start = t * width * TILE
    zero = splat(tiles, 0)
    done = 0
    while done + 4 <= count:  # eight independent sums keep both multiply-add units busy
        a, b, c, d = (
            np.uint64(which[done]),
            np.uint64(which[done + 1]),
            np.uint64(which[done + 2]),
            np.uint64(which[done + 3]),
        )
        a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = zero
        for j in range(width):
            x0, x1 = load(tiles, start + j * TILE), load(tiles, start + j * TILE + LANES)
            at = splat(tiles, centers[a, j])
            a0, a1 = fma(x0 - at, x0 - at, a0), fma(x1 - at, x1 - at, a1)
            at = splat(tiles, centers[b, j])
            b0, b1 = fma(x0 - at, x0 - at, b0), fma(x1 - at, x1 - at, b1)
            at = splat(tiles, centers[c, j])
            c0, c1 = fma(x0 - at, x0 - at, c0), fma(x1 - at, x1 - at, c1)
            at = splat(tiles, centers[d, j])
            d0, d1 = fma(x0 - at, x0 - at, d0), fma(x1 - at, x1 - at, d1)
        store(out, base + which[done] * TILE, a0)
        store(out, base + which[done] * TILE + LANES, a1)
        store(out, base + which[done + 1] * TILE, b0)
        store(out, base + which[done + 1] * TILE + LANES, b1)
        store(out, base + which[done + 2] * TILE, c0)
        store(out, base + which[done + 2] * TILE + LANES, c1)
        store(out, base + which[done + 3] * TILE, d0)
        store(out, base + which[done + 3] * TILE + LANES, d1)
        done += 4
    for rest in range(done, count):
        a = np.uint64(which[rest])
        a0 = a1 = zero
        for j in range(width):
            x0, x1 = load(tiles, start + j * TILE), load(tiles, start + j * TILE + LANES)
            at = splat(tiles, centers[a, j])
            a0, a1 = fma(x0 - at, x0 - at, a0), fma(x1 - at, x1 - at, a1)
        store(out, base + which[rest] * TILE, a0)
        store(out, base + which[rest] * TILE + LANES, a1)


@kernel(inner=True)
def closest(distances: np.ndarray, base: int, k: int) -> tuple:
    """For each half of a tile: the least of k distances laid out as by `measure`, and which one it is."""
    best0, best1 = load(distances, base), load(distances, base + LANES)
    winner0 = winner1 = number = splat(distances, 0)
    for c in range(1, k):
        number = number + splat(distances, 1)
        next0, next1 = load(distances, base + c * TILE), load(distances, base + c * TILE + LANES)
        winner0, winner1 = if_less(next0, best0, number, winner0), if_less(next1, best1, number, winner1)
        best0, best1 = if_less(next0, best0, next0, best0), if_less(next1, best1, next1, best1)
    return best0, best1, winner0, winner1
