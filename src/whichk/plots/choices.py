"""Choosing k by use rather than by evidence: the neighbouring k compared, and the rows that each k covers."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from whichk.plots.canvas import axes
from whichk.plots.lines import PENS, as_shares, draw_line, draw_ring, frame, last, name_lines
from whichk.plots.style import MUTED
from whichk.result.result import Result
from whichk.wording import percent


def comparison(result: Result, *, ax: Axes | None = None) -> Axes:
    """Draw the variance explained, the stability and the smallest cluster's share, near the chosen k."""
    result, ax = result.cut, axes(ax)
    steps = result.comparison
    ks = [step.k for step in steps]
    frame(ax, result, result.k, f"Fewer or more {result.noun}s", "Higher is better for all three", "", ks)
    curves = {
        "variance\nexplained": _by_k(ks, [step.variance_explained for step in steps]),
        "stability": _by_k(ks, [step.stability for step in steps]),
        f"smallest\n{result.noun}": _by_k(ks, [step.smallest for step in steps]),
    }
    as_shares(ax)
    for curve, pen in zip(curves.values(), PENS, strict=False):
        draw_line(ax, curve, pen)
    name_lines(
        ax, [(name, last(curve), pen.color) for (name, curve), pen in zip(curves.items(), PENS, strict=False)]
    )
    return ax


def coverage(result: Result, *, ax: Axes | None = None) -> Axes:
    """Draw the share of the rows within `max_distance` of their centre against k, and the target."""
    if (need := result.coverage) is None:
        raise ValueError("There is no coverage to draw. Give choose_k a max_distance.")
    ax, shares = axes(ax), _by_k(need.ks, need.shares)[: max(2 * need.k, 10)]
    finding = f"{percent(shares[need.k - 1])} of the rows at k = {need.k}"
    frame(
        ax,
        result,
        need.k,
        f"Rows within {need.reach} of their centre",
        finding,
        "share of the rows",
        (1, len(shares)),
    )
    as_shares(ax)
    ax.axhline(need.target, color=MUTED, linewidth=0.8, linestyle=(0, (4, 3)))
    draw_line(ax, shares)
    draw_ring(ax, shares, need.k)
    name_lines(ax, [(f"target\n{100 * need.target:g}%", need.target, MUTED)])
    return ax


def _by_k(ks: ArrayLike, values: ArrayLike) -> np.ndarray:
    curve = np.full(np.max(ks, initial=1), np.nan)
    curve[np.asarray(ks, int) - 1] = values
    return curve
