"""Figures for teaching: k-means one step at a time, and the true clusters of generated points."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from whichk.explorer.steps import Step
from whichk.plots.canvas import axes
from whichk.plots.marks import partition
from whichk.plots.style import ACCENT, INK, MUTED, RULE, heading, label, number
from whichk.wording import counted

TITLES = {"start": "The start", "assign": "Assign the rows", "move": "Move the centres", "settled": "Settled"}


def step(points: np.ndarray, steps: Sequence[Step], at: int, *, ax: Axes | None = None) -> Axes:
    """Draw the rows, centres and boundaries after `steps[at]`, with the path that each centre has taken."""
    now = steps[at]
    ax = partition(points, now.labels, now.centers, ax=ax)
    paths = np.array([earlier.centers for earlier in steps[: at + 1]])
    ax.plot(
        *paths.transpose(2, 0, 1), ".-", color=INK, linewidth=0.9, markersize=4, scalex=False, scaley=False
    )
    heading(ax, TITLES[now.action], f"Iteration {(at + 1) // 2}" if at else "Before the first iteration")
    return ax


def descent(steps: Sequence[Step], at: int, best: float, *, ax: Axes | None = None) -> Axes:
    """Draw WCSS up to `steps[at]`, above the `best` that is known. The limits suit the whole run."""
    ax, wcss = axes(ax), np.array([each.wcss for each in steps])
    ax.set(xlim=(0.5, len(steps) - 0.5), ylim=(0, 1.08 * wcss[1]), xlabel="step")
    ax.set_ylabel("within-cluster sum of squares")
    ax.locator_params(axis="x", integer=True)
    ax.grid(axis="y", color=RULE, linewidth=0.6)
    ax.axhline(best, color=MUTED, linewidth=0.8, linestyle=(0, (4, 3)))
    label(ax, 0, best, "best fit found", 3, 2, transform=ax.get_yaxis_transform(), va="bottom")
    ax.plot(wcss[: at + 1], "o-", color=INK, linewidth=1.3, markersize=3.6, markeredgewidth=0)
    ax.plot(at, wcss[at], "o", color=ACCENT, markersize=7, clip_on=False)
    heading(ax, "WCSS", number(wcss[at]) if at else "Not defined until the rows are assigned")
    return ax


def truth(points: np.ndarray, labels: np.ndarray, *, ax: Axes | None = None) -> Axes:
    """Draw generated points in the colours of the clusters that they were drawn from."""
    ax, k = partition(points, labels, ax=ax), int(labels.max()) + 1
    heading(ax, "The truth", f"{counted(len(points), 'row')} from {counted(k, 'cluster')}")
    return ax
