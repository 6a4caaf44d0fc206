"""Figures of several panels."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import partial
from textwrap import fill

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from whichk.fitting.kmeans import checked_ks
from whichk.plots import curves
from whichk.plots.agreement import consensus
from whichk.plots.canvas import new_figure
from whichk.plots.choices import comparison, coverage
from whichk.plots.grid import MARGIN
from whichk.plots.heatmap import profiles
from whichk.plots.lineage import clustergram
from whichk.plots.rows import scatter
from whichk.plots.silhouettes import silhouette_diagram
from whichk.plots.style import INK
from whichk.result.result import Result

MOST_PANELS = 12


def overview(result: Result) -> Figure:
    """The answer; the clusters, their silhouettes and centres; the consensus, and the main curves."""
    plots: list[Callable[..., Axes]] = [coverage] * bool(result.coverage) + [scatter, silhouette_diagram]
    plots += [profiles] * (len(result.features) > 2)  # else the scatter plot shows the centres
    methods = sorted(result.curves, key=lambda name: name not in curves.OWN_FIGURES)
    plots += [
        comparison if result.cut.is_cut else consensus,
        *(partial(curves.curve, method=name) for name in methods),
    ]
    plots += [curves.elbow] * ("elbow" not in result.curves) + [curves.variance_explained, clustergram]
    figure = new_figure((13.2, 7.6 + 0.24 * max(0, len(result.curves) - 12)))
    for plot, ax in zip(plots, panel_axes(figure, 2, 3), strict=False):
        plot(result, ax=ax)
    return with_banner(figure, result.headline.removesuffix("."))


def with_banner(figure: Figure, text: str) -> Figure:
    x, y = MARGIN / figure.get_figwidth(), 1 - MARGIN / figure.get_figheight()
    text = fill(text, int(7.5 * figure.get_figwidth()))
    figure.suptitle(text, x=x, y=y, ha="left", size=15, weight="bold", color=INK, usetex=False)
    return figure


def silhouette_panels(result: Result, ks: Iterable[int] | None = None) -> Figure:
    """A silhouette diagram beside its scatter plot at each of `ks`: by default four around the chosen k."""
    ks = _checked(result, ks)
    columns = 1 if len(ks) < 4 else 2
    rows = -(-len(ks) // columns)
    figure = new_figure((7.6 * columns, 3.3 * rows))
    grid = iter(panel_axes(figure, rows, 2 * columns, 2 * len(ks)))
    for k in ks:
        silhouette_diagram(result, k, ax=next(grid))
        scatter(result, k, ax=next(grid))
    return figure


def scatter_panels(result: Result, ks: Iterable[int] | None = None) -> Figure:
    """The rows, centres and boundaries at each of `ks`: by default four around the chosen k."""
    ks = _checked(result, ks)
    columns = 2 if len(ks) == 4 else min(3, len(ks))
    rows = -(-len(ks) // columns)
    figure = new_figure((4.4 * columns, 3.5 * rows))
    for k, ax in zip(ks, panel_axes(figure, rows, columns, len(ks)), strict=True):
        scatter(result, k, ax=ax)
    return figure


def ks_around(result: Result, count: int) -> list[int]:
    """Up to `count` fitted k, from 2, in a run that has the chosen one near its middle."""
    ks = result.study.fitted[1:].tolist() or [1]
    first = max(0, min(bisect_left(ks, result.cut.k) - count // 2, len(ks) - count))
    return ks[first : first + count]


def _checked(result: Result, ks: Iterable[int] | None) -> list[int]:
    ks = ks_around(result, 4) if ks is None else [int(k) for k in checked_ks(ks)]
    if len(ks) > MOST_PANELS:
        raise ValueError(f"ks has {len(ks)} values, but at most {MOST_PANELS} fit side by side. Give fewer.")
    return ks


def panel_axes(figure: Figure, rows: int, columns: int, count: int | None = None) -> list[Axes]:
    """Axes that start near their final size, since each figure fits its labels to the room that it has."""
    figure.subplots_adjust(left=0.04, right=0.98, bottom=0.08, top=0.88, wspace=0.25, hspace=0.4)
    return [figure.add_subplot(rows, columns, place + 1) for place in range(count or rows * columns)]
