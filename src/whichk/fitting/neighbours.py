"""Nearest neighbours and connected groups among a few thousand points."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from whichk.engines.threads import Workers
from whichk.kernels.neighbours import find_neighbours
from whichk.kernels.tiles import TILE, aligned, tiled

QUERIES_PER_TASK = 256


def neighbours(
    queries: np.ndarray, points: np.ndarray, count: int, workers: Workers
) -> tuple[np.ndarray, np.ndarray]:
    """Positions of each query's `count` nearest points, and the distances. Give centred float32."""
    tiles, queries = tiled(points), np.ascontiguousarray(queries)
    index = np.zeros((len(queries), count), np.int64)
    squared = np.full(index.shape, np.inf, np.float32)

    def run(first: int) -> None:
        part = slice(first, first + QUERIES_PER_TASK)
        which, scratch = np.arange(QUERIES_PER_TASK), aligned((1, QUERIES_PER_TASK, TILE), np.float32)
        find_neighbours(tiles, len(points), queries[part], which, scratch, index[part], squared[part])

    workers.map(run, range(0, len(queries), QUERIES_PER_TASK))
    return index, np.sqrt(squared, dtype=np.float64)


def components(n: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each of n nodes, the number of the group that the edges (first, second) connect it with."""
    edges = coo_array((np.ones(len(first), bool), (first, second)), shape=(n, n))
    return connected_components(edges, directed=False)[1]


def normalised(points: np.ndarray) -> np.ndarray:
    """Centred and brought to a typical size of 1 in float64, then cast to float32."""
    some = points[:: len(points) // 255 + 1]
    origin = np.sort(some, axis=0)[len(some) // 2]
    sizes = np.sort(np.abs(some - origin).max(axis=1))
    unit = sizes[len(sizes) * 3 // 4] or np.abs(points - origin).max() or 1
    return ((points - origin) / unit).clip(-1e12, 1e12).astype(np.float32)
