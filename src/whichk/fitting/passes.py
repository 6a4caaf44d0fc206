"""Passes over all rows: labels, and exact WCSS, sizes and means for many k at once."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from whichk.data.columns.space import Space, squared_norms, unit_length
from whichk.engines.rows import Block, Rows
from whichk.engines.threads import Workers
from whichk.kernels.sums import add_rows
from whichk.kernels.tally import tally


class Fit(NamedTuple):
    """Centres in the clustered space. Each row belongs to the nearest; `wcss` and `sizes` count them all."""

    centers: np.ndarray
    wcss: float
    sizes: np.ndarray


def nearest_centers(values: Any, fits: Sequence[np.ndarray]) -> np.ndarray:
    """(fits, rows) labels. A row with missing cells goes by the others, and gets -1 if it has none."""
    labels = np.empty((len(fits), values.shape[0]), np.int32)
    complete, others = _split(values)
    if complete is not None:
        labels[:, complete] = tally(values[complete], None, np.concatenate(fits), _offsets(fits)).labels.T
    if others is not None:
        rows = values[others]
        labels[:, others] = [winners for winners, _ in _by_algebra(rows, fits)]
        if isinstance(rows, np.ndarray):
            labels[:, others[np.isnan(rows).all(axis=1)]] = -1
    return labels


def label_rows(rows: Rows, space: Space, centers: np.ndarray, workers: Workers) -> Any:
    return rows.per_row(labeller(space, centers), workers)


def labeller(space: Space, centers: np.ndarray) -> Callable[[Block], np.ndarray]:
    return partial(_label_block, space=space, centers=centers)


def group_means(values: Any, labels: np.ndarray, k: int, weights: np.ndarray | None = None) -> np.ndarray:
    """The mean of each label's rows, dense or sparse."""
    weights = np.ones(len(labels)) if weights is None else weights
    sums = _group_sums(values, labels, k, weights)
    sums = sums if isinstance(sums, np.ndarray) else sums.toarray()
    return sums / np.maximum(np.bincount(labels, weights, k), 1e-300)[:, None]


def polish(
    rows: Rows, space: Space, starts: Sequence[np.ndarray], workers: Workers, passes: int, tolerance: float
) -> list[Fit]:
    """Lloyd's iteration on all rows, in at most `passes` passes, of which the last only counts."""
    current = {i: unit_length(centers) if space.cosine else centers for i, centers in enumerate(starts)}
    fits: dict[int, Fit] = {}
    for _ in range(passes):
        moved = {}
        for (i, centers), (shift, sizes, wcss) in zip(
            current.items(), _measure(rows, space, list(current.values()), workers, passes > 1), strict=True
        ):
            if i in fits and not sizes.all():
                continue
            means = unit_length(centers + shift) if space.cosine else centers + shift
            gain = float(sizes @ squared_norms(means - centers))
            if gain <= 1e-11 * wcss:  # only float32 rounding is left, too little to change a label
                fits[i] = Fit(means, wcss - gain, sizes)
                continue
            fits[i] = Fit(centers, wcss, sizes)
            if gain > tolerance * wcss:
                moved[i] = means
        if not (current := moved):
            break
    return [fits[i] for i in range(len(starts))]


def _measure(
    rows: Rows, space: Space, fits: list[np.ndarray], workers: Workers, moves: bool
) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
    """For each fit: the step to its clusters' means (0 unless it `moves`), its sizes and its WCSS."""
    offsets = _offsets(fits)
    pull, sizes, wcss = np.zeros((offsets[-1], fits[0].shape[1])), np.zeros(offsets[-1]), np.zeros(len(fits))
    is_sparse = False
    count = partial(_tally_block, space=space, fits=fits, moves=moves)
    for block_pull, block_sizes, block_wcss in rows.map(count, workers, _added):
        if is_sparse := not isinstance(block_pull, np.ndarray):
            block_pull = block_pull.tocoo()
            pull[block_pull.coords] += block_pull.data
        else:
            pull += block_pull
        sizes += block_sizes
        wcss += block_wcss
    for i, centers in enumerate(fits):
        own = slice(offsets[i], offsets[i + 1])
        shift = pull[own] - is_sparse * sizes[own, None] * centers
        yield moves * shift / np.maximum(sizes[own, None], 1e-300), sizes[own], float(wcss[i])


