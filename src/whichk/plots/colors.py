"""Cluster colours that colour-blind readers can tell apart, and that follow a cluster from k to k."""

from functools import cache
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_hex, to_rgb

from whichk.fitting.study import Study
from whichk.plots.style import INK, PAPER
from whichk.result.result import Result

# Okabe and Ito's six, then two of Paul Tol's.
FIRST = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#882255")
MOST = 64  # then colours repeat, and only the clusters' numbers tell them apart
BELOW_TO_ABOVE = LinearSegmentedColormap.from_list(
    "below_to_above", ["#4b3a86", "#aca3d1", "#f5f5f3", "#e8b277", "#a1500c"]
)

# On linear RGB: full vision, protanopia and deuteranopia (Viénot, Brettel & Mollon 1999).
VISIONS = np.array(
    [
        np.eye(3),
        [[0.11238, 0.88762, 0], [0.11238, 0.88762, 0], [0.00401, -0.00401, 1]],
        [[0.29275, 0.70725, 0], [0.29275, 0.70725, 0], [-0.02234, 0.02234, 1]],
    ]
)
# The two steps to Oklab (Ottosson 2020), in which distances match the eye's.
TO_CONES = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]])
TO_OKLAB = np.array([[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]])


def palette(n: int) -> list[str]:
    """`n` colours as "#rrggbb". A longer palette begins with the shorter."""
    colors = FIRST if n <= len(FIRST) else _long_palette()
    return [colors[i % len(colors)] for i in range(n)]


def cluster_colors(result: Result, k: int) -> list[str]:
    """The colour of each cluster at `k`: that of the cluster at k - 1 from which most of it came."""
    colors = palette(k)
    return [colors[slot] for slot in result.study.shared("color slots", lambda: _slots(result.study))[k - 1]]


def flows(study: Study, fewer: int, k: int) -> np.ndarray:
    """(fewer, k): how many rows go from each of the fewer clusters to each of the k."""
    pairs = study.labels_at(fewer).astype(np.intp) * k + study.labels_at(k)
    return np.bincount(pairs, study.weights, fewer * k).reshape(fewer, k)


def ink_on(color: Any) -> str:
    """The text colour with the better contrast."""
    return INK if _linear(np.array(to_rgb(color))) @ [0.2126, 0.7152, 0.0722] > 0.28 else PAPER


def _slots(study: Study) -> list[np.ndarray]:
    """Places in the palette at each k. The largest flows inherit first, and the cluster left over is new."""
    slots = [np.zeros(1, int)]
    for k in study.ks[1:]:
        flow, heirs, free = flows(study, k - 1, k), np.full(k, -1), np.ones(k, bool)
        for parent, child in sorted(np.argwhere(flow).tolist(), key=lambda pair: -flow[pair[0], pair[1]]):
            if heirs[child] < 0 and free[slot := slots[-1][parent]]:
                heirs[child], free[slot] = slot, False
        heirs[heirs < 0] = np.flatnonzero(free)
        slots.append(heirs)
    return slots


@cache
def _long_palette() -> tuple[str, ...]:
    """Each further colour is the one least like those before it, in the vision that confuses them most."""
    levels = np.linspace(0.08, 0.92, 12)
    rgb = np.vstack(
        [[to_rgb(color) for color in FIRST], np.stack(np.meshgrid(*[levels] * 3), -1).reshape(-1, 3)]
    )
    seen = np.cbrt((_linear(rgb) @ VISIONS.mT).clip(0) @ TO_CONES.T) @ TO_OKLAB.T
    lightness, chroma = seen[0, :, 0], np.hypot(*seen[0, :, 1:].T)
    room = np.where((lightness > 0.4) & (lightness < 0.84) & (chroma > 0.05) & (chroma < 0.16), np.inf, -1)
    chosen: list[int] = []
    for place in range(MOST):
        chosen.append(place if place < len(FIRST) else int(room.argmax()))
        apart = np.linalg.norm(seen - seen[:, chosen[-1:]], axis=2)
        room = np.minimum(room, apart.min(axis=0) + 0.3 * apart[0])
    return tuple(to_hex(rgb[place]) for place in chosen)


def _linear(rgb: np.ndarray) -> np.ndarray:
    return np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
