"""The consensus: which method picks which k, and how likely each candidate is."""

import numpy as np
from matplotlib.axes import Axes

from whichk.plots.canvas import axes
from whichk.plots.names import literal
from whichk.plots.picks import marked_k
from whichk.plots.style import (
    ACCENT,
    BACKING,
    FAINT,
    HIGHLIGHT,
    INK,
    MUTED,
    RULE,
    SMALL,
    bare,
    heading,
    inches,
    label,
)
from whichk.result.result import Result
from whichk.wording import chance

MOST_COLUMNS = 12  # with more k than this, only the picks and the candidates are shown
FLOOR = -0.8  # of the confidence bars, in rows
BARS = 2.2  # the height of the confidence bars' lane, in rows


def consensus(result: Result, *, true_k: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw each method's pick under the confidence of each candidate. `true_k` is marked, if you know it."""
    titles = [found.title for found in result.curves.values()]
    picks = {
        name if titles.count(found.title) > 1 else found.title: found.favourite
        for name, found in result.curves.items()
    }
    marked = marked_k(result)
    chances = {k: confidence for k, confidence in result.candidates if confidence is not None}
    lane = BARS + 0.3 if chances else 0
    ax = axes(ax, (4.8, max(3.5, 1.2 + 0.22 * (len(picks) + lane))))
    backed = {marked, result.k, result.verdict.k, true_k, *chances, *picks.values()}
    every = result.ks.tolist() if len(result.ks) <= MOST_COLUMNS else []
    ks = sorted({int(k) for k in (*backed, *every) if k})
    column = {k: place for place, k in enumerate(ks)}
    ax.set(xlim=(-0.6, len(ks) - 0.4), ylim=(max(len(picks), 1) - 0.4, -0.5 - lane))
    ax.set_xticks(range(len(ks)), [f"{k}\ntrue" if k == true_k else str(k) for k in ks])
    ax.set_xlabel("number of clusters k" + " (unpicked values are skipped)" * (not every))
    ax.get_xticklabels()[column[marked]].set(color=ACCENT, fontweight="bold")
    bare(ax.yaxis)
    half = min(0.42, len(ks) / 16)
    ax.axvspan(column[marked] - half, column[marked] + half, color=HIGHLIGHT, linewidth=0, zorder=0.4)
    if true_k:
        ax.vlines(
            column[true_k], FLOOR, len(picks), colors=INK, linewidths=0.8, linestyles="dashed", zorder=0.6
        )
    _picks(ax, picks, column, marked, min(SMALL + 0.5, 66 * inches(ax)[1] / (len(picks) + lane + 1)))
    if chances:
        _confidence(ax, chances, column, result.k, 1.5 * half)
    finding = f"{len(result.support.get(marked, []))} of {len(picks)} methods point to k = {marked}"
    if result.cut.is_cut:
        finding = f"k = 1 means no natural clusters; the band marks {marked} segments"
    heading(ax, "Consensus", finding)
    return ax


def _picks(ax: Axes, picks: dict[str, int | None], column: dict[int, int], k: int, size: float) -> None:
    side = ax.get_yaxis_transform()
    ax.hlines(range(len(picks)), 0, 1, transform=side, colors=RULE, linewidths=0.7, zorder=0.5)
    for row, (title, pick) in enumerate(picks.items()):
        label(ax, 0, row, dx=-5, transform=side, ha="right", color=INK, fontsize=size, **literal(title, 30))
        if pick is None:
            label(ax, 1, row, "no pick", transform=side, ha="right", fontsize=size - 1, bbox=BACKING)
        else:
            ax.plot(column[pick], row, "o", color=ACCENT if pick == k else MUTED, markersize=0.8 * size)


def _confidence(ax: Axes, chances: dict[int, float], column: dict[int, int], k: int, width: float) -> None:
    side = ax.get_yaxis_transform()
    ax.axhline(FLOOR, color=FAINT, linewidth=0.7)
    label(
        ax,
        0,
        FLOOR - 0.6,
        "Confidence",
        -5,
        transform=side,
        ha="right",
        color=INK,
        fontsize=SMALL + 0.5,
        fontweight="bold",
    )
    heights = -(BARS - 0.8) * np.array(list(chances.values()))
    colors = [ACCENT if other == k else FAINT for other in chances]
    ax.bar([column[other] for other in chances], heights, width, FLOOR, color=colors)
    for (other, confidence), height in zip(chances.items(), heights, strict=True):
        label(
            ax,
            column[other],
            FLOOR + height,
            chance(confidence),
            0,
            1.5,
            ha="center",
            va="bottom",
            color=ACCENT if other == k else MUTED,
            fontsize=SMALL - 1 * (len(column) > 8),
        )
