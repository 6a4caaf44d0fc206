"""Fewer centres, by joining the pairs whose union adds least to the WCSS (Ward 1963)."""

import numpy as np

from whichk.kernels.jit import REORDER, kernel


@kernel(inner=True, fastmath=REORDER)
def _find_partner(centers: np.ndarray, merging: np.ndarray, a: int, count: int, draw: float) -> float:
    """Note the cheapest partner of `a` among the later centres. Returns the next draw."""
    mass, partner, costs = merging[0], merging[1], merging[2]
    costs[a] = np.inf
    for b in range(a + 1, count):
        if mass[b] < 0:
            continue
        cost = 0.0
        for j in range(centers.shape[1]):
            cost += (centers[a, j] - centers[b, j]) ** 2
        draw = draw * 61.8034 + 0.618034 * (draw > 0)
        draw -= int(draw)
        cost *= (3 + draw) * mass[a] * mass[b] / (mass[a] + mass[b])
        if cost < costs[a]:
            costs[a], partner[a] = cost, b
    return draw


@kernel()
def join_pairs(centers: np.ndarray, merging: np.ndarray, count: int, k: int, draw: float) -> None:
    """Join the first `count` centres until k are left. A `draw` above 0 adds noise, so that walks differ.

    `merging` is (3, centres), and starts with their masses. A centre that has joined another is left with
    minus the number of centres then left in its first row, and with that other centre in its second.
    """
    mass, partner, costs = merging[0], merging[1], merging[2]
    for a in range(count):
        draw = _find_partner(centers, merging, a, count, draw)
    for left in range(count - 1, k - 1, -1):
        keep = 0
        for a in range(count):
            keep = a if costs[a] < costs[keep] else keep
        drop = int(partner[keep])
        share = mass[drop] / (mass[keep] + mass[drop])
        for j in range(centers.shape[1]):
            centers[keep, j] += share * (centers[drop, j] - centers[keep, j])
        mass[keep] += mass[drop]
        mass[drop], partner[drop], costs[drop] = -left, keep, np.inf
        # A union is never a cheaper partner than both its parts were, so the other pairs stand.
        for a in range(drop if left > k else 0):
            if mass[a] >= 0 and (partner[a] == keep or partner[a] == drop):
                draw = _find_partner(centers, merging, a, count, draw)


@kernel(inner=True)
def merge_centers(centers: np.ndarray, merging: np.ndarray, count: int, k: int, draw: float) -> None:
    """`join_pairs`, with the k centres brought to the front. Most keep their place."""
    join_pairs(centers, merging, count, k, draw)
    mass, last = merging[0], count
    for hole in range(k):
        while mass[hole] < 0:
            last -= 1
            mass[hole] = mass[last]
            for j in range(centers.shape[1]):
                centers[hole, j] = centers[last, j]
