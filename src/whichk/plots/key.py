"""The names that the user gave the clusters."""

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from whichk.plots.colors import cluster_colors
from whichk.plots.names import literals
from whichk.plots.style import INK, LETTER, SMALL, inches, shifted
from whichk.result.result import Result


def draw_key(ax: Axes, result: Result, drop: float) -> None:
    """The colour, number and name of each named cluster, `drop` points under the axes."""
    if not (names := dict(sorted(result.given_names.items()))):
        return
    texts = dict(zip(names, literals(list(names.values()), 40, [""] * len(names)), strict=True))
    colors, longest = cluster_colors(result, result.k), max(len(text["text"]) for text in texts.values())
    key = ax.legend(
        [Line2D([], [], linestyle="", marker="o", color=colors[j]) for j in texts],
        list(map(str, texts)),
        loc="upper left",
        bbox_to_anchor=(0, 0),
        bbox_transform=shifted(ax, ax.transAxes, 0, -drop),
        ncols=max(1, int(inches(ax)[0] / (0.85 * LETTER * SMALL * (longest + 8)))),
        fontsize=SMALL,
        frameon=False,
        borderpad=0,
        borderaxespad=0,
        handlelength=1,
        handletextpad=0.3,
        columnspacing=1.2,
    )
    for entry, (j, text) in zip(key.get_texts(), texts.items(), strict=True):
        entry.set(**text | {"text": f"{j}  {text['text']}"}, color=INK)
