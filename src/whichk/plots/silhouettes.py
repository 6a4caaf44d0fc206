"""The silhouette diagram: one blade for each cluster."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from whichk.methods import Diagnostics
from whichk.plots.canvas import axes
from whichk.plots.colors import cluster_colors
from whichk.plots.key import draw_key
from whichk.plots.marks import BADGE, draw_badges
from whichk.plots.style import (
    BACKING,
    FAINT,
    INK,
    WARNING,
    bare,
    heading,
    inches,
    label,
    nothing_to_draw,
    shifted,
    spread,
)
from whichk.plots.view import shown_at
from whichk.result.result import Result
from whichk.wording import distinct, joined, percent

STEPS = 120  # along a blade
SPACE = 0.14  # of the height, between the blades
LANES = 3  # of badges side by side, where one has no room for all


def silhouette_diagram(result: Result, k: int | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw each cluster's sorted silhouettes, as thick as its share of the rows, with the mean dashed.

    Notes mark a cluster that holds two groups, and clusters that are parts of one. Segments get none.
    """
    result = shown_at(result, k)
    k, found = result.k, result.diagnostics
    ax = axes(ax, (4.8, float(np.clip(0.21 * k + 1, 3.5, 11))))
    if found is None:
        return nothing_to_draw(ax, "Silhouettes", "One cluster has no silhouettes")
    shares, colors = found.sizes / found.sizes.sum(), cluster_colors(result, k)
    thickness = (1 - SPACE) * np.maximum(shares, 0.1 / k) / np.maximum(shares, 0.1 / k).sum()
    starts = np.cumsum(thickness + SPACE / k) - thickness - SPACE / k / 2
    blades = [
        _blade(found.values[found.labels == j], result.study.weights[found.labels == j]) * [1, thickness[j]]
        + [0, starts[j]]
        for j in range(k)
    ]
    ax.add_collection(PolyCollection(blades, facecolors=colors, linewidths=0, snap=False))
    ax.set(xlim=(min(found.values.min(), -0.02) - 0.02, 1), ylim=(1, 0), xlabel="silhouette of each row")
    bare(ax.yaxis)
    ax.axvline(0, color=FAINT, linewidth=0.7)
    ax.axvline(found.mean, color=INK, linewidth=1, linestyle=(0, (4, 2.5)))
    misplaced, scores = found.badly_placed_share, result.scores.get("silhouette", np.empty(0))
    mean = distinct([found.mean, *scores[k - 2 : k + 1 : 2]])[0]  # to tell it from those of k - 1 and k + 1
    finding = f"Mean {mean} (dashed), {found.quality}" + f"; {percent(misplaced)} below 0" * bool(misplaced)
    heading(ax, f"Silhouettes at k = {k}", finding)
    _name_blades(ax, found, {} if result.is_cut else _flags(found), starts + thickness / 2, colors)
    draw_key(ax, result, 35)
    return ax


def _blade(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """An outline of unit thickness, from the highest value to the lowest."""
    if not len(values):
        return np.zeros((3, 2))
    order = np.argsort(-values)
    ends = np.cumsum(weights[order]) / weights.sum()
    kept = np.unique(np.searchsorted(ends, np.linspace(0, 1, STEPS)).clip(max=len(ends) - 1))
    x, y = values[order][kept], ends[kept]
    if len(kept) == len(values):  # few enough rows for a step each
        x, y = x.repeat(2), np.r_[0, y.repeat(2)[:-1]]
    return np.c_[np.r_[0, x[0], x, 0], np.r_[0, 0, y, 1]]


def _name_blades(
    ax: Axes, found: Diagnostics, flags: dict[int, str], middles: np.ndarray, colors: list[str]
) -> None:
    """Shares and numbers on the left and flags on the right, for as many blades as there is room."""
    height, side = 72 * inches(ax)[1], ax.get_yaxis_transform()
    diameter = float(np.clip(height / found.k, 12, BADGE))
    lanes = int(np.ceil(found.k * diameter / (1.08 * height)))
    named = np.arange(0, found.k, -(-lanes // LANES))
    lanes = min(lanes, LANES)
    for lane in range(lanes):
        some = named[lane::lanes]
        places = spread(middles[some], min(diameter / height, 1 / len(some)))
        where = shifted(ax, side, -(0.6 + lane) * diameter, 0)
        draw_badges(ax, np.c_[0 * places, places], some, colors, diameter, where)
    if lanes == 1:
        for size, y in zip(found.sizes, places, strict=True):
            label(ax, 0, y, percent(size / found.sizes.sum()), -1.35 * diameter, transform=side, ha="right")
    noted = sorted(flags)[:: int(len(flags) * 12 / height) + 1]
    for j, y in zip(noted, spread(middles[noted], 11 / height) if noted else [], strict=True):
        label(ax, 1, y, flags[j], transform=side, ha="right", va="center", color=WARNING, bbox=BACKING)


def _flags(found: Diagnostics) -> dict[int, str]:
    flags = dict.fromkeys(found.merged, "holds two groups")
    for group in found.chopped:
        for j in group:
            others = [str(other) for other in group if other != j]
            flags.setdefault(
                j, f"same group as {joined(others)}" if len(others) <= 2 else "part of a larger group"
            )
    return flags
