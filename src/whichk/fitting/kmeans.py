"""k-means for a range of k: on a whole table (`sweep`), and on resamples and references (`KMeansFitter`)."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from whichk.data.columns.space import Space
from whichk.data.files import source_of
from whichk.data.table import prepare
from whichk.engines.rows import ArrayRows, Rows
from whichk.engines.threads import Workers, single_threaded_blas
from whichk.fitting.fits import CONVERGED_ROWS, SMALL_CELLS, Fits, fit_all_rows
from whichk.fitting.ladder import QUICK, Effort, Ladder, best_effort
from whichk.fitting.passes import labels_under, nearest_centers
from whichk.fitting.polish import means_under
from whichk.fitting.reduce import dense_points
from whichk.fitting.routes import ks_to_fit
from whichk.fitting.sample import Sample, draw_sample
from whichk.fitting.study import Ks, each_k
from whichk.wording import listed

MAX_K = 1000
ROWS_PER_CENTER = 100


def checked_ks(k: int | Iterable[int]) -> np.ndarray:
    """The user's values of k, sorted."""
    if isinstance(k, range) and k and max(k[0], k[-1]) > MAX_K:
        k = max(k[0], k[-1])
    ks = list(k) if isinstance(k, Iterable) and not isinstance(k, str) else [k]
    if not ks:
        raise ValueError(f"k={k!r} allows no value. Give a whole number, or several such as range(2, 13).")
    for value in ks:
        if not isinstance(value, Integral) or isinstance(value, bool):
            raise TypeError(f"k holds {value!r}. Give a whole number, or several such as range(2, 13).")
        if not 1 <= int(value) <= MAX_K:
            raise ValueError(f"k={value} is out of bounds: k must lie between 1 and {MAX_K}.")
    return np.unique(np.array(ks, dtype=np.int64))


def checked_seed(random_state: Any) -> int:
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    if random_state is None or isinstance(random_state, np.random.Generator | np.random.RandomState):
        source = np.random.default_rng() if random_state is None else random_state
        return int.from_bytes(source.bytes(4), "little")
    raise ValueError(
        f"random_state={random_state!r} must be a whole number from 0, a NumPy generator or None."
    )


def sweep(
    X: Any,
    ks: int | Iterable[int],
    *,
    sample_weight: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> Fits:
    """Fit k-means at every k of `ks`, on `X` as given.

    Parameters
    ----------
    X : array, data frame or sparse matrix of finite numbers, shape (rows, columns)
    ks : int or iterable of int
        Values above the number of distinct rows are left out.
    sample_weight : array of shape (rows,), optional
    random_state : int, default 0
        One seed gives identical results on any number of threads.
    n_jobs : int, optional
        Threads; by default every core that the process may use.

    Returns
    -------
    Fits
        With `ks`, `wcss`, `tss`, `bss`, `variance_explained`, `labels_at(k)`, `centers_at(k)`, `sizes_at(k)`.

    Examples
    --------
    >>> sweep([[0], [1], [10], [11]], range(1, 4)).wcss.round(6).tolist()
    [101.0, 1.0, 0.5]
    """
    wanted, seed, workers = checked_ks(ks), checked_seed(random_state), Workers(n_jobs)
    source = source_of(X)
    table = prepare(source, columns=source.names, sample_weight=sample_weight, as_given=True)
    if table.schema.levels:
        raise ValueError(f"X has text in {listed(list(table.schema.levels))}. Leave it out, or use choose_k.")
    rows = table.rows
    with single_threaded_blas():
        sample = draw_sample(rows, seed, workers, min_rows=ROWS_PER_CENTER * wanted[-1])
        if sample.n_incomplete:
            raise ValueError(
                "X has missing or infinite cells. Fill them in, or use choose_k, which takes them."
            )
        return fit_kmeans(rows, Space(), sample, wanted, seed, workers)


def fit_kmeans(rows: Rows, space: Space, sample: Sample, ks: np.ndarray, seed: int, workers: Workers) -> Fits:
    """The lowest WCSS that can be found at each of `ks`: searched on the sample, polished on all rows."""
    rng, values = np.random.default_rng(seed), space.apply(sample.values)
    is_dense = isinstance(values, np.ndarray)
    points = values if is_dense else dense_points(values, rng)
    ladder = Ladder(points, sample.weights, rng, workers)
    ladder.reach({*ks.tolist(), *ks_to_fit(ks[-1], ks[-1:])}, best_effort(points.size <= SMALL_CELLS))
    starts = [ladder.centers(k) for k in sorted({1, *ks}) if k in ladder]
    if len(sample) <= CONVERGED_ROWS:
        starts = ladder.settle(starts, tolerance=0)
    if not is_dense:
        starts = lifted(starts, points, ArrayRows(sample.values, sample.weights), space, workers)
    fits = fit_all_rows(rows, space, sample, starts, workers)
    if not (by_k := {k: fit for k, fit in fits.by_k.items() if k in ks}):
        n_distinct = min(len(np.unique(points, axis=0)), ks[0] - 1)
        raise ValueError(f"k={ks[0]} needs as many distinct rows, but X has {n_distinct}. Lower k.")
    return replace(fits, by_k=by_k)


def lifted(
    starts: list[np.ndarray], points: np.ndarray, rows: Rows, space: Space, workers: Workers
) -> list[np.ndarray]:
    """Centres among `points`, carried over to `rows` in `space`: the same rows before they were reduced."""
    labelings = labels_under(ArrayRows(points), Space(), starts, workers)
    return means_under(rows, space, zip(map(len, starts), labelings, strict=True), workers)


@dataclass(frozen=True, eq=False)
class KMeansRefit:
    points: np.ndarray
    centers: list[np.ndarray]
    wcss: np.ndarray

    @cached_property
    def labels(self) -> np.ndarray:
        return self.predict(self.points)

    def predict(self, points: np.ndarray) -> np.ndarray:
        return nearest_centers(points, self.centers)


@dataclass(frozen=True)
class KMeansFitter:
    """Fits resamples and references."""

    effort: Effort = QUICK
    is_kmeans = True

    def __call__(self, points: np.ndarray, ks: Ks, rng: np.random.Generator, workers: Workers) -> KMeansRefit:
        ladder = Ladder(points, None, rng, workers).reach(ks := each_k(ks), self.effort)
        ks = ladder.ks[ladder.ks.searchsorted(ks, "right") - 1]
        return KMeansRefit(points, [ladder.centers(k) for k in ks], np.array([ladder.wcss(k) for k in ks]))
