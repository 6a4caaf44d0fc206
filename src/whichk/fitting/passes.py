"""Rows against centres: the nearest one, the distance to it, and sums by label."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from whichk.data.columns.space import Space, squared_norms
from whichk.engines.rows import Block, Rows
from whichk.engines.threads import Workers
from whichk.kernels.sums import add_rows
from whichk.kernels.tally import tally

Assign = Callable[[Any], np.ndarray]  # from rows in the clustered space to (fits, rows) labels


def nearest_centers(values: Any, fits: Sequence[np.ndarray]) -> np.ndarray:
    """(fits, rows) labels. A row with missing cells goes by the others, and gets -1 if it has none."""
    labels = np.empty((len(fits), values.shape[0]), np.int32)
    complete, others = split_complete(values)
    if complete is not None:
        labels[:, complete] = tally(values[complete], None, np.concatenate(fits), offsets_of(fits)).labels.T
    if others is not None:
        rows = values[others]
        labels[:, others] = list(_by_algebra(rows, fits))
        if isinstance(rows, np.ndarray):
            labels[:, others[np.isnan(rows).all(axis=1)]] = -1
    return labels


def label_rows(rows: Rows, space: Space, centers: np.ndarray, workers: Workers) -> Any:
    return rows.per_row(labeller(space, centers), workers)


def labeller(space: Space, centers: np.ndarray | Assign) -> Callable[[Block], np.ndarray]:
    """A function, which pickles, for the labels of a block's rows."""
    assign = centers if callable(centers) else partial(nearest_centers, fits=[centers])
    return partial(_label_block, space=space, assign=assign)


def labels_under(rows: Rows, space: Space, fits: Sequence[np.ndarray], workers: Workers) -> np.ndarray:
    """(fits, rows) labels of rows in memory."""
    return np.hstack(list(rows.map(lambda block: nearest_centers(space.apply(block.values), fits), workers)))


def squares_to(values: Any, centers: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each dense or CSR row's squared distance to the centre of its label, over the cells that it has."""
    if isinstance(values, np.ndarray):
        return squared_norms(values - centers[labels])
    rows = np.arange(len(labels)).repeat(np.diff(values.indptr))
    met = centers[labels[rows], values.indices]
    beyond = np.bincount(rows, values.data * (values.data - 2 * met), len(labels))
    return np.maximum(squared_norms(centers)[labels] + beyond, 0)


def group_sums(values: Any, labels: np.ndarray, k: int, weights: np.ndarray) -> Any:
    """The weighted sum of each label's rows: sparse if they are."""
    if isinstance(values, np.ndarray):
        sums = np.zeros((k, values.shape[1]))
        add_rows(
            np.require(values, None, ["C", "W"]),
            labels.astype(np.int32)[None],
            np.zeros(1, np.int64),
            np.require(weights, float, ["C", "W"]),
            sums,
        )
        return sums
    from scipy.sparse import csr_array

    return csr_array((weights, (labels, np.arange(len(labels)))), shape=(k, len(labels))) @ values


def group_means(values: Any, labels: np.ndarray, k: int, weights: np.ndarray | None = None) -> np.ndarray:
    """The mean of each label's rows, dense or sparse."""
    weights = np.ones(len(labels)) if weights is None else weights
    sums = group_sums(values, labels, k, weights)
    sums = sums if isinstance(sums, np.ndarray) else sums.toarray()
    return sums / np.maximum(np.bincount(labels, weights, k), 1e-300)[:, None]


def split_complete(values: Any) -> tuple[Any, Any]:
    """Indices of the rows that the kernel takes and of the others, or None for either."""
    if not isinstance(values, np.ndarray):
        return None, slice(None)
    if not values.size or not np.isnan(values.max()):
        return slice(None), None
    incomplete = np.isnan(values).any(axis=1)
    return np.flatnonzero(~incomplete), np.flatnonzero(incomplete)


def offsets_of(fits: Sequence[np.ndarray]) -> np.ndarray:
    return np.cumsum([0, *map(len, fits)])


def tie_order(centers: np.ndarray) -> np.ndarray:
    """The order in which centres win a row that lies equally near several, however they are numbered."""
    return np.argsort(centers @ np.cos(np.arange(centers.shape[1])))


def _label_block(block: Block, space: Space, assign: Assign) -> np.ndarray:
    return assign(space.apply(block.values))[0]


def _by_algebra(values: Any, fits: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
    """Labels through matrix products, for sparse rows and rows with missing cells.

    Such rows often lie equally near two centres. Neither rounding nor the centres' numbering may settle that.
    """
    present = (~np.isnan(values)).astype(np.float64) if isinstance(values, np.ndarray) else None
    if present is None:
        rows = values.astype(np.float64)
        own_lengths = squared_norms(rows)
    for centers in fits:
        order = tie_order(centers)
        if present is None:
            lengths, products = squared_norms(centers), rows @ centers.T
        else:
            origin = centers[order[len(order) // 2]]
            rows, centers = np.where(present, values - origin, 0), centers - origin
            own_lengths, lengths, products = squared_norms(rows), present @ centers.T**2, rows @ centers.T
        distances = lengths - 2 * products
        tied = distances - 1e-14 * (lengths + own_lengths[:, None]) <= distances.min(axis=1)[:, None]
        yield order[tied[:, order].argmax(axis=1)]
