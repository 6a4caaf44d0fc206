"""The parts of a figure of scores against k."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from whichk.methods import Curve
from whichk.plots.picks import marked_k
from whichk.plots.style import (
    ACCENT,
    ANSWER,
    INK,
    MUTED,
    RULE,
    WARNING,
    heading,
    inches,
    k_axis,
    label,
    spread,
)
from whichk.result.result import Result

MOST_DOTS = 25  # on a longer curve, they shrink


class Pen(NamedTuple):
    color: str
    dashes: Any


PENS = (
    Pen(INK, "-"),
    Pen(WARNING, (0, (4, 1.5))),
    Pen("#00795a", (0, (1, 1))),
    Pen("#7b5ea7", (0, (4, 1, 1, 1))),
)


def finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, np.nan)


def known(*curves: np.ndarray) -> list[np.ndarray]:
    """The k and the curves, without the unscored k between scored ones, at which a line would break."""
    is_known = np.isfinite(np.sum(curves, axis=0))
    is_between = np.maximum.accumulate(is_known) & np.maximum.accumulate(is_known[::-1])[::-1]
    return [values[is_known | ~is_between] for values in (np.arange(len(is_known)) + 1, *curves)]


def frame(
    ax: Axes, result: Result, k: int | None, title: str, finding: str, measure: str, ks: Sequence[int] = ()
) -> None:
    """The heading and the axes: over `ks`, or else over all k."""
    heading(ax, title, finding)
    k_axis(ax, max(ks, default=len(result.ks)), k or marked_k(result), min(ks, default=1))
    ax.set(ylabel=measure, ymargin=0.08)
    ax.grid(axis="y", color=RULE, linewidth=0.6)
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0)


def as_shares(ax: Axes) -> None:
    ax.set_ylim(-0.02, 1.04)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def draw_methods(ax: Axes, curves: Sequence[Curve], names: Sequence[str] = ()) -> None:
    """Each method's scores, errors, threshold and pick, with any `names` at the ends of the lines."""
    ends = []
    for found, pen in zip(curves, PENS, strict=False):
        scores = finite(found.scores)
        if found.errors is not None:
            draw_band(ax, scores, finite(found.errors), pen)
        if (threshold := found.details.get("threshold")) is not None:
            ax.axhline(threshold, color=MUTED, linewidth=0.8, linestyle=(0, (4, 3)))
            ends.append((f"threshold\n{threshold:g}", threshold, MUTED))
        _draw_infinite(ax, found.scores, pen)
        draw_line(ax, scores, pen)
        draw_ring(ax, scores, found.favourite)
    ends += [
        (name, last(found.scores), pen.color) for name, found, pen in zip(names, curves, PENS, strict=False)
    ]
    if ends:
        name_lines(ax, ends)


def draw_line(ax: Axes, scores: np.ndarray, pen: Pen = PENS[0]) -> None:
    dots: dict[str, Any] = {
        "marker": "o",
        "markersize": 3.6 if len(scores) <= MOST_DOTS else 2,
        "markeredgewidth": 0,
    }
    ax.plot(*known(scores), color=pen.color, linestyle=pen.dashes, linewidth=1.3, **dots)


def draw_band(ax: Axes, scores: np.ndarray, errors: np.ndarray, pen: Pen = PENS[0]) -> None:
    draw_between(ax, scores - errors, scores + errors, pen.color, 0.12)


def draw_between(ax: Axes, lower: np.ndarray, upper: np.ndarray, color: str, alpha: float) -> None:
    ks, lower, upper = known(lower, upper)
    ax.fill_between(ks, lower, upper, color=color, alpha=alpha, linewidth=0)


def draw_ring(ax: Axes, scores: np.ndarray, k: int | None) -> None:
    if k and np.isfinite(scores[k - 1]):
        ax.plot(
            k, scores[k - 1], "o", ms=10, mfc="none", mec=ACCENT, mew=1.6, clip_on=False, zorder=3, gid=ANSWER
        )


def last(scores: np.ndarray) -> float:
    """The last finite score, or 0."""
    return float(scores[np.isfinite(scores)][-1:].sum())


def name_lines(ax: Axes, ends: Sequence[tuple[str, float, str]]) -> None:
    """(name, height, colour) in the right margin, pushed apart where they would overlap."""
    low, high = ax.get_ylim()
    places = (np.array([height for _, height, _ in ends]) - low) / (high - low)
    spacing = 0.15 * max(name.count("\n") + 1 for name, _, _ in ends) / inches(ax)[1]
    for (name, _, color), place in zip(ends, spread(places, spacing), strict=True):
        label(ax, 1, place, name, 3, transform=ax.transAxes, color=color, va="center")


def _draw_infinite(ax: Axes, scores: np.ndarray, pen: Pen) -> None:
    across = ax.get_xaxis_transform()
    for edge, marker, infinity in ((0.97, "^", np.inf), (0.03, "v", -np.inf)):
        if len(ks := np.flatnonzero(scores == infinity) + 1):
            ax.plot(ks, [edge] * len(ks), marker, color=pen.color, markersize=5, transform=across)
            label(ax, ks[0], edge, "infinite", -6, transform=across, ha="right")
