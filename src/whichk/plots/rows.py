"""The rows themselves, coloured by cluster: on two columns, two principal components, or one column."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PolyCollection
from matplotlib.scale import FuncScale
from matplotlib.ticker import FixedLocator, MaxNLocator

from whichk.plots.canvas import axes
from whichk.plots.colors import cluster_colors
from whichk.plots.key import draw_key
from whichk.plots.maps import frame_map
from whichk.plots.marks import BADGE, draw_badges, draw_centers, draw_points, draw_regions, fit_limits
from whichk.plots.names import feature_texts
from whichk.plots.style import FAINT, Numbers, footnotes, heading, inches, shifted
from whichk.plots.view import (
    View,
    cluster_means,
    counting_features,
    map_of,
    ordinary_weights,
    pieces,
    shown_at,
    view_of,
)
from whichk.result.digits import is_in_days
from whichk.result.result import Result
from whichk.wording import counted, percent

FAR = 2  # widths of the bulk of the rows; those further out would squash it, so they are left outside
FLATTEST = 4  # clusters longer than this, for their width, are stretched to fill the figure
MOST_BINS = 80


def scatter(result: Result, k: int | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw a sample of the rows with the centres, at `k` or else as chosen.

    Two columns are drawn in their own units with the decision boundaries, or as a map if they are a place.
    More are drawn on their first two principal components, and one as a histogram.
    """
    result = shown_at(result, k)
    return _rows(axes(ax), result, view_of(result))


