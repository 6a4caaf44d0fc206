"""Whether a valley parts neighbouring clusters, or the border between them is just a cut."""

from typing import NamedTuple

import numpy as np

from whichk.fitting.passes import group_means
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


def squares_between(centers: np.ndarray) -> np.ndarray:
    """Squared distances between centres near the origin; infinite from each to itself."""
    products = centers @ centers.T
    between = np.maximum(products.diagonal()[:, None] + products.diagonal() - 2 * products, 0)
    np.fill_diagonal(between, np.inf)
    return between


def find_valleys(points: np.ndarray, labels: np.ndarray, k: int) -> Valleys:
    """Between each of k >= 2 clusters and its nearest few. `points` are centred float32."""
    return valleys_between(group_means(points, labels, k), np.ascontiguousarray(points.T), labels)


def valleys_between(centers: np.ndarray, columns: np.ndarray, labels: np.ndarray) -> Valleys:
    """`find_valleys`, given the clusters' means and the points column by column."""
    k = len(centers)
    sizes = np.bincount(labels, minlength=k)
    between = squares_between(centers)
    linked, count = np.zeros((k, k), bool), min(NEIGHBOURS, k - 1)
    np.put_along_axis(linked, between.argpartition(count - 1)[:, :count], True, axis=1)
    pairs = np.ascontiguousarray(np.argwhere(np.triu(linked | linked.T)))
    counts, separation = np.zeros((len(pairs), 2, BINS)), np.zeros(len(pairs))
    line_histograms(
        columns,
        np.argsort(labels.astype(np.int16), kind="stable"),
        np.concatenate([[0], sizes.cumsum()]),
        centers.astype(np.float32),
        pairs,
        np.zeros((k, len(labels)), np.float32),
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
