"""Rows, centres and boundaries on a plane."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import CircleCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, Transform
from numpy.typing import ArrayLike

from whichk.plots.canvas import axes
from whichk.plots.colors import ink_on, palette
from whichk.plots.style import FAINT, INK, MUTED, PAPER, inches, label

BADGE = 15  # points across, where there is room
DODGES = np.array([(0, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)]) / np.sqrt(2)  # in order of preference


def partition(
    points: ArrayLike,
    labels: ArrayLike | None = None,
    centers: ArrayLike | None = None,
    *,
    boundaries: bool = True,
    colors: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw any clustering of points on a plane. The limits follow the points alone, so frames line up.

    Parameters
    ----------
    points : array of shape (n, 2)
    labels : array of shape (n,), optional
        Points without a label, or with -1, are grey.
    centers : array of shape (k, 2), optional
    boundaries : bool
        Whether to tint the region that is nearest to each centre.
    colors : sequence of str, optional
        One for each cluster; by default `palette(k)`.
    """
    points = np.asarray(points, float)
    if points.ndim != 2 or points.shape[1] != 2 or not len(points):
        raise ValueError(f"points has shape {points.shape}, but must be (n, 2). Draw a result with scatter.")
    labels = np.full(len(points), -1) if labels is None else np.asarray(labels)
    centers = np.empty((0, 2)) if centers is None else np.asarray(centers, float)
    colors = colors or palette(max(labels.max() + 1, len(centers)))
    ax = axes(ax)
    fit_limits(ax, points)
    draw_points(ax, points, labels, colors)
    if boundaries and len(centers):
        draw_regions(ax, centers, np.ones(2), colors)
    draw_centers(ax, centers, colors, points, labels)
    return ax


def fit_limits(ax: Axes, points: np.ndarray, aspect: float | None = 1) -> None:
    """Show `points`, and nothing drawn later. With an `aspect` of None they are stretched to fit."""
    ax.update_datalim(points)
    ax.margins(0.06)
    ax.autoscale_view()
    if aspect and np.ptp(points, axis=0).all():
        ax.set_aspect(aspect, adjustable="datalim")


def draw_points(
    ax: Axes,
    points: np.ndarray,
    labels: np.ndarray,
    colors: Sequence[str],
    is_cross: np.ndarray | None = None,
) -> None:
    """A line of markers for each cluster, which draws several times as fast as a scatter of many colours."""
    size = float(np.clip(22 * min(inches(ax)) ** 0.5 / len(points) ** 0.37, 1.7, 6))
    opacity = float(np.clip(1.7 - 0.3 * np.log10(len(points)), 0.55, 0.9))
    is_cross = np.zeros(len(points), bool) if is_cross is None else is_cross
    for marker, edge, rows in (("o", 0, ~is_cross), ("x", size / 6, is_cross)):
        for cluster in np.unique(labels[rows]):
            x, y = points[rows & (labels == cluster)].T
            color = colors[cluster] if cluster >= 0 else MUTED
            line = Line2D(
                x, y, linestyle="", marker=marker, markersize=size, markeredgewidth=edge, color=color
            )
            line.set(alpha=opacity, rasterized=len(points) > 400, in_layout=False, snap=False)
            ax.add_artist(line)  # unlike add_line, this leaves the limits alone


