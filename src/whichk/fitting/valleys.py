"""Whether a valley parts neighbouring clusters, or the border between them is just a cut."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from whichk.fitting.stack import Stack
from whichk.kernels.valleys import BINS, deepest_dips, line_histograms

NEIGHBOURS = 3
SURE_DIP = 2.6  # standard errors, which the deepest of the chance dips in one hill seldom reaches


class Valleys(NamedTuple):
    """For each pair of neighbouring clusters. Column 0 counts all rows near the line; 1, the pair's own."""

    pairs: np.ndarray  # (p, 2)
    depth: np.ndarray  # (p, 2) the share of the lower peak's density that is missing in the dip
    surprise: np.ndarray  # (p, 2) the dip in standard errors
    separation: np.ndarray  # (p,) between the centres, in standard deviations along the line
    parted: np.ndarray  # (p,) whether the valley is more than k-means would open by cutting one hill

    def split(self, stack: Stack) -> list["Valleys"]:
        """Those of a stack, as each partition's own."""
        ends = self.pairs[:, 0].searchsorted(stack.edges).tolist()
        return [
            Valleys(self.pairs[low:high] - start, *(each[low:high] for each in self[1:]))
            for (low, high), start in zip(pairwise(ends), stack.starts, strict=True)
        ]


def squares_between(centers: np.ndarray) -> np.ndarray:
    """Squared distances between centres near the origin."""
    products = centers @ centers.T
    return np.maximum(products.diagonal()[:, None] + products.diagonal() - 2 * products, 0)


def nearest_others(stack: Stack, centers: np.ndarray) -> np.ndarray:
    """(clusters, NEIGHBOURS): the nearest in each one's partition; the last repeats if there are too few."""
    between = np.where(stack.owners[:, None] == stack.owners, squares_between(centers), np.inf)
    own = np.arange(len(centers))
    nearest, last = np.empty((len(centers), NEIGHBOURS), np.int64), own
    for place in range(NEIGHBOURS):
        between[own, last] = np.inf
        nearest[:, place] = last = np.where(stack.ks[stack.owners] > place + 1, between.argmin(axis=1), last)
    return nearest


def find_valleys(points: np.ndarray, labels: np.ndarray, k: int) -> Valleys:
    """Between each of k >= 2 clusters and its nearest few. `points` are centred float32."""
    centers = (stack := Stack([labels], [k])).means(points)
    return valleys_between(stack, centers, nearest_others(stack, centers), np.ascontiguousarray(points.T))


def valleys_between(stack: Stack, centers: np.ndarray, nearest: np.ndarray, columns: np.ndarray) -> Valleys:
    """`find_valleys` for a whole stack, given its means, their nearest and the points column by column."""
    own, sizes = np.arange(len(centers))[:, None], stack.counts
    codes = np.unique(np.minimum(own, nearest) * len(own) + np.maximum(own, nearest))
    pairs = np.column_stack(np.divmod(codes, len(own)))
    counts, separation = np.zeros((len(pairs), 2, BINS)), np.zeros(len(pairs))
    line_histograms(
        columns,
        np.argsort(stack.labelings.astype(np.int16), kind="stable").ravel(),
        np.concatenate([[0], sizes.cumsum()]),
        centers.astype(np.float32),
        stack.edges,
        pairs,
        np.empty((stack.ks.max(), stack.n_rows), np.float32),
        counts,
        separation,
    )
    depth, surprise = np.zeros((2, len(pairs), 2))
    deepest_dips(counts.cumsum(axis=2).reshape(-1, BINS), np.zeros(BINS), depth.ravel(), surprise.ravel())
    separation[sizes[pairs].min(axis=1) < 2] = 0  # a lone row has no spread to measure by
    # The halves of one Gaussian lie 2.65 apart, and further where few rows have many ways to be cut.
    chance = 2.8 + np.sqrt((3 + len(columns)) / np.maximum(sizes[pairs].sum(axis=1), 1))
    has_dip = (surprise[:, 0] > SURE_DIP) & (depth[:, 0] > 0.3)
    parted = separation > np.where(has_dip, chance - (surprise[:, 0] > 4), chance + 1.5)
    return Valleys(pairs, depth, surprise, separation, parted)
