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
    pairs: np.ndarray,
    distances: np.ndarray,
    counts: np.ndarray,
    separation: np.ndarray,
) -> None:
    """For each pair, histograms along its line: of all rows in a tube about it, and of its own rows.

    One hill never shows a dip in the tube, though its two cells, which taper where they meet, can. The
    cells are the better witness in many dimensions, where other clusters spill into the tube.
    `members[starts[c] : starts[c + 1]]` are the rows of cluster c. `distances` is zeros, (k, rows).
    """
    d, n = columns.shape
    for c in range(len(centers)):
        for j in range(d):
            for i in range(n):
                distances[c, i] += (columns[j, i] - centers[c, j]) ** 2
        # Left out of its own centre, a row cannot pull the line towards itself and so fake a dip.
        size = starts[c + 1] - starts[c]
        for i in members[starts[c] : starts[c + 1]]:
            distances[c, i] *= (size / max(size - 1, 1)) ** 2
    for p in range(len(pairs)):
        a, b = pairs[p, 0], pairs[p, 1]
        length = 1e-30
        for j in range(d):
            length += (centers[a, j] - centers[b, j]) ** 2
        half, radius, apart, spread = 0.5 / length, 0.0, 0.0, 1e-9
        for c in pairs[p]:
            along = along2 = across = across2 = 0.0
            size = max(starts[c + 1] - starts[c], 1)
            for i in members[starts[c] : starts[c + 1]]:
                t = 0.5 + (distances[a, i] - distances[b, i]) * half
                off = distances[a, i] - t * t * length
                along, along2, across, across2 = along + t, along2 + t * t, across + off, across2 + off * off
                if -0.5 <= t < 1.5:
                    counts[p, 1, int((t + 0.5) * (BINS / 2)) % BINS] += 1
            along, across = along / size, across / size
            radius = max(radius, across + 0.5 * np.sqrt(max(across2 / size - across**2, 0.0)))
            spread += np.sqrt(max(along2 / size - along**2, 0.0))
            apart += along if c == b else -along
        separation[p] = 2 * apart / spread
        radius += 1e-3 * length
        reach = np.float32(radius + 2.25 * length)
        for i in range(n):
            if distances[a, i] < reach:
                t = 0.5 + (distances[a, i] - distances[b, i]) * half
                if -0.5 <= t < 1.5 and distances[a, i] - t * t * length <= radius:
                    counts[p, 0, int((t + 0.5) * (BINS / 2)) % BINS] += 1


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
