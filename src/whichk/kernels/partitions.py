"""Sums and tables over several partitions of a few thousand rows, and over their neighbour graph.

`labelings` is (partitions, rows). The clusters of partition m have the places `edges[m] : edges[m + 1]`.
"""

import numpy as np

from whichk.kernels.jit import REORDER, kernel


@kernel(fastmath=REORDER)
def add_moments(
    points: np.ndarray,
    labelings: np.ndarray,
    edges: np.ndarray,
    centers: np.ndarray,
    sums: np.ndarray,
    scatter: np.ndarray,
) -> None:
    """Each cluster's sums of squared and fourth-power distances, and its scatter on the first few axes."""
    for m in range(len(labelings)):
        for i in range(len(points)):
            c, square = np.uint64(edges[m] + labelings[m, i]), 0.0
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
def follow_neighbours(index: np.ndarray, count: int, labelings: np.ndarray, votes: np.ndarray) -> None:
    """Give each row the commonest label of its first `count` neighbours, a few times over."""
    for m in range(len(labelings)):
        for _ in range(4):
            n_moved = 0
            for i in range(len(index)):
                own = best = labelings[m, i]
                n_alike = 0
                for place in range(count):
                    n_alike += labelings[m, np.uint64(index[i, place])] == own
                if 2 * n_alike >= count:
                    continue
                for place in range(count):
                    label = labelings[m, index[i, place]]
                    votes[label] += 1
                    best = label if votes[label] > votes[best] else best
                n_moved += votes[best] > votes[own]
                labelings[m, i] = best if votes[best] > votes[own] else own
                for place in range(count):
                    votes[labelings[m, index[i, place]]] = 0
            if not n_moved:
                break


@kernel()
def count_links(
    index: np.ndarray,
    counts: np.ndarray,
    labelings: np.ndarray,
    edges: np.ndarray,
    table: np.ndarray,
    out: np.ndarray,
) -> None:
    """How the edges to the first few neighbours run between clusters, for each of the rising `counts`.

    `out` is (counts, 4, clusters): a cluster's share of all edge ends; the share of those that leave it; its
    strongest link to another, as a share of the smaller one's edges; and that over its chance value.
    `table` is square scratch.
    """
    for m in range(len(labelings)):
        first, k, done = edges[m], edges[m + 1] - edges[m], 0
        for a in range(k):
            for b in range(k):
                table[a, b] = 0
        for s in range(len(counts)):
            end = 0.5 / (len(index) * counts[s])
            for i in range(len(index)):
                own, n_alike = np.uint64(labelings[m, i]), 0
                for place in range(done, counts[s]):
                    other = np.uint64(labelings[m, np.uint64(index[i, place])])
                    if other == own:  # counted apart, as each sum in the table would wait for the last
                        n_alike += 1
                    else:
                        table[own, other] += 1
                table[own, own] += n_alike
            done = counts[s]
            for a in range(k):
                ends = 0
                for b in range(k):
                    ends += table[a, b] + table[b, a]
                out[s, 0, first + a] = (ends + end) * end
            for a in range(first, first + k):
                for b in range(first, first + k):
                    link = (table[a - first, b - first] + table[b - first, a - first]) * end
                    if link > 0 and a != b:
                        out[s, 1, a] += link / out[s, 0, a]
                        out[s, 2, a] = max(out[s, 2, a], link / min(out[s, 0, a], out[s, 0, b]))
                        out[s, 3, a] = max(out[s, 3, a], link / out[s, 0, a] / out[s, 0, b])


@kernel()
def match_clusters(
    labelings: np.ndarray, edges: np.ndarray, others: np.ndarray, table: np.ndarray, out: np.ndarray
) -> None:
    """For each cluster: its highest Jaccard index with a cluster of `others`, and the most rows that one has.

    `table` is zeros, with a last row to spare for the sizes of the others.
    """
    for m in range(len(labelings)):
        theirs, k = m % len(others), edges[m + 1] - edges[m]
        if others[theirs, 0] < 0:
            for c in range(edges[m], edges[m + 1]):
                out[0, c] = out[1, c] = np.nan
            continue
        for i in range(labelings.shape[1]):
            table[np.uint64(labelings[m, i]), np.uint64(others[theirs, i])] += 1
        for a in range(k):
            for b in range(table.shape[1]):
                table[-1, b] += table[a, b]
        for a in range(k):
            c, size = edges[m] + a, 0
            for b in range(table.shape[1]):
                size += table[a, b]
            for b in range(table.shape[1]):
                shared, table[a, b] = np.float64(table[a, b]), 0
                if shared > 0:
                    out[0, c] = max(out[0, c], shared / (size + table[-1, b] - shared))
                    out[1, c] = max(out[1, c], shared)
        for b in range(table.shape[1]):
            table[-1, b] = 0
