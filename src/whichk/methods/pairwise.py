"""Indices built on the distances between all pairs of rows. A pair counts the product of its weights."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from whichk.engines.threads import Workers
from whichk.kernels.pairs import tally_pairs
from whichk.methods.protocol import CannotRun

BLOCK_PAIRS = 2**18
MAX_SORTED_ROWS = 5000


@dataclass(frozen=True, eq=False)
class Pairs:
    """What the indices need, for each of several labelings of the same rows."""

    points: Any
    weights: np.ndarray
    labelings: np.ndarray
    workers: Workers

    @cached_property
    def count(self) -> float:
        return self._pairs(self.weights.sum(keepdims=True))

    @cached_property
    def count_within(self) -> np.ndarray:
        return np.array([self._pairs(np.bincount(labels, self.weights)) for labels in self.labelings])

    @cached_property
    def tallies(self) -> dict[str, Any]:
        def tally(start: int, block: np.ndarray) -> tuple[float, float, np.ndarray]:
            block = np.triu(block, 1)
            above, beside = self.weights[start : start + len(block)], self.weights[start:]
            by_labeling = [tally_pairs(block, start, labels, self.weights) for labels in self.labelings]
            return above @ block @ beside, above @ block**2 @ beside, np.array(by_labeling)

        sums, squares, parts = map(np.array, zip(*self._map(tally), strict=True))
        within = parts[..., 0].sum(axis=0)
        return {
            "within": within,
            "mean_within": within / self.count_within,
            "mean_between": (sums.sum() - within) / (self.count - self.count_within),
            "spread": np.sqrt(squares.sum() / self.count - (sums.sum() / self.count) ** 2),
            "widest": parts[..., 1].max(axis=0),
            "closest": parts[..., 2].min(axis=0),
        }

    def extreme_sums(self) -> tuple[np.ndarray, np.ndarray]:
        """The sums of the shortest and of the longest distances, as many as lie within clusters."""
        n = len(self.weights)
        if n > MAX_SORTED_ROWS:
            raise CannotRun(
                f"The C-index sorts all pairs, so it takes at most {MAX_SORTED_ROWS:,} rows, not {n:,}. "
                "Score a random sample."
            )
        distances = np.concatenate(self._map(lambda _, block: _above_diagonal(block)))
        if (self.weights == 1).all():
            distances.sort()
            counts = np.ones(len(distances))
        else:
            order = distances.argsort()
            counts = _above_diagonal(np.outer(self.weights, self.weights))
            distances, counts = distances[order], counts[order]
        copies = self.count - counts.sum()  # pairs of a row with its own repeats, at distance 0
        distances, counts = np.append(0, distances), np.append(copies, counts)
        wanted = self.count_within
        return _leading_sums(distances, counts, wanted), _leading_sums(distances[::-1], counts[::-1], wanted)

    def _pairs(self, sizes: np.ndarray) -> float:
        return (sizes @ sizes - self.weights @ np.minimum(self.weights, 1)) / 2

    def _map(self, function: Callable[[int, np.ndarray], Any]) -> list[Any]:
        """`function(start, distances)` for blocks of rows from `start`, against all rows from `start` on."""
        if isinstance(self.points, np.ndarray):
            from scipy.spatial.distance import cdist as measure
        else:
            from sklearn.metrics import euclidean_distances as measure
        points, n = self.points, len(self.weights)
        step = max(1, BLOCK_PAIRS // n)
        return self.workers.map(
            lambda i: function(i, measure(points[i : i + step], points[i:])), range(0, n, step)
        )


def _above_diagonal(block: np.ndarray) -> np.ndarray:
    return block[np.arange(block.shape[1]) > np.arange(len(block))[:, None]]


def _leading_sums(values: np.ndarray, counts: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The sums of the first `wanted` values, each repeated `counts` times."""
    reached = counts.cumsum()
    ends = np.minimum(reached.searchsorted(wanted), len(values) - 1)
    return (values * counts).cumsum()[ends] - (reached[ends] - wanted) * values[ends]


def dunn(pairs: Pairs) -> np.ndarray:
    return pairs.tallies["closest"] / pairs.tallies["widest"]


def c_index(pairs: Pairs) -> np.ndarray:
    least, most = pairs.extreme_sums()
    return np.where(
        most > least * (1 + 1e-9), np.maximum(pairs.tallies["within"] - least, 0) / (most - least), np.nan
    )


def mcclain_rao(pairs: Pairs) -> np.ndarray:
    return pairs.tallies["mean_within"] / pairs.tallies["mean_between"]


def point_biserial(pairs: Pairs) -> np.ndarray:
    share, tallies = pairs.count_within / pairs.count, pairs.tallies
    return (
        (tallies["mean_between"] - tallies["mean_within"]) * np.sqrt(share * (1 - share)) / tallies["spread"]
    )
