"""The graph of the core's nearest neighbours, in which classes show whatever their shape."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whichk.fitting.stack import Stack
from whichk.kernels.neighbours import join_peaks
from whichk.kernels.partitions import spread_along

NEAR, USUAL, FAR = 5, 12, 24  # neighbours: lumps hold together at the first, and whole classes at the last
HILL_DEPTHS = (0.5, 1.0, 2.0)  # in log density
SHARPENING_STEPS, SPECTRUM_STEPS = 2, 8


@dataclass(frozen=True, eq=False)
class Graph:
    index: np.ndarray  # (rows, up to FAR) positions of each row's neighbours, nearest first
    distances: np.ndarray  # (rows, up to USUAL)
    dimension: float  # of the data close up

    @property
    def counts(self) -> tuple[int, int, int]:
        """NEAR, USUAL and FAR, or fewer where there are few rows."""
        usual = self.distances.shape[1]
        return min(NEAR, -(-usual // 2)), usual, self.index.shape[1]

    @cached_property
    def hills(self) -> np.ndarray:
        """(depths, rows): each row's density peak, numbered from 0."""
        count = self.distances.shape[1]
        index = np.ascontiguousarray(self.index[:, :count])
        height = -self.dimension * np.log(self.distances[:, count // 2 :].mean(axis=1))
        height = (height + height[index].sum(axis=1)) / (1 + count)
        order, peaks = np.argsort(-height, kind="stable"), np.full((len(HILL_DEPTHS), len(index)), -1)
        for depth, peak in zip(HILL_DEPTHS, peaks, strict=True):
            join_peaks(index, order, height, depth, peak)
        return np.array([np.unique(peak, return_inverse=True)[1] for peak in peaks], np.int32)

    def sharpened(self, points: np.ndarray) -> np.ndarray:
        """Each row drawn to the mean of its neighbours. That removes noise, and leaves the groups."""
        for _ in range(SHARPENING_STEPS):
            points = self._spread(points) / self._degrees
        return points

    def spectrum(self, labels: np.ndarray, axes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The lowest eigenvalues of the normalised Laplacian, and their vectors, roughly.

        Found among smoothed copies of a fine partition's indicators and of a few `axes` (Rayleigh-Ritz).
        """
        basis = np.c_[labels[:, None] == np.arange(labels.max() + 1), axes / (axes.std(axis=0) + 1e-20)]
        basis = np.ascontiguousarray(basis, np.float32)
        for _ in range(SPECTRUM_STEPS):
            basis = self._spread(basis) / self._degrees
        wide = basis.astype(np.float64)
        lengths, turn = np.linalg.eigh(wide.T @ (wide * self._degrees))
        kept = lengths > 1e-9 * lengths[-1]
        turn = turn[:, kept] / np.sqrt(lengths[kept])
        stays, mix = np.linalg.eigh(turn.T @ (wide.T @ self._spread(basis)) @ turn)
        vectors = wide @ (turn @ mix[:, ::-1]) * np.sqrt(self._degrees.mean())
        return np.maximum(1 - stays[::-1], 0), np.ascontiguousarray(vectors, np.float32)

    @cached_property
    def _strength(self) -> np.ndarray:
        """Edges fade with rank, and beyond a row's close neighbours, so that a tiny group keeps to itself."""
        count = self.distances.shape[1]
        reach = self.distances[:, self.counts[0] - 1, None] * (1.1 + 2 / self.dimension)
        fading = 1 / (1 + np.square(np.square(np.square(np.minimum(self.distances / reach, 100)))))
        return (fading * np.linspace(1, 0.4, count)).astype(np.float32)

    @cached_property
    def _degrees(self) -> np.ndarray:
        return self._spread(np.ones((len(self.index), 1), np.float32))

    def _spread(self, values: np.ndarray) -> np.ndarray:
        sums = 2 * values
        spread_along(self.index, self._strength, values, sums)
        return sums


def spanned_shares(vectors: np.ndarray, stack: Stack) -> np.ndarray:
    """How nearly the clusters' indicators span the graph's first k eigenvectors, less the constant one."""
    ks, is_known = stack.ks, stack.ks <= vectors.shape[1]
    means = stack.means(vectors[:, : ks[is_known].max(initial=0)])
    squares = (np.square(means) * (np.arange(means.shape[1]) < ks[stack.owners, None])).sum(axis=1)
    return np.where(is_known, (stack.sum(stack.counts * squares) - 1) / (ks - 1), np.nan)
