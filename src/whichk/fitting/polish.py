"""Exact WCSS, sizes and means over all rows for many k at once, and Lloyd's iteration built on them."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from whichk.data.columns.space import Space, squared_norms
from whichk.engines.rows import Block, Rows
from whichk.engines.threads import Workers
from whichk.fitting.outliers import Fence
from whichk.fitting.passes import (
    Assign,
    group_sums,
    nearest_centers,
    offsets_of,
    split_complete,
    squares_to,
)
from whichk.kernels.tally import tally

Sums = tuple[Any, np.ndarray, np.ndarray]  # for each centre its rows' pull and weight; for each fit the WCSS


class Fit(NamedTuple):
    """Centres in the clustered space, and figures over all rows. `wcss` and `means` leave outliers out."""

    centers: np.ndarray
    wcss: float
    sizes: np.ndarray
    mass: np.ndarray  # `sizes` without the outliers
    means: np.ndarray  # of each centre's rows, or the centres again where they were only counted
    outlying_wcss: float = 0.0  # what the outliers would add

    def moved(self, centers: np.ndarray) -> "Fit":
        """The same clusters around other centres."""
        change = squared_norms(centers - self.means) - squared_norms(self.centers - self.means)
        return self._replace(centers=centers, wcss=max(self.wcss + float(self.mass @ change), 0.0))


def means_under(
    rows: Rows, space: Space, labelings: Iterable[tuple[int, np.ndarray]], workers: Workers
) -> list[np.ndarray]:
    """For each k and labels of complete rows in memory, the k means in `space`."""
    labelings = list(labelings)

    def add(block: Block) -> Sums:
        values, weights = space.apply(block.values), _weights(block)
        own = [(k, labels[block.start : block.start + len(weights)]) for k, labels in labelings]
        sums = _stacked([group_sums(values, labels, k, weights) for k, labels in own])
        return sums, np.concatenate([np.bincount(labels, weights, k) for k, labels in own]), np.zeros(0)

    sums, mass, _ = _totals(rows.map(add, workers))
    sums /= np.maximum(mass, 1e-300)[:, None]
    return np.split(sums, np.cumsum([k for k, _ in labelings])[:-1])


def polish(
    rows: Rows,
    space: Space,
    starts: Sequence[np.ndarray],
    workers: Workers,
    passes: int,
    tolerance: float,
    fence: Fence | None = None,
) -> list[Fit]:
    """Lloyd's iteration on all rows, in at most `passes` passes, of which the last only counts."""
    current = {i: space.as_centers(centers) for i, centers in enumerate(starts)}
    fits: dict[int, Fit] = {}
    for _ in range(passes):
        counted, moved = count(rows, space, list(current.values()), workers, fence, passes > 1), {}
        for i, fit in zip(current, counted, strict=True):
            if i in fits and not fit.mass.all():
                continue
            centers = space.as_centers(fit.means)
            gain = float(fit.mass @ squared_norms(centers - fit.centers))
            if gain <= 1e-11 * fit.wcss:  # only float32 rounding is left, too little to change a label
                fits[i] = fit._replace(centers=centers, wcss=fit.wcss - gain)
                continue
            fits[i] = fit
            if gain > tolerance * fit.wcss:
                moved[i] = centers
        if not (current := moved):
            break
    return [fits[i] for i in range(len(starts))]


def count(
    rows: Rows,
    space: Space,
    fits: list[np.ndarray],
    workers: Workers,
    fence: Fence | None = None,
    with_means: bool = True,
    assign: Assign | None = None,
) -> list[Fit]:
    """One pass for each set of centres. Rows go to the nearest, or where `assign` puts them."""
    add = partial(_tally_block, space=space, fits=fits, fence=fence, pulls=with_means, assign=assign)
    pull, mass, wcss, outlying, beyond, about_zero = _totals(rows.map(add, workers, _added))
    offsets, counted = offsets_of(fits), []
    for i, centers in enumerate(fits):
        own, means = slice(offsets[i], offsets[i + 1]), centers
        if with_means:
            shift = pull[own] - about_zero[own, None] * centers
            means = centers + shift / np.maximum(mass[own, None], 1e-300)
        counted.append(Fit(centers, float(wcss[i]), mass[own] + outlying[own], mass[own], means, beyond[i]))
    return counted


def _totals(tallies: Iterable[tuple[Any, ...]]) -> list[np.ndarray]:
    """The dense sums of each of the blocks' terms, of which only a few wait in memory at a time."""
    totals: list[np.ndarray] = []
    for terms in tallies:
        totals = totals or [np.zeros(term.shape) for term in terms]
        for total, term in zip(totals, terms, strict=True):
            if isinstance(term, np.ndarray):
                total += term
            else:
                term = term.tocoo()
                total[term.coords] += term.data
    return totals


def _added(tallies: list[tuple[Any, ...]]) -> tuple[Any, ...]:
    return tuple(sum(terms[1:], terms[0]) for terms in zip(*tallies, strict=True))


def _tally_block(
    block: Block,
    space: Space,
    fits: list[np.ndarray],
    fence: Fence | None,
    pulls: bool,
    assign: Assign | None,
) -> tuple[Any, ...]:
    """The block's `Sums`; the outliers' weights and WCSS; and each centre's weight of rows summed about 0."""
    values, weights = space.apply(block.values), _weights(block)
    outlying, beyond = np.zeros(sum(map(len, fits))), np.zeros(len(fits))
    if fence and (is_outlier := fence.excludes(values)).any():
        _, outlying, beyond = _tally(values[is_outlier], weights[is_outlier], fits, False)
        values, weights = values[~is_outlier], weights[~is_outlier]
    if assign:
        pull, mass, wcss = _tally_labelled(values, weights, fits, assign(values))
    else:
        pull, mass, wcss = _tally(values, weights, fits, pulls)
    return pull, mass, wcss, outlying, beyond, mass * (not isinstance(values, np.ndarray))


def _tally(values: Any, weights: np.ndarray, fits: list[np.ndarray], pulls: bool) -> Sums:
    complete, others = split_complete(values)
    parts: list[Sums] = []
    if complete is not None:
        centers = np.concatenate(fits)
        parts.append(tally(values[complete], weights[complete], centers, offsets_of(fits), pulls=pulls)[2:])
    if others is not None:
        values = values[others]
        parts.append(_tally_labelled(values, weights[others], fits, nearest_centers(values, fits)))
    return _added(parts)


def _tally_labelled(values: Any, weights: np.ndarray, fits: list[np.ndarray], labelings: np.ndarray) -> Sums:
    """A dense row pulls by its difference to the centre, so that an offset costs no digits."""
    pulls, mass, wcss = [], [], []
    for centers, labels in zip(fits, labelings, strict=True):
        counted, labels, terms = weights * (labels >= 0), np.maximum(labels, 0), values
        if isinstance(values, np.ndarray):
            terms = np.nan_to_num(values - centers[labels], copy=False)
        pulls.append(group_sums(terms, labels, len(centers), counted))
        mass.append(np.bincount(labels, counted, len(centers)))
        wcss.append(
            counted @ (squares_to(values, centers, labels) if terms is values else squared_norms(terms))
        )
    return _stacked(pulls), np.concatenate(mass), np.array(wcss)


def _stacked(sums: list[Any]) -> Any:
    if isinstance(sums[0], np.ndarray):
        return np.concatenate(sums)
    from scipy.sparse import vstack

    return vstack(sums, format="coo")


def _weights(block: Block) -> np.ndarray:
    return np.ones(block.values.shape[0]) if block.weights is None else block.weights