def places(result: Result, k: int | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the rows on a map, also where other columns were clustered beside the latitude and longitude."""
    result = shown_at(result, k)
    if (view := map_of(result)) is None:
        raise ValueError("A map needs a latitude and a longitude. Give both the kind 'coordinate' in kinds.")
    return _rows(axes(ax), result, view)


def _rows(ax: Axes, result: Result, view: View) -> Axes:
    centers = _centers(result, view)
    if view.shares is None:
        _column_axes(ax, result, view)
    else:
        for axis, share, number in zip((ax.xaxis, ax.yaxis), view.shares, (1, 2), strict=False):
            axis.set_label_text(f"principal component {number} ({percent(share)})")
    near = _near(ax, view.points, ordinary_weights(result), centers)
    facts, notes = [counted(result.rows, "row")], _out_of_view(result, ~near, centers)
    if view.points.shape[1] == 1:
        _histogram(ax, result, view, near, centers)
    else:
        notes += _plane(ax, result, view, near, centers)
        if len(view.drawn) < result.rows:
            facts = [f"{len(view.drawn):,} of {result.rows:,} rows"]
        if view.shares is not None:
            facts.append(f"this view shows {percent(view.shares.sum())} of the variance")
    heading(ax, pieces(result), "; ".join(facts))
    footnotes(ax, notes)
    draw_key(ax, result, 24 + 11 * (len(notes) + len(ax.get_xlabel().splitlines())))
    return ax


def _centers(result: Result, view: View) -> np.ndarray:
    means = cluster_means(result, view.points, result.k)
    if view.shares is not None or result.study.cosine:  # its centres are directions, far from the rows
        return means
    centers = result.fits.centers_at(result.k)[:, view.features].astype(float)
    if view.is_map:
        centers[:, 0] += 360 * np.round((means[:, 0] - centers[:, 0]) / 360)
    return np.where(np.isnan(means), np.nan, centers)


def _out_of_view(result: Result, is_far: np.ndarray, centers: np.ndarray) -> list[str]:
    sample = result.sample
    if not is_far.any():
        return []
    count = counted(len(np.unique(sample.positions[is_far])), "far row")
    if not sample.is_whole:
        estimate = result.rows * sample.weights[is_far].sum() / sample.weights.sum()
        count = f"about {counted(max(1, int(float(f'{estimate:.2g}'))), 'far row')}"
    unseen = int(np.isnan(centers[:, 0]).sum())
    return [f"{count} out of view" + f", and with them {unseen} of the {pieces(result)}" * bool(unseen)]


def _column_axes(ax: Axes, result: Result, view: View) -> None:
    """A column that was clustered on a log scale is drawn on that scale, with ticks in its own units."""
    knees, ordinary = result.fits.space.knees, view.points[ordinary_weights(result) > 0]
    for j, axis, length, column in zip(
        view.features, (ax.xaxis, ax.yaxis), inches(ax), ordinary.T, strict=False
    ):
        [text] = feature_texts(result, [j], int(13 * length), 3)
        if knees is not None and knees[j] > 0:
            _log_axis(axis, knees[j], column)
            text["text"] += " (log scale)"
        if is_in_days(result.data.schema, j):
            axis.set_major_locator(MaxNLocator(4, integer=True))
            axis.set_major_formatter(lambda day, _: str(np.datetime64(int(day), "D")))
        axis.label.set(**text)


def _log_axis(axis: Axis, knee: float, column: np.ndarray) -> None:
    def forward(x: Any) -> np.ndarray:
        return np.sign(x) * np.log1p(np.abs(x) / knee)

    def inverse(x: Any) -> np.ndarray:
        return np.sign(x) * np.expm1(np.abs(x).clip(max=300)) * knee

    axis.axes.set(**{f"{axis.axis_name}scale": FuncScale(axis, (forward, inverse))})  # type: ignore[attr-defined]
    span = np.ptp(forward(column))
    decades = 10.0 ** np.arange(np.floor(np.log10(knee)) - 1, np.log10(max(knee, np.abs(column).max())) + 2)
    ticks = np.zeros(1)
    for multiple in (1, 3) if span > 3.5 else (1, 5, 2, 3):  # the roundest first, as long as there is room
        for tick in np.outer(multiple * decades[::-1], (1, -1)).ravel():
            if np.abs(forward(ticks) - forward(tick)).min() > span / 6:
                ticks = np.append(ticks, tick)
    axis.set(major_locator=FixedLocator(np.sort(ticks).tolist()), major_formatter=Numbers())


def _near(ax: Axes, points: np.ndarray, weights: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """The rows within the frame, which holds those with a weight, unless a few of them lie far out."""
    near = np.ones(len(points), bool)
    for axis, column, of_centers in zip((ax.xaxis, ax.yaxis), points.T, centers.T, strict=False):
        column, of_centers = (axis.get_transform().transform(values) for values in (column, of_centers))
        bulk = np.append(
            np.quantile(column, [0.02, 0.98], weights=weights, method="inverted_cdf"), of_centers
        )
        low, high = np.nanmin(bulk), np.nanmax(bulk)
        framed = column[weights > 0]
        if low < high and np.ptp(framed) > (1 + FAR) * (high - low):
            framed = framed[np.abs(framed - (low + high) / 2) <= high - low]
        margin = 0.2 * np.ptp(framed)  # a row just outside does no harm
        near &= (column >= framed.min() - margin) & (column <= framed.max() + margin)
    return near


def _plane(ax: Axes, result: Result, view: View, near: np.ndarray, centers: np.ndarray) -> list[str]:
    """Draw the rows, and say what a reader must know of how they are drawn."""
    k, space, colors = result.k, result.fits.space, cluster_colors(result, result.k)
    features, notes = list(view.features), []
    factors = space.factors[features] if features and space.factors is not None else np.ones(2)
    if view.is_map:
        frame_map(ax, view.points[near])
    elif _is_flat(result, ax.transScale.transform(view.points) * factors):
        fit_limits(ax, view.points[near], None)
        notes.append("one axis is stretched, so distances are not to scale")
    else:
        fit_limits(ax, view.points[near], factors[1] / factors[0])
    drawn = view.drawn[near[view.drawn]]
    points, labels, holes = view.points[drawn], result.study.labels_at(k)[drawn], result.sample.holes
    is_guess = None if holes is None else holes[drawn][:, features or counting_features(result)].any(axis=1)
    draw_points(ax, points, labels, colors, is_guess)
    if is_guess is not None and is_guess.any():
        notes.append("crosses: rows with a missing value, placed by a guess")
    if k > 1 and features and not (view.is_map or space.cosine) and result.study.fitter.is_kmeans:
        draw_regions(ax, result.fits[k].centers[:, features], factors, colors)
    draw_centers(ax, centers, colors, points, labels)
    return notes


def _is_flat(result: Result, points: np.ndarray) -> bool:
    """Judged by the recommended clusters: round ones look round, however far apart, and at every k."""
    k = result.verdict.segments
    offsets = np.nan_to_num(points - cluster_means(result, points, k)[result.study.labels_at(k)])
    narrow, wide = np.sort(ordinary_weights(result) @ offsets**2)
    return bool(wide > FLATTEST**2 * narrow)


def _histogram(ax: Axes, result: Result, view: View, near: np.ndarray, centers: np.ndarray) -> None:
    k, study, colors = result.k, result.study, cluster_colors(result, result.k)
    scale = ax.xaxis.get_transform()
    positions = scale.transform(view.points[near, 0])
    edges = _bin_edges(positions)
    counts = np.histogram2d(
        study.labels_at(k)[near], positions, [np.arange(k + 1), edges], weights=study.weights[near]
    )[0]
    tops, x = counts.cumsum(axis=0), np.repeat(scale.inverted().transform(edges), 2)[1:-1]
    outlines = [
        np.c_[np.r_[x, x[::-1]], np.r_[top.repeat(2), (top - count).repeat(2)[::-1]]]
        for top, count in zip(tops, counts, strict=True)
    ]
    ax.add_collection(PolyCollection(outlines, facecolors=colors, linewidths=0, alpha=0.85))
    ax.set(xlim=(x[0], x[-1]), ylim=(0, 1.16 * tops.max()), ylabel="rows")
    ax.locator_params(axis="y", integer=True)
    across = ax.get_xaxis_transform()
    if study.fitter.is_kmeans and view.features and not study.cosine:
        ordered = np.sort(scale.transform(result.fits.centers_at(k)[:, view.features[0]]))
        borders = scale.inverted().transform((ordered[1:] + ordered[:-1]) / 2)
        ax.vlines(borders, 0, 1, transform=across, colors=FAINT, linewidths=0.7)
    diameter = float(np.clip(60 * inches(ax)[0] / k, 7, BADGE))
    under_top = shifted(ax, across, 0, -diameter * 0.6)
    seen = np.flatnonzero(np.isfinite(centers[:, 0]))
    draw_badges(
        ax, np.c_[centers[seen, 0], np.ones(len(seen))], seen, colors, diameter, under_top, clipped=True
    )


def _bin_edges(places: np.ndarray) -> np.ndarray:
    """Rounded values get a whole number of their steps in each bin, or the bars would alternate in height."""
    values = np.unique(places)
    if len(values) == 1:
        return values[0] + np.array([-1.5, -0.5, 0.5, 1.5]) * max(1, abs(values[0]) * 1e-6)
    span = values[-1] - values[0]
    step = max(np.diff(values).min(), span * 1e-9)
    width = step * np.ceil(span / np.clip(2.2 * np.sqrt(len(places)), 8, MOST_BINS) / step)
    return values[0] - step / 2 + width * np.arange(-1, span // width + 3)
