"""The look that all figures share. It is set on each axes, never in rcParams."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import Formatter, MaxNLocator
from matplotlib.transforms import ScaledTranslation, Transform

PAPER, INK, MUTED, FAINT, RULE, WASH = "#ffffff", "#1d2733", "#5c6773", "#aab2bb", "#e4e7eb", "#f4f6f8"
ACCENT, HIGHLIGHT, WARNING = "#1f5fa8", "#e3edf8", "#b4451f"
TITLE, LABEL, SMALL = 10.5, 9, 8  # points
ANSWER = "answer"  # the gid of whatever gives a pick away


def dress(ax: Axes) -> Axes:
    ax.set(facecolor=PAPER, axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set(color=FAINT, linewidth=0.7)
    ax.tick_params(color=FAINT, labelcolor=MUTED, labelsize=SMALL, length=2.5, width=0.7)
    ax.grid(False)
    for axis in (ax.xaxis, ax.yaxis):
        axis.label.set(color=MUTED, fontsize=LABEL)
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(Numbers())
    return ax


def heading(ax: Axes, title: str, finding: str = "", **title_font: Any) -> None:
    """What the figure is, and under it what the figure shows."""
    font = {"fontsize": TITLE, "fontweight": "bold", "color": INK} | title_font
    ax.set_title(title, loc="left", y=1, pad=20 if finding else 8, **font)
    where = shifted(ax, ax.transAxes, 0, 7)
    ax.text(
        0,
        1,
        finding,
        transform=where,
        fontsize=SMALL + 0.5,
        color=MUTED,
        usetex=False,
        in_layout=False,
        gid=ANSWER,
    )


def label(ax: Axes, x: float, y: float, text: str, dx: float = 0, dy: float = 0, **style: Any) -> None:
    """Small text, `dx` and `dy` points away from a place."""
    where = shifted(ax, style.pop("transform", ax.transData), dx, dy)
    usual = {"fontsize": SMALL, "color": MUTED, "va": "center_baseline", "usetex": False}
    ax.text(x, y, text, transform=where, **usual | style)


def shifted(ax: Axes, transform: Transform, dx: float, dy: float) -> Transform:
    return transform + ScaledTranslation(dx / 72, dy / 72, ax.figure.dpi_scale_trans)  # type: ignore[arg-type]


def nothing_to_draw(ax: Axes, title: str, why: str) -> Axes:
    heading(ax, title)
    ax.set(xticks=[], yticks=[], facecolor=WASH)
    ax.spines[:].set_visible(False)
    label(ax, 0.5, 0.5, why, transform=ax.transAxes, ha="center", fontsize=LABEL)
    return ax


def k_axis(ax: Axes, top: int, marked: int) -> None:
    """Whole numbers from 1 to `top`, with a band behind the k that is `marked`."""
    ticks = np.asarray(MaxNLocator(12, steps=[1, 2, 5, 10], integer=True).tick_values(1, max(top, 2)))
    ticks = np.union1d(ticks[(ticks >= 1) & (ticks <= top)], [1] if top <= 12 or top > 24 else [2])
    ticks = np.union1d(ticks[np.abs(ticks - marked) > top / 20], [marked])
    margin = max(0.5, top / 50)
    ax.set(xlim=(1 - margin, top + margin), xticks=ticks, xlabel="number of clusters k")
    half = max(0.3, top / 150)
    ax.axvspan(marked - half, marked + half, color=HIGHLIGHT, linewidth=0, zorder=0.4, gid=ANSWER)
    ax.get_xticklabels()[int(np.searchsorted(ticks, marked))].set(color=ACCENT, fontweight="bold")


def hide_answer(ax: Axes) -> Axes:
    """Take the chosen k, the method's pick and the subtitle off a curve, to judge it by eye first."""
    for artist in ax.get_children():
        if artist.get_gid() == ANSWER:
            artist.set_visible(False)
    for text in ax.get_xticklabels():
        text.set(color=MUTED, fontweight="normal")
    ax.xaxis.set_major_locator(MaxNLocator(12, steps=[1, 2, 5, 10], integer=True))
    return ax


def bare(axis: Axis) -> None:
    """No ticks and no spine, for an axis whose places are labelled directly."""
    axis.set_ticks([])
    axis.axes.spines["bottom" if axis is axis.axes.xaxis else "left"].set_visible(False)


def inches(ax: Axes) -> tuple[float, float]:
    """The room that `ax` has, near enough before layout."""
    width, height = ax.bbox.size / ax.figure.dpi
    return width, height


def spread(places: np.ndarray, spacing: float) -> np.ndarray:
    """Places from 0 to 1, moved just enough to be `spacing` apart."""
    order, moved = np.argsort(places, kind="stable"), places.copy()
    rungs = spacing * np.arange(len(order))
    moved[order] = np.minimum(np.maximum.accumulate(places[order] - rungs), 1 - rungs[-1]) + rungs
    return moved


def number(value: float, step: float = 0) -> str:
    """A short figure: three digits, or as many as it takes to tell apart values that differ by `step`."""
    if not np.isfinite(value):
        return "\N{EN DASH}"
    size = abs(value)
    if size <= 1e-6 * step or size == 0:
        return "0"
    digits = int(np.clip(np.floor(np.log10(size)) - np.floor(np.log10(step or size)) + 1, 3, 15))
    if not 1e-4 <= size < 1e15:
        text = f"{size:.{digits}g}"
    elif size >= 1e5 and digits <= 4:
        power = int(np.log10(size) // 3)
        text = f"{size / 1000**power:.{digits}g}{' kMBT'[power]}"
    else:
        text = f"{size:,.{max(0, digits - 1 - int(np.floor(np.log10(size))))}f}"
        text = text.rstrip("0").rstrip(".") if "." in text else text
    return "\N{MINUS SIGN}" * bool(value < 0) + text


def percent(share: float) -> str:
    """Never 0% or 100% by rounding alone."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


class Numbers(Formatter):
    """Tick labels that stand alone, with no offset or power of ten in a corner."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return number(x, abs(x) * 1e-4)

    def format_ticks(self, values: Any) -> list[str]:
        step = float(np.abs(np.diff(values)).min()) if len(values) > 1 else 0
        even = len(values) > 1 and np.allclose(np.abs(np.diff(values)), step, atol=0)
        if even and np.abs(values).max() >= 1e5 and step >= 1e4:  # 50k beside 100k, rather than 50,000
            return [
                number(value / 1000) + "k" if 1e4 <= abs(value) < 1e5 else number(value, step)
                for value in values
            ]
        return [number(value, step if even else 0) for value in values]
