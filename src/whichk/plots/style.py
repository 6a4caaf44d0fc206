"""The look that all figures share. It is set on each axes, never in rcParams."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.ticker import Formatter, MaxNLocator
from matplotlib.transforms import ScaledTranslation, Transform

from whichk.plots.names import literal

PAPER, INK, MUTED, FAINT, RULE, WASH = "#ffffff", "#1d2733", "#5c6773", "#aab2bb", "#e4e7eb", "#f4f6f8"
ACCENT, HIGHLIGHT, WARNING = "#1f5fa8", "#e3edf8", "#b4451f"
TITLE, LABEL, SMALL = 10.5, 9, 8  # points
BACKING = {
    "facecolor": PAPER,
    "alpha": 0.85,
    "linewidth": 0,
    "boxstyle": "round,pad=0.2",
}  # for text over marks
LETTER = 0.66 / 72  # a digit's width in inches, for each point of its size
ANSWER = "answer"  # the gid of whatever gives a pick away
HEADINGS = ("title", "finding")  # gids


def dress(ax: Axes) -> Axes:
    ax.set(facecolor=PAPER, axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set(color=FAINT, linewidth=0.7)
    ax.tick_params(color=FAINT, labelcolor=MUTED, labelsize=SMALL, length=2.5, width=0.7)
    ax.grid(False)
    for axis in (ax.xaxis, ax.yaxis):
        axis.label.set(color=MUTED, fontsize=LABEL)
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], min_n_ticks=3))
        axis.set_major_formatter(Numbers())
    return ax


def heading(ax: Axes, title: str, finding: str = "") -> None:
    """What the figure is, and under it what the figure shows."""
    text = ax.set_title("", loc="left", y=1, pad=22 if finding else 8, gid=HEADINGS[0])
    text.set(size=TITLE, weight="bold", color=INK, **literal(title, 42))
    where = shifted(ax, ax.transAxes, 0, 9)
    ax.text(
        0,
        1,
        finding,
        transform=where,
        fontsize=SMALL + 0.5,
        color=MUTED,
        usetex=False,
        in_layout=False,
        gid=HEADINGS[1],
    )


def label(ax: Axes, x: float, y: float, text: str, dx: float = 0, dy: float = 0, **style: Any) -> None:
    """Small text, `dx` and `dy` points away from a place."""
    where = shifted(ax, style.pop("transform", ax.transData), dx, dy)
    usual: dict[str, Any] = {"fontsize": SMALL, "color": MUTED, "va": "center_baseline", "usetex": False}
    ax.text(x, y, text, transform=where, **usual | style)


def footnotes(ax: Axes, notes: Sequence[str]) -> None:
    """Lines of small print under the label of the x axis."""
    if notes:
        corner = (ax.transAxes, ax.xaxis.label)
        text = ax.annotate("\n".join(notes), (1, 0), (0, -4), corner, "offset points", annotation_clip=False)
        text.set(ha="right", va="top", fontsize=SMALL, color=MUTED, usetex=False)


def shifted(ax: Axes, transform: Transform, dx: float, dy: float) -> Transform:
    return transform + ScaledTranslation(dx / 72, dy / 72, ax.figure.dpi_scale_trans)


def nothing_to_draw(ax: Axes, title: str, why: str) -> Axes:
    heading(ax, title)
    ax.set(xticks=[], yticks=[], facecolor=WASH)
    ax.spines[:].set_visible(False)
    label(ax, 0.5, 0.5, why, transform=ax.transAxes, ha="center", fontsize=LABEL)
    return ax


def k_axis(ax: Axes, top: int, marked: int, first: int = 1) -> None:
    """Whole numbers from `first` to `top`, with a band behind the k that is `marked`."""
    span = top - first + 1
    rounded = MaxNLocator(12, steps=[1, 2, 5, 10], integer=True).tick_values(first, max(top, first + 1))
    ticks = np.union1d([k for k in rounded if first <= k <= top], [first + (12 < span <= 24)])
    ticks = np.union1d(ticks[np.abs(ticks - marked) > span / 16], [marked])
    margin = max(0.5, span / 50)
    ax.set(xlim=(first - margin, top + margin), xticks=ticks, xlabel="number of clusters k")
    half = max(0.3, span / 150)
    ax.axvspan(marked - half, marked + half, color=HIGHLIGHT, linewidth=0, zorder=0.4, gid=ANSWER)
    ax.get_xticklabels()[int(np.searchsorted(ticks, marked))].set(color=ACCENT, fontweight="bold")


def hide_answer(ax: Axes) -> Axes:
    """Take the chosen k, the method's pick and the subtitle off a curve, to judge it by eye first."""
    for artist in ax.get_children():
        if artist.get_gid() in (ANSWER, HEADINGS[1]):
            artist.set_visible(False)
    for text in ax.get_xticklabels():
        text.set(color=MUTED, fontweight="normal")
    ax.xaxis.set_major_locator(MaxNLocator(12, steps=[1, 2, 5, 10], integer=True))
    return ax


