"""What a method is given to judge: the fits at every k, the rows to score, and a way to fit again."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from whichk.engines.threads import Workers


class Refit(Protocol):
    """A fresh clustering of some points at k = 1..K. Entry i of each array is for k = i + 1."""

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

    def __call__(self, points: np.ndarray, k_max: int, rng: np.random.Generator, workers: Workers) -> Refit:
        """Cluster unweighted points. A k above their number of distinct rows repeats the last fit."""


@dataclass(frozen=True, eq=False)
class Study:
    """The clusterings under study. `ks` is always 1..K, so entry i of a curve is for k = i + 1.

    `wcss` and `sizes` count all rows. `points` are the rows that methods score, in the space that was
    clustered, with no missing cell: every row of a small table, else a weighted sample. Whole-number
    sample weights arrive as repeated rows.
    """

    wcss: np.ndarray  # (K,)
    sizes: Sequence[np.ndarray]  # K arrays of cluster sizes
    n_columns: int  # of the table; `points` has fewer where very wide data was reduced by SVD
    points: np.ndarray  # (m, d) float64
    weights: np.ndarray  # (m,) how many rows each point stands for; all 1 for a whole, unweighted table
    labels: np.ndarray  # (K, m) int32
    allowed: np.ndarray  # the k that a method may pick, sorted
    fitter: Fitter
    cosine: bool = False  # whether rows were brought to unit length, to be compared by angle
    seed: int = 0
    workers: Workers = field(default_factory=Workers)
    _shared: dict[Any, Any] = field(default_factory=dict, repr=False)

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

    def labels_at(self, k: int) -> np.ndarray:
        return self.labels[k - 1]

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

    def refit(self, points: np.ndarray, rng: np.random.Generator) -> Refit:
        """Cluster other points at every k. Call it from `workers.map`, one task for each resample."""
        return self.fitter(points, len(self.wcss), rng, self.workers)

    def shared(self, key: Any, compute: Callable[[], Any]) -> Any:
        """Work that several methods need, done once."""
        if key not in self._shared:
            self._shared[key] = compute()
        return self._shared[key]
