"""Fits at several k that cover all rows, and how starts found on a sample become such fits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from whichk.data.columns.space import Space, squared_norms
from whichk.engines.rows import Block, Rows
from whichk.engines.threads import Workers
from whichk.fitting.outliers import Fence, flagger
from whichk.fitting.passes import labeller, nearest_centers, squares_to
from whichk.fitting.polish import Fit, polish
from whichk.fitting.sample import Sample

PASS_BUDGET = 2**32  # multiply-adds to spend on polishing, beyond the two passes that always run
MAX_PASSES = 30
POLISH_TOLERANCE = 5e-5  # the gain, as a share of the WCSS, that is not worth another pass
RESERVE_PASSES = 8
RESERVE_PER_CENTER = 5000  # with so many rows, a centre's error adds about 0.03 % to its WCSS
CONVERGED_ROWS, SMALL_CELLS = 4096, 2**19  # up to both, iterating until no row moves costs next to nothing


class Explained:
    """What follows from a total and a curve of sums of squares."""

    tss: Any
    wcss: Any

    @property
    def bss(self) -> np.ndarray:
        return self.tss - self.wcss

    @property
    def variance_explained(self) -> np.ndarray:
        return self.bss / (self.tss or 1)


@dataclass(frozen=True, eq=False, repr=False)
class Fits(Explained):
    """k-means at each k of `ks`. Clusters are numbered from the largest, and rows go to the nearest centre.

    Attributes
    ----------
    ks, wcss : ndarray
        The k that were fitted, sorted, and the within-cluster sum of squares over all rows at each.
    tss, bss, variance_explained
        The total sum of squares; and at each k, `tss - wcss` and its share of `tss`.
    """

    by_k: Mapping[int, Fit]
    tss: float
    rows: Rows
    space: Space
    workers: Workers
    fence: Fence | None = field(default=None, kw_only=True)  # rows beyond it count only in the sizes

    @property
    def ks(self) -> np.ndarray:
        return np.array(list(self.by_k))

    @property
    def wcss(self) -> np.ndarray:
        return np.array([fit.wcss for fit in self.by_k.values()])

    @property
    def n_outliers(self) -> float:
        """Over all rows: their number, or their total weight."""
        fit = next(iter(self.by_k.values()))
        return float((fit.sizes - fit.mass).sum())

    def outliers(self) -> Any:
        """Whether each row is an outlier, computed on demand."""
        return self.rows.per_row(flagger(self.space, self.fence), self.workers)

    def centers_at(self, k: int) -> np.ndarray:
        """(k, columns), in the input's units."""
        return self.space.restore(self[k].centers.copy())

    def sizes_at(self, k: int) -> np.ndarray:
        """Each cluster's number of rows, or their total weight."""
        return self[k].sizes.copy()

    def labels_at(self, k: int) -> Any:
        """One label for each row, computed on demand."""
        return self.rows.per_row(self.labeller(k), self.workers)

    def labeller(self, k: int) -> Callable[[Block], np.ndarray]:
        """A function, which pickles, for the labels of a block's rows."""
        return labeller(self.space, self[k].centers)

    def __getitem__(self, k: int) -> Fit:
        if k not in self.by_k:
            raise ValueError(f"k={k} was not fitted. The fitted k run from {self.ks[0]} to {self.ks[-1]}.")
        return self.by_k[k]

    def __repr__(self) -> str:
        return f"<k-means fits for {len(self.by_k)} values of k from {self.ks[0]} to {self.ks[-1]}>"


def fit_all_rows(
    rows: Rows,
    space: Space,
    sample: Sample,
    starts: list[np.ndarray],
    workers: Workers,
    *,
    anchor: int = 1,
    fence: Fence | None = None,
    leader: Fit | None = None,
) -> Fits:
    """Polish `starts`, sorted by k and beginning at 1, so that no cluster is empty and WCSS never rises.

    The fit at `anchor` is never the one to give way. A finished `leader` may take the place of k = 1.
    """
    cost = sample.n_rows * sample.values.shape[1] * sum(map(len, starts))
    passes = int(np.clip(PASS_BUDGET // max(cost, 1), 2, MAX_PASSES))
    is_small = sample.n_rows <= CONVERGED_ROWS and sample.values.size <= SMALL_CELLS
    tolerance = 0 if is_small else POLISH_TOLERANCE

    def polished(rows: Rows, starts: list[np.ndarray], passes: int) -> list[Fit]:
        return polish(rows, space, starts, workers, passes, tolerance, fence)

    if sample.reserve and starts:
        starts = [fit.centers for fit in polished(sample.reserve, starts, RESERVE_PASSES)]
        if sample.reserve.n_rows >= RESERVE_PER_CENTER * len(starts[-1]):
            passes = 1
    fits = ([leader] if leader else []) + (polished(rows, starts, passes) if starts else [])
    pivot = next((i for i, fit in enumerate(fits) if len(fit.centers) == anchor), 0)
    for i in range(pivot - 1, 0, -1):
        if fits[i].wcss < fits[i + 1].wcss:
            largest = np.argsort(-fits[i + 1].mass)[: len(fits[i].centers)]
            [fits[i]] = polished(rows, [fits[i + 1].centers[largest]], 1)
    kept = fits[:1]
    for fit in fits[1:]:
        if not fit.mass.all() or fit.wcss > kept[-1].wcss:
            values = space.apply(sample.values)
            values = values[~fence.excludes(values)] if fence else values
            [fit] = polished(rows, [_grown(kept[-1].centers, len(fit.centers), values, space.cosine)], passes)
            if not fit.mass.all():  # there are no more distinct rows
                break
        kept.append(fit)
    by_k = {len(fit.centers): _largest_first(fit) for fit in kept}
    return Fits(by_k, kept[0].wcss, rows, space, workers, fence=fence)


def _grown(centers: np.ndarray, k: int, values: Any, cosine: bool) -> np.ndarray:
    """`centers` and the rows farthest from them, which cannot have a higher WCSS than `centers` alone."""
    squares = squares_to(values, centers, labels := nearest_centers(values, [centers])[0])
    squares *= squared_norms(values) > 0.5 if cosine else 1  # a row of zeros points nowhere
    while len(centers) < k:
        farthest = values[[squares.argmax()]]
        farthest = farthest if isinstance(farthest, np.ndarray) else farthest.toarray()
        squares = np.minimum(squares, squares_to(values, farthest, 0 * labels))
        centers = np.vstack([centers, farthest])
    return centers


def _largest_first(fit: Fit) -> Fit:
    order = np.lexsort((fit.centers[:, 0], -fit.sizes))
    return fit._replace(
        centers=fit.centers[order], sizes=fit.sizes[order], mass=fit.mass[order], means=fit.means[order]
    )
