"""Whether a gap parts neighbouring clusters, or the border between them is just a cut."""

from typing import NamedTuple

import numpy as np

from whichk.fitting.passes import group_means
from whichk.kernels.valleys import BINS, line_histograms

NEIGHBOURS = 3
WINDOWS = (4, 8, 14)  # in bins; the two centres are 32 bins apart


class Valleys(NamedTuple):
    """For each pair of neighbouring clusters. Column 0 counts all rows near the line; 1, the pair's own."""

    pairs: np.ndarray  # (p, 2)
    depth: np.ndarray  # (p, 2) the share of the lower peak's density that is missing in the dip
    surprise: np.ndarray  # (p, 2) the dip in standard errors
    separation: np.ndarray  # (p,) between the centres, in standard deviations along the line
    parted: np.ndarray  # (p,) whether the gap is more than k-means would open by cutting one hill


def find_valleys(points: np.ndarray, labels: np.ndarray, k: int) -> Valleys:
    """Between each of k >= 2 clusters and its nearest few. `points` are centred float32."""
    centers, sizes = group_means(points, labels, k), np.bincount(labels, minlength=k)
    products = centers @ centers.T
    between = products.diagonal() - 2 * products + np.diag(np.full(k, np.inf))
    linked = np.zeros((k, k), bool)
    np.put_along_axis(linked, between.argsort(axis=1)[:, : min(NEIGHBOURS, k - 1)], True, axis=1)
    pairs = np.ascontiguousarray(np.argwhere(np.triu(linked | linked.T)))
    counts, separation = np.zeros((len(pairs), 2, BINS)), np.zeros(len(pairs))
    line_histograms(
        np.ascontiguousarray(points.T),
        np.argsort(labels.astype(np.int16), kind="stable"),
        np.concatenate([[0], sizes.cumsum()]),
        centers.astype(np.float32),
        pairs,
        np.zeros((k, len(points)), np.float32),
        counts,
        separation,
    )
    running, surprise, depth = counts.cumsum(axis=2), np.zeros((len(pairs), 2)), np.zeros((len(pairs), 2))
    for width in WINDOWS:
        windows = running[..., width:] - running[..., :-width]
        left = np.maximum.accumulate(windows, axis=2)
        right = np.maximum.accumulate(windows[..., ::-1], axis=2)[..., ::-1]
        inside = slice(BINS // 4 + 2 - width // 2, 3 * BINS // 4 - 2 - width // 2)
        peak, dip = np.minimum(left, right)[..., inside], windows[..., inside]
        surprise = np.maximum(surprise, ((peak - dip) / np.sqrt(peak + dip + 1)).max(axis=2))
        if width == WINDOWS[1]:
            depth = ((peak - dip) / (peak + 1)).max(axis=2)
    separation[sizes[pairs].min(axis=1) < 2] = 0  # a lone row has no spread to measure by
    # The halves of one Gaussian lie 2.65 apart, and further where few rows have many ways to be cut.
    chance = 2.8 + np.sqrt((3 + points.shape[1]) / np.maximum(sizes[pairs].sum(axis=1), 1))
    has_dip = (surprise[:, 0] > 2.6) & (depth[:, 0] > 0.3)
    parted = separation > np.where(has_dip, chance - (surprise[:, 0] > 4), chance + 1.5)
    return Valleys(pairs, depth, surprise, separation, parted)
