"""Fewer columns for the search and the evidence, by randomised SVD (Halko, Martinsson & Tropp 2011)."""

from typing import Any

import numpy as np

from whichk.data.columns.space import Space
from whichk.engines.rows import MOST_BLOCK_CELLS, ArrayRows, Block
from whichk.engines.threads import Workers

MAX_COLUMNS = 512  # wider data is reduced
REDUCED_COLUMNS = 128
EXACT_UP_TO = 512  # rows or columns, up to which the exact axes are the quicker to find


def principal_axes(points: np.ndarray, least: float = 1e-14) -> np.ndarray:
    """As columns, widest first, the directions in which the points extend from the origin.

    Those with under `least` of the widest one's sum of squares are left out.
    """
    spreads, axes = np.linalg.eigh(points.T @ points)
    return axes[:, spreads.clip(0) >= least * spreads[-1]][:, ::-1]


def principal_scores(values: Any, n_components: int, rng: np.random.Generator) -> np.ndarray:
    """The centred rows' coordinates on their leading principal axes. Sparse rows are never made dense."""
    n, d = values.shape
    mean = np.asarray(values.mean(axis=0, dtype=np.float64)).ravel()
    if isinstance(values, np.ndarray):
        values, mean = values - mean.astype(values.dtype), np.zeros(d, values.dtype)
        if min(n, d) <= EXACT_UP_TO:
            if d <= n:
                return values @ principal_axes(values, 0)[:, :n_components]
            variances, vectors = np.linalg.eigh(values @ values.T)
            return (vectors * np.sqrt(np.maximum(variances, 0)))[:, ::-1][:, :n_components]
    else:
        used = np.unique(values.indices)  # a vocabulary can be far larger than the words that occur
        values, mean, d = values[:, used], mean[used], len(used)
        if not d:
            return np.zeros((n, 1))
    return _randomised_scores(values, mean, n_components, rng)


def _randomised_scores(
    values: Any, mean: np.ndarray, n_components: int, rng: np.random.Generator
) -> np.ndarray:
    n, d = values.shape
    axes = rng.normal(size=(d, min(n_components + 10, n, d))).astype(mean.dtype)
    for _ in range(3):
        scores = values @ axes - mean @ axes
        axes = _orthonormal(values.T @ _orthonormal(scores))  # centred scores cancel the mean's term
    scores = values @ axes - mean @ axes
    return scores @ principal_axes(scores, 0)[:, :n_components]


def dense_points(values: Any, rng: np.random.Generator) -> np.ndarray:
    """Rows as a float64 array of a workable width."""
    if values.shape[1] > MAX_COLUMNS:
        return np.ascontiguousarray(principal_scores(values, REDUCED_COLUMNS, rng), np.float64)
    return np.ascontiguousarray(values if isinstance(values, np.ndarray) else values.toarray(), np.float64)


def placed_points(values: Any, space: Space, rng: np.random.Generator, workers: Workers) -> np.ndarray:
    """`dense_points` of the rows in `space`, without a copy of them all if they are many and wide."""
    is_large = isinstance(values, np.ndarray) and values.size > MOST_BLOCK_CELLS
    if not is_large or min(values.shape) <= max(MAX_COLUMNS, EXACT_UP_TO):
        return dense_points(space.apply(values), rng)
    centred = _centred_operator(ArrayRows(values), space, workers)
    scores = _randomised_scores(centred, np.zeros(centred.shape[1], values.dtype), REDUCED_COLUMNS, rng)
    return np.ascontiguousarray(scores, np.float64)


def _centred_operator(rows: ArrayRows, space: Space, workers: Workers) -> Any:
    """The centred rows in `space`, as a matrix whose products make it a block at a time."""
    from scipy.sparse.linalg import LinearOperator

    dtype = rows.values.dtype
    total: Any = sum(rows.map(lambda block: space.apply(block.values).sum(axis=0, dtype=np.float64), workers))
    mean = total / rows.n_rows

    def centred(block: Block) -> np.ndarray:
        values = space.apply(block.values)
        return np.subtract(values, mean.astype(values.dtype), out=np.empty(values.shape, dtype))

    def times(axes: np.ndarray) -> np.ndarray:
        return rows.per_row(lambda block: centred(block) @ axes, workers)

    def transposed_times(scores: np.ndarray) -> Any:
        return sum(
            rows.map(lambda block: centred(block).T @ scores[block.start :][: len(block.values)], workers)
        )

    return LinearOperator(
        (rows.n_rows, len(mean)), times, matmat=times, rmatmat=transposed_times, dtype=dtype
    )


def _orthonormal(vectors: np.ndarray) -> np.ndarray:
    """A basis of the columns' span. Through the Gram matrix, which is many times faster than QR."""
    wide = vectors.astype(np.float64, copy=False)
    lengths, turn = np.linalg.eigh(wide.T @ wide)
    kept = lengths >= 1e-13 * lengths[-1]
    return (wide @ (turn[:, kept] / np.sqrt(np.maximum(lengths[kept], 1e-300)))).astype(vectors.dtype)