def draw_regions(ax: Axes, centers: np.ndarray, factors: np.ndarray, colors: Sequence[str]) -> None:
    """Voronoi cells of `centers`, which are in the clustered space: the axes' scales times `factors`."""
    corners = ax.transScale.transform(ax.dataLim.get_points()) * factors
    reach = 4 * np.ptp(np.vstack([corners, centers]), axis=0).max() or 1
    middle = corners.mean(axis=0)
    box = np.ptp(corners, axis=0)
    box = np.where(box > 0, np.minimum(reach, 40 * box), reach) * [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    cells = [(_cell(center, centers - middle, box) + middle) / factors for center in centers - middle]
    regions = PolyCollection(
        cells,
        facecolors=to_rgba_array(colors[: len(cells)], 0.09),
        edgecolors=FAINT,
        linewidths=0.6,
        transform=ax.transLimits + ax.transAxes,
        zorder=0.5,
    )
    ax.add_collection(regions, autolim=False).set_in_layout(False)


def draw_centers(
    ax: Axes, centers: np.ndarray, colors: Sequence[str], points: np.ndarray, labels: np.ndarray
) -> None:
    """Numbered badges. One that would hide its cluster or another badge stands beside a dot instead."""
    clusters = np.flatnonzero(np.isfinite(centers).all(axis=1))
    diameter = float(np.clip(19 * np.sqrt(np.prod(inches(ax)) / max(len(clusters), 1)), 9, BADGE))
    ax.apply_aspect()
    to_points = ax.transData + Affine2D().scale(72 / ax.figure.dpi)
    places, on_page = to_points.transform(centers[clusters]), to_points.transform(points)
    spots, inside = places.copy(), ax.viewLim.transformed(to_points).padded(-diameter / 2)
    for i, cluster in enumerate(clusters):
        reaches = np.hypot(*(on_page[labels == cluster] - places[i]).T)
        radius = np.quantile(reaches, 0.75) if len(reaches) else np.inf
        is_hidden = radius < 0.7 * diameter
        choices = places[i] + (
            DODGES[1:] * (max(radius, 3) + 0.6 * diameter) if is_hidden else DODGES * diameter
        )
        others = np.vstack([spots[:i], np.delete(places, i, 0) if is_hidden else places[:i]])
        room = np.linalg.norm(choices[:, None] - others, axis=2)
        is_inside = np.array([inside.contains(*choice) for choice in choices]) & is_hidden
        enough = diameter * (1.8 if is_hidden else 0.9)
        spots[i] = choices[(room.min(axis=1, initial=enough) + enough * is_inside).argmax()]
    moved = clusters[(spots != places).any(axis=1)]
    ax.add_artist(
        Line2D(*centers[moved].T, linestyle="", marker=".", color=INK, markersize=3, in_layout=False)
    )
    draw_badges(
        ax, to_points.inverted().transform(spots), clusters, colors, diameter, ax.transData, clipped=True
    )


def draw_badges(
    ax: Axes,
    places: ArrayLike,
    clusters: np.ndarray,
    colors: Sequence[str],
    diameter: float,
    transform: Transform,
    clipped: bool = False,
) -> None:
    """Clusters' numbers on discs of their colours, so that colour never has to speak alone."""
    discs = CircleCollection(
        [np.pi * diameter**2 / 4],
        offsets=places,
        offset_transform=transform,
        facecolors=[colors[cluster] for cluster in clusters],
        edgecolors=PAPER,
        linewidths=diameter / 14,
        zorder=4,
        clip_on=clipped,
    )
    ax.add_collection(discs, autolim=False).set_in_layout(False)
    for (x, y), cluster in zip(np.asarray(places), clusters, strict=True):
        size = diameter * (0.6, 0.56, 0.38)[min(len(str(cluster)), 3) - 1]
        label(
            ax,
            x,
            y,
            str(cluster),
            transform=transform,
            ha="center",
            fontsize=size,
            fontweight="bold",
            color=ink_on(colors[cluster]),
            zorder=5,
            clip_on=clipped,
            in_layout=not clipped,
        )


def _cell(center: np.ndarray, centers: np.ndarray, polygon: np.ndarray) -> np.ndarray:
    """The part of `polygon` nearest to `center`, cut along each bisector that reaches it."""
    toward = centers - center
    halfway = np.einsum("ij,ij->i", toward, toward) / 2
    polygon = polygon - center
    for other in np.argsort(halfway):
        if not len(polygon) or halfway[other] > 2 * np.einsum("ij,ij->i", polygon, polygon).max():
            break
        beyond = polygon @ toward[other] - halfway[other]
        if beyond.max() > 0:
            corners = []
            for i in range(len(polygon)):
                if (beyond[i - 1] > 0) != (beyond[i] > 0):
                    share = beyond[i - 1] / (beyond[i - 1] - beyond[i])
                    corners.append(polygon[i - 1] + share * (polygon[i] - polygon[i - 1]))
                if beyond[i] <= 0:
                    corners.append(polygon[i])
            polygon = np.reshape(corners, (-1, 2))
    return polygon + center
