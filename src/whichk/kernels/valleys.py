"""How the rows thin out on the line between two centres."""

import numpy as np

from whichk.kernels.jit import REORDER, kernel

BINS = 64  # over positions -0.5 to 1.5, where the two centres lie at 0 and 1
WINDOWS = (4, 8, 14)  # in bins; the depth is taken with the middle one


@kernel(fastmath=REORDER)
def line_histograms(
    columns: np.ndarray,
    members: np.ndarray,
    starts: np.ndarray,
    centers: np.ndarray,
    edges: np.ndarray,
    pairs: np.ndarray,
    distances: np.ndarray,
    counts: np.ndarray,
    separation: np.ndarray,
) -> None:
    """For each pair, histograms along its line: of all rows in a tube about it, and of its own rows.

    One hill never shows a dip in the tube, though its two cells, which taper where they meet, can. The
    cells are the better witness in many dimensions, where other clusters spill into the tube.
    `members[starts[c] : starts[c + 1]]` are the rows of cluster c, and `edges` bound the clusters of each
    partition. `pairs` are sorted. `distances` is scratch, (largest k, rows).
    """
    (d, n), m, first = columns.shape, 0, 0
    for p in range(len(pairs)):
        while pairs[p, 0] >= edges[m]:
            first, m = edges[m], m + 1
            for c in range(first, edges[m]):
                own = np.uint64(c - first)
                for i in range(n):
                    distances[own, i] = 0
                for j in range(d):
                    at = centers[c, j]
                    for i in range(n):
                        distances[own, i] += (columns[j, i] - at) ** 2
                # Left out of its own centre, a row cannot pull the line towards itself and so fake a dip.
                size = starts[c + 1] - starts[c]
                for place in range(starts[c], starts[c + 1]):
                    distances[own, members[place]] *= (size / max(size - 1, 1)) ** 2
        a, b = np.uint64(pairs[p, 0] - first), np.uint64(pairs[p, 1] - first)
        length = 1e-30
        for j in range(d):
            length += (centers[pairs[p, 0], j] - centers[pairs[p, 1], j]) ** 2
        half, radius, apart, spread = 0.5 / length, 0.0, 0.0, 1e-9
        for side in range(2):
            c, along, along2, across, across2 = pairs[p, side], 0.0, 0.0, 0.0, 0.0
            size = max(starts[c + 1] - starts[c], 1)
            for place in range(starts[c], starts[c + 1]):
                row = np.uint64(members[place])
                t = 0.5 + (distances[a, row] - distances[b, row]) * half
                off = distances[a, row] - t * t * length
                along, along2, across, across2 = along + t, along2 + t * t, across + off, across2 + off * off
                if -0.5 <= t < 1.5:
                    counts[p, 1, np.uint64((t + 0.5) * (BINS / 2)) & np.uint64(BINS - 1)] += 1
            along, across = along / size, across / size
            radius = max(radius, across + 0.5 * np.sqrt(max(across2 / size - across**2, 0.0)))
            spread += np.sqrt(max(along2 / size - along**2, 0.0))
            apart += along if side else -along
        separation[p] = 2 * apart / spread
        radius += 1e-3 * length
        for i in range(n):
            t = 0.5 + (distances[a, i] - distances[b, i]) * half
            if (t >= -0.5) & (t < 1.5) & (distances[a, i] - t * t * length <= radius):
                counts[p, 0, np.uint64((t + 0.5) * (BINS / 2)) & np.uint64(BINS - 1)] += 1


@kernel()
def deepest_dips(running: np.ndarray, right: np.ndarray, depth: np.ndarray, surprise: np.ndarray) -> None:
    """From each row of cumulative counts, the dip between the centres that lies furthest below both peaks."""
    for p in range(len(running)):
        for width in WINDOWS:
            left = highest = 0.0
            for at in range(BINS - width - 1, -1, -1):
                right[at] = highest = max(highest, running[p, at + width] - running[p, at])
            for at in range(3 * BINS // 4 - 2 - width // 2):
                dip = running[p, at + width] - running[p, at]
                left = max(left, dip)
                if at >= BINS // 4 + 2 - width // 2:
                    peak = min(left, right[at])
                    surprise[p] = max(surprise[p], (peak - dip) / np.sqrt(peak + dip + 1))
                    if width == WINDOWS[1]:
                        depth[p] = max(depth[p], (peak - dip) / (peak + 1))
