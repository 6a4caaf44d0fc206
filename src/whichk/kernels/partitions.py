"""Sums and tables over one partition of a few thousand rows and their neighbour graph."""

import numpy as np

from whichk.kernels.jit import REORDER, kernel


@kernel(fastmath=REORDER)
def add_moments(
    points: np.ndarray, labels: np.ndarray, centers: np.ndarray, sums: np.ndarray, scatter: np.ndarray
) -> None:
    """Each cluster's sums of squared and fourth-power distances, and its scatter on the first few axes."""
    for i in range(len(points)):
        c, square = labels[i], 0.0
        for j in range(points.shape[1]):
            square += (points[i, j] - centers[c, j]) ** 2
        sums[c, 0] += square
        sums[c, 1] += square * square
        for a in range(scatter.shape[1]):
            for b in range(a + 1):
                scatter[c, a, b] += (points[i, a] - centers[c, a]) * (points[i, b] - centers[c, b])


@kernel(fastmath=REORDER)
def spread_along(index: np.ndarray, strength: np.ndarray, values: np.ndarray, sums: np.ndarray) -> None:
    """Add each row's values to its neighbours' sums and theirs to its own, by the strength of the edge."""
    for i in range(len(index)):
        for place in range(strength.shape[1]):
            other, share = np.uint64(index[i, place]), strength[i, place]
            for j in range(values.shape[1]):
                sums[i, j] += share * values[other, j]
            for j in range(values.shape[1]):
                sums[other, j] += share * values[i, j]


@kernel()
def follow_neighbours(index: np.ndarray, count: int, labels: np.ndarray, votes: np.ndarray) -> None:
    """Give each row the commonest label of its first `count` neighbours, a few times over."""
    for _ in range(4):
        n_moved = 0
        for i in range(len(index)):
            own = best = labels[i]
            for place in range(count):
                label = labels[index[i, place]]
                votes[label] += 1
                best = label if votes[label] > votes[best] else best
            labels[i] = best if votes[best] > votes[own] else own
            n_moved += labels[i] != own
            for place in range(count):
                votes[labels[index[i, place]]] = 0
            votes[own] = 0
        if not n_moved:
            break


@kernel()
def count_links(
    index: np.ndarray, count: int, labels: np.ndarray, table: np.ndarray, out: np.ndarray
) -> None:
    """How the edges to the first `count` neighbours run between clusters. `table` is (k, k) scratch.

    Fills a column of `out` for each cluster: its share of all edge ends; the share of those that leave it;
    its strongest link to another, as a share of the smaller one's edges; and that over its chance value.
    """
    k, ends = len(table), 2.0 * len(index) * count
    for a in range(k):
        out[0, a] = 1 / ends / ends
        for b in range(k):
            table[a, b] = 0
    for i in range(len(index)):
        for place in range(count):
            other = labels[index[i, place]]
            table[labels[i], other] += 1
            out[0, other] += 1 / ends
        out[0, labels[i]] += count / ends
    for a in range(k):
        for b in range(k):
            link = (a != b) * (table[a, b] + table[b, a]) / ends
            out[1, a] += link / out[0, a]
            out[2, a] = max(out[2, a], link / min(out[0, a], out[0, b]))
            out[3, a] = max(out[3, a], link / out[0, a] / out[0, b])


@kernel()
def match_clusters(labels: np.ndarray, others: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    """For each cluster: its highest Jaccard index with a cluster of `others`, and the most rows that one has.

    `table` is zeros, with a row and a column to spare for the sizes.
    """
    k, width = table.shape[0] - 1, table.shape[1] - 1
    for i in range(len(labels)):
        table[labels[i], others[i]] += 1
        table[labels[i], width] += 1
        table[k, others[i]] += 1
    for a in range(k):
        for b in range(width):
            shared = table[a, b]
            if shared > 0:
                out[0, a] = max(out[0, a], shared / (table[a, width] + table[k, b] - shared))
                out[1, a] = max(out[1, a], shared)
