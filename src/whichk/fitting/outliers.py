"""The one definition of an outlier: a row far beyond every cluster, and in no group of its own."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from whichk.data.columns.space import Space, squared_norms
from whichk.engines.rows import Block
from whichk.fitting.passes import nearest_centers, squares_to

# Radii beyond a cluster's own, in one dimension. In more, its rows keep nearer to that radius.
MARGIN = 4.5
ROUNDING_ROOM = 1.01  # so that the farthest row with close neighbours is not itself an outlier
GROUP_ROWS, GROUP_SHARE = 2, 0.005  # the least that far rows need, side by side, to be a small cluster
MAX_LEADERS = 200  # far rows around which such a cluster is looked for


@dataclass(frozen=True, eq=False)
class Fence:
    """A ball around each cluster, in the clustered space. A row outside them all is an outlier."""

    centers: np.ndarray
    limits: np.ndarray  # squared radii

    @classmethod
    def around(
        cls, centers: np.ndarray, labels: np.ndarray, squares: np.ndarray, dimension: float
    ) -> "Fence":
        """From rows that surely belong: their labels, and their squared distances to those centres."""
        k = len(centers)
        radii = np.bincount(labels, squares, k) / np.maximum(np.bincount(labels, minlength=k), 1)
        # A row just outside an unusually tight cluster does no harm.
        limits = np.maximum(radii, squares.mean()) * (1 + MARGIN / np.sqrt(dimension)) ** 2
        np.maximum.at(limits, labels, ROUNDING_ROOM * squares)
        return cls(centers, limits)

    def with_ball(self, center: np.ndarray) -> "Fence":
        return Fence(np.vstack([self.centers, center]), np.append(self.limits, self.limits.min()))

    def excludes(self, values: Any) -> np.ndarray:
        """Whether each row is an outlier, by the cells that it has."""
        labels = nearest_centers(values, [self.centers])[0]
        squares = squares_to(values, self.centers, labels)
        is_outlier = squares > self.limits[labels]
        for center, limit in zip(self.centers, self.limits, strict=True):
            if len(rows := np.flatnonzero(is_outlier & (squares <= limit))):  # a wider ball may hold them
                is_outlier[rows] = squares_to(values[rows], center[None], 0 * rows) > limit
        return is_outlier


def flagger(space: Space, fence: Fence | None) -> Callable[[Block], np.ndarray]:
    """A function, which pickles, for whether each row of a block is an outlier."""
    return partial(_flag_block, space=space, fence=fence)


def _flag_block(block: Block, space: Space, fence: Fence | None) -> np.ndarray:
    return fence.excludes(space.apply(block.values)) if fence else np.zeros(block.values.shape[0], bool)


def spread_dimension(residuals: np.ndarray) -> float:
    """How many directions rows spread in around their centres, each counted by its share of the spread."""
    residuals = residuals / (np.abs(residuals).max() or 1)
    scatter = residuals.T @ residuals
    return float(scatter.trace() ** 2 / np.square(scatter).sum()) if scatter.any() else 1.0


def small_clusters(points: np.ndarray, shares: np.ndarray, radius: float) -> list[np.ndarray]:
    """Among distinct far rows, groups about as tight as a cluster with that squared `radius`.

    `shares` are the rows' shares of the table.
    """
    groups, free = [], np.ones(len(points), bool)
    for leader in range(0, len(points), len(points) // MAX_LEADERS + 1):
        # Two rows of one cluster lie twice its squared radius apart, on average.
        near = free & (squared_norms(points - points[leader]) <= 4 * radius)
        if near.sum() >= GROUP_ROWS and shares[near].sum() >= GROUP_SHARE:
            groups.append(np.flatnonzero(near))
            free &= ~near
    return groups
