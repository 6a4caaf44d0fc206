"""What a method is given to judge: the fits at every k, the rows to score, and a way to fit again."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from whichk.engines.threads import Workers
from whichk.fitting.fits import Fits
from whichk.fitting.unions import Union, unions_between

Ks = int | np.ndarray  # the largest of 1..K, or just these k, sorted


def each_k(ks: Ks) -> np.ndarray:
    return ks if isinstance(ks, np.ndarray) else np.arange(1, ks + 1)


class Refit(Protocol):
    """A fresh clustering of some points at several k. Each array has an entry for each of them."""

    @property
    def wcss(self) -> np.ndarray: ...

    @property
    def labels(self) -> np.ndarray:
        """(K, rows) labels of the points that were fitted."""

    def predict(self, points: np.ndarray) -> np.ndarray:
        """(K, rows) labels of other points."""


class Fitter(Protocol):
    @property
    def is_kmeans(self) -> bool:
        """False for a user's clusterer, to which criteria built on the k-means objective do not apply."""

    def __call__(self, points: np.ndarray, ks: Ks, rng: np.random.Generator, workers: Workers) -> Refit:
        """Cluster unweighted points. A k above their number of distinct rows repeats the last fit."""


@dataclass(frozen=True, eq=False)
class Study:
    """The clusterings under study. `ks` is always 1..K, so entry i of a curve is for k = i + 1.

    `sizes` count all rows, and `wcss` all but the outliers. `points` are the rows that methods score,
    in the space that was clustered, with no missing cell: every row of a small table, else a weighted
    sample. Whole-number sample weights arrive as repeated rows.

    Every k is fitted for methods that the user names. For the default ones, a long range skips some.
    """

    wcss: np.ndarray  # (K,)
    sizes: Sequence[np.ndarray]  # K arrays of cluster sizes
    n_columns: int  # of the table; `points` has fewer where very wide data was reduced by SVD
    points: np.ndarray  # (m, d) float64
    weights: np.ndarray  # (m,) how many rows each point stands for; all 1 for a whole, unweighted table
    labels: np.ndarray  # (fitted, m) int32
    allowed: np.ndarray  # the k that a method may pick, sorted
    fitter: Fitter
    cosine: bool = False  # whether rows were brought to unit length, to be compared by angle
    seed: int = 0
    workers: Workers = field(default_factory=Workers)
    outliers: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))  # (m,) whether each point is one
    unions: Mapping[int, Union] = field(default_factory=dict)  # what stands in for each k that was skipped
    positions: np.ndarray | None = None  # (m,) of the points in the table; a weight's repeats share one
    candidates: Sequence[int] = ()  # the k that could become the answer
    _shared: dict[Any, Any] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        if not len(self.outliers):
            object.__setattr__(self, "outliers", np.zeros(len(self.points), bool))

    @cached_property
    def fitted(self) -> np.ndarray:
        """Those of `ks` that have a fit of their own, and a row of `labels`."""
        return np.setdiff1d(self.ks, list(self.unions)) if self.unions else self.ks

    @property
    def inliers(self) -> "Study":
        """This study without its outliers."""
        if not self.outliers.any():
            return self

        def compute() -> Study:
            far = np.flatnonzero(self.outliers)
            sizes = [
                # In a sample, the outliers' weights are estimates.
                np.maximum(sizes - np.bincount(self.labels_at(k, far), self.weights[far], k), 1e-9 * sizes)
                for k, sizes in enumerate(self.sizes, 1)
            ]
            return replace(self.take(np.flatnonzero(~self.outliers)), sizes=sizes)

        return replace(self.shared("inliers", compute), allowed=self.allowed)

    @property
    def ks(self) -> np.ndarray:
        return np.arange(1, len(self.wcss) + 1)

    @property
    def n_rows(self) -> float:
        """The table's rows, or their total weight."""
        return float(self.sizes[0].sum())

    @property
    def is_whole(self) -> bool:
        """Whether `points` is the whole table, row for row."""
        return bool((self.weights == 1).all())

    def labels_at(self, k: int, rows: Any = slice(None)) -> np.ndarray:
        """The labels of `points`, or of those at `rows`."""
        if union := self.unions.get(k):
            return union.groups[self.labels_at(union.finer, rows)]
        return self.labels[self.fitted.searchsorted(k), rows]

    def take(self, rows: np.ndarray) -> "Study":
        """The same fits, scored on these of the points."""
        return replace(
            self,
            points=self.points[rows],
            weights=self.weights[rows],
            labels=self.labels.take(rows, axis=1),
            outliers=self.outliers[rows],
            positions=None if self.positions is None else self.positions[rows],
            _shared={},
        )

    def over_ks(self, values: np.ndarray, ks: np.ndarray) -> np.ndarray:
        """Values for some `ks`, on the last axis, as a curve over all of them: NaN at the others."""
        curve = np.full((*values.shape[:-1], len(self.wcss)), np.nan)
        curve[..., ks - 1] = values
        return curve

    def rng(self, purpose: str, number: int = 0) -> np.random.Generator:
        """A random stream that depends on the seed and on its arguments alone."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode()), number])

    def subsample(self, max_rows: int) -> np.ndarray:
        """Positions of at most `max_rows` distinct points that stand for the table without weights."""
        size = min(max_rows, int(self.weights.sum() / self.weights.max()))
        if size >= len(self.points):
            return np.arange(len(self.points))
        size = max(size, min(max_rows, len(self.points) // 4))
        priority = self.rng("subsample").random(len(self.points)) / self.weights
        return np.sort(np.argsort(priority)[:size])

    def refit(self, points: np.ndarray, rng: np.random.Generator, ks: np.ndarray | None = None) -> Refit:
        """Cluster other points at every k, or at `ks`. Call it from `workers.map`, a task a resample."""
        return self.fitter(points, len(self.wcss) if ks is None else ks, rng, self.workers)

    def shared(self, key: Any, compute: Callable[[], Any]) -> Any:
        """Work that several methods need, done once."""
        if key not in self._shared:
            self._shared[key] = compute()
        return self._shared[key]


def over_every_k(fits: Fits) -> dict[str, Any]:
    """The fields of a `Study` that have an entry for each k from 1 to the largest of `fits`."""
    unions, wcss, sizes = unions_between(fits), [], []
    for k in range(1, fits.ks[-1] + 1):
        union = unions.get(k)
        wcss.append((union or fits[k]).wcss)
        sizes.append(np.bincount(union.groups, fits[union.finer].sizes) if union else fits[k].sizes)
    return {"wcss": np.array(wcss), "sizes": sizes, "unions": unions}
