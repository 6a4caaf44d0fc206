"""Exact nearest neighbours, and the density peaks of their graph."""

import numpy as np

from whichk.kernels.jit import kernel
from whichk.kernels.simd import LANES, differ, if_less, load, lowest_bit, splat
from whichk.kernels.tiles import TILE, measure


@kernel()
def find_neighbours(
    tiles: np.ndarray,
    n: int,
    queries: np.ndarray,
    which: np.ndarray,
    scratch: np.ndarray,
    index: np.ndarray,
    squared: np.ndarray,
) -> None:
    """Fill `index` and `squared` (infinite on entry) with each query's nearest of the n rows, in order."""
    last = index.shape[1] - 1
    for t in range(len(tiles)):
        measure(tiles, t, queries, which, len(queries), scratch, np.int64(0))
        for q in range(len(queries)):
            worst = splat(tiles, squared[q, last])
            low, high = load(scratch, q * TILE), load(scratch, q * TILE + LANES)
            nearer = differ(if_less(low, worst, low, worst), worst)
            nearer |= differ(if_less(high, worst, high, worst), worst) << LANES
            while nearer:
                lane = lowest_bit(nearer)
                nearer &= nearer - 1
                distance, place = scratch[0, q, lane], last
                if t * TILE + lane >= n or distance >= squared[q, last]:
                    continue
                while place and squared[q, place - 1] > distance:
                    squared[q, place], index[q, place] = squared[q, place - 1], index[q, place - 1]
                    place -= 1
                squared[q, place], index[q, place] = distance, t * TILE + lane


@kernel()
def join_peaks(
    index: np.ndarray, order: np.ndarray, height: np.ndarray, depth: float, peak: np.ndarray
) -> None:
    """Set `peak` (-1 on entry) to the top of each row's hill, where only a dip of `depth` parts hills.

    `order` runs from the highest row down (ToMATo: Chazal, Guibas, Oudot & Skraba 2013).
    """
    for row in order:
        own = peak[row] = row
        for other in index[row]:
            if peak[other] < 0:
                continue
            while peak[other] != other:
                peak[other] = peak[peak[other]]
                other = peak[other]
            high, low = (other, own) if own == row or height[other] > height[own] else (own, other)
            if low == row or height[low] - height[row] < depth:
                peak[low] = own = high
    for row in order:
        while peak[peak[row]] != peak[row]:
            peak[row] = peak[peak[row]]