def _added(tallies: list[tuple[Any, ...]]) -> tuple[Any, ...]:
    return tuple(sum(terms[1:], terms[0]) for terms in zip(*tallies, strict=True))


def _label_block(block: Block, space: Space, centers: np.ndarray) -> np.ndarray:
    return nearest_centers(space.apply(block.values), [centers])[0]


def _tally_block(
    block: Block, space: Space, fits: list[np.ndarray], moves: bool
) -> tuple[Any, np.ndarray, np.ndarray]:
    """Each centre's sum of differences to its rows (for sparse rows their plain sum), sizes and WCSS."""
    values = space.apply(block.values)
    weights = np.ones(values.shape[0]) if block.weights is None else block.weights
    complete, others = _split(values)
    if complete is None:
        from scipy.sparse import vstack

        parts = list(_tally_by_algebra(values, weights, fits))
        sums, sizes, wcss = zip(*parts, strict=True)
        return vstack(sums, format="coo"), np.concatenate(sizes), np.array(wcss)
    offsets = _offsets(fits)
    _, _, pull, sizes, wcss = tally(
        values[complete], weights[complete], np.concatenate(fits), offsets, pulls=moves
    )
    if others is not None:
        counted = weights[others] * ~np.isnan(values[others]).all(axis=1)
        for i, part in enumerate(_tally_by_algebra(values[others], counted, fits)):
            pull[offsets[i] : offsets[i + 1]] += part[0]
            sizes[offsets[i] : offsets[i + 1]] += part[1]
            wcss[i] += part[2]
    return pull, sizes, wcss


def _tally_by_algebra(
    values: Any, weights: np.ndarray, fits: Sequence[np.ndarray]
) -> Iterator[tuple[Any, np.ndarray, float]]:
    for centers, (labels, distances) in zip(fits, _by_algebra(values, fits), strict=True):
        terms = values
        if isinstance(values, np.ndarray):
            terms = np.nan_to_num(values - centers[labels])
            distances = squared_norms(terms)
        k = len(centers)
        yield _group_sums(terms, labels, k, weights), np.bincount(labels, weights, k), weights @ distances


def _by_algebra(values: Any, fits: Sequence[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Labels and squared distances through matrix products, for sparse rows and rows with missing cells.

    Such rows often lie equally near two centres. Neither rounding nor the centres' numbering may settle that.
    """
    present = (~np.isnan(values)).astype(np.float64) if isinstance(values, np.ndarray) else None
    if present is None:
        rows = values.astype(np.float64)
        own_lengths = squared_norms(rows)
    for centers in fits:
        order = np.argsort(centers @ np.cos(np.arange(centers.shape[1])))
        if present is None:
            lengths, products = squared_norms(centers), rows @ centers.T
        else:
            origin = centers[order[len(order) // 2]]
            rows, centers = np.where(present, values - origin, 0), centers - origin
            own_lengths, lengths, products = squared_norms(rows), present @ centers.T**2, rows @ centers.T
        distances = lengths - 2 * products
        least = distances.min(axis=1)
        tied = distances - 1e-14 * (lengths + own_lengths[:, None]) <= least[:, None]
        yield order[tied[:, order].argmax(axis=1)], np.maximum(least + own_lengths, 0)


def _split(values: Any) -> tuple[Any, Any]:
    """Indices of the rows that the kernel takes and of the others, or None for either."""
    if not isinstance(values, np.ndarray):
        return None, slice(None)
    if not values.size or not np.isnan(values.max()):
        return slice(None), None
    incomplete = np.isnan(values).any(axis=1)
    return np.flatnonzero(~incomplete), np.flatnonzero(incomplete)


def _group_sums(values: Any, labels: np.ndarray, k: int, weights: np.ndarray) -> Any:
    if isinstance(values, np.ndarray):
        sums = np.zeros((k, values.shape[1]))
        add_rows(
            np.require(values, None, ["C", "W"]),
            labels.astype(np.intp),
            np.require(weights, float, ["C", "W"]),
            sums,
        )
        return sums
    from scipy.sparse import csr_array

    return csr_array((weights, (labels, np.arange(len(labels)))), shape=(k, len(labels))) @ values


def _offsets(fits: Sequence[np.ndarray]) -> np.ndarray:
    return np.cumsum([0, *map(len, fits)])