def bare(axis: Axis) -> None:
    """No ticks and no spine, for an axis whose places are labelled directly."""
    axis.set_ticks([])
    axis.axes.spines["bottom" if isinstance(axis, XAxis) else "left"].set_visible(False)


def inches(ax: Axes) -> tuple[float, float]:
    """The room that `ax` has, near enough before layout."""
    return ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi


def spread(places: np.ndarray, spacing: float) -> np.ndarray:
    """Places from 0 to 1, moved just enough to be `spacing` apart."""
    order, moved = np.argsort(places, kind="stable"), places.copy()
    rungs = spacing * np.arange(len(order))
    moved[order] = (
        np.maximum.accumulate(places[order] - rungs).clip(spacing / 2, 1 - rungs[-1] - spacing / 2) + rungs
    )
    return moved


def number(value: float, step: float = 0) -> str:
    """A short figure: three digits, or as many as it takes to tell apart values that differ by `step`."""
    size = abs(value)
    if not np.isfinite(size):
        return "\N{EN DASH}"
    if size <= 1e-6 * step:
        return "0"
    power = int(np.floor(np.log10(size)))
    digits = int(np.clip(power - np.floor(np.log10(step or size)) + 1, 3, 15))
    if 1e-4 <= size < 1e15:
        text = f"{size:,.{max(0, digits - 1 - power)}f}"
        text = text.rstrip("0").rstrip(".") if "." in text else text
    else:
        text = f"{size:.{digits}g}"
    return "\N{MINUS SIGN}" * bool(value < 0) + text


def numbers(values: np.ndarray, step: float) -> list[str]:
    """Figures to be read together. Large ones are in thousands (k), millions (M), billions or trillions."""
    largest = np.abs(values).max(initial=0)
    if not 1e5 <= largest < 1e15 or 0 < step < largest / 1e4:
        return [number(value, step) for value in values]
    powers = (np.log10(np.maximum(np.abs(values), 1)) + 1e-4) // 3
    return [
        number(value / 1000**power, step / 1000**power) + ("", "k", "M", "B", "T", "Q")[int(power)]
        for value, power in zip(values, powers, strict=True)
    ]


class Numbers(Formatter):
    """Tick labels that stand alone, with no offset or power of ten in a corner."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return number(x, abs(x) * 1e-4)

    def format_ticks(self, values: Any) -> list[str]:
        steps = np.abs(np.diff(values))
        is_even = len(steps) and np.allclose(steps, steps[0], rtol=1e-3, atol=0)
        texts = numbers(np.asarray(values), steps[0] if is_even else 0)
        if isinstance(self.axis, XAxis) and len(steps):  # long labels take turns
            scale = self.axis.get_transform()
            apart = np.abs(np.diff(scale.transform(values))).min() / np.ptp(
                scale.transform(self.axis.get_view_interval())
            )
            every = int(np.ceil(LETTER * SMALL * max(map(len, texts)) / (apart * inches(self.axis.axes)[0])))
            texts = [text * (place % every == len(texts) // 2 % every) for place, text in enumerate(texts)]
        return texts
