"""What sets the clusters apart: a heat map of their centres."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from whichk.data.columns.space import moments
from whichk.engines.threads import single_threaded_blas
from whichk.plots.canvas import axes
from whichk.plots.colors import BELOW_TO_ABOVE, cluster_colors, ink_on
from whichk.plots.marks import draw_badges
from whichk.plots.names import feature_texts
from whichk.plots.style import INK, LETTER, PAPER, SMALL, bare, heading, inches, label, numbers, shifted
from whichk.plots.view import cluster_means, shown_at
from whichk.result.result import Result

MOST_FEATURES = 12
LIMIT = 2  # standard deviations, at which the colours are full
SMALLEST = 5.5  # points; cells too narrow for numbers of this size go without
ROW_HEIGHT = 0.3  # inches


def profiles(result: Result, k: int | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the centres in the input's units, tinted by how far they lie from the overall mean.

    Of more than twelve columns, it shows those that best tell the clusters apart.
    """
    result = shown_at(result, k)
    k, (features, deviations) = result.k, telling_features(result)
    ax = axes(ax, (float(np.clip(2 + 0.55 * k, 4.8, 11)), 1.5 + ROW_HEIGHT * max(len(features), 2)))
    width, height = inches(ax)
    names = feature_texts(result, features, int(np.clip(5.5 * width, 14, 32)))
    width -= max(len(name["text"]) for name in names) * SMALL * LETTER * 0.85 - 0.15 * width
    mesh = ax.pcolormesh(
        deviations,
        cmap=BELOW_TO_ABOVE,
        norm=Normalize(-LIMIT, LIMIT),
        edgecolors=PAPER,
        linewidth=min(1.2, 15 / k),
    )
    ax.set_ylim(len(features), 0)
    for axis in (ax.xaxis, ax.yaxis):
        bare(axis)
    size = min(SMALL, 60 * height / len(features))
    for row, name in enumerate(names):
        label(ax, 0, row + 0.5, dx=-5, ha="right", color=INK, fontsize=size, **name)
    texts = [center_texts(column) for column in result.fits.centers_at(k)[:, features].T]
    size = min(size, 0.9 * width / k / LETTER / max(len(text) for row in texts for text in row))
    if size >= SMALLEST:
        for (row, j), deviation in np.ndenumerate(deviations):
            color = ink_on(mesh.to_rgba(deviation))
            ax.text(
                j + 0.5,
                row + 0.5,
                texts[row][j],
                ha="center",
                va="center_baseline",
                fontsize=size,
                color=color,
                in_layout=False,
            )
    diameter = float(np.clip(72 * width / k, 9, 14))
    named = np.arange(0, k, int(np.ceil(0.95 * diameter * k / (72 * width))))
    under = shifted(ax, ax.get_xaxis_transform(), 0, -0.7 * diameter)
    draw_badges(ax, np.c_[named + 0.5, 0 * named], named, cluster_colors(result, k), diameter, under)
    _key(ax, -1.4 * diameter - 9)
    n_features = len(result.features)
    some = f"Top {len(features)} of {n_features:,} columns, " * (len(features) < n_features)
    units = "as directions of unit length" if result.study.cosine else "in the input's units"
    numbers_are = units if size >= SMALLEST else "against the overall mean"
    heading(ax, f"Centres at k = {k}", (some + numbers_are).capitalize())
    return ax


def telling_features(result: Result) -> tuple[np.ndarray, np.ndarray]:
    """The features to show, and (features, k) each cluster's offset from the mean in standard deviations.

    Clusters take turns to name the feature in which they stand out most, so small ones are described too.
    """
    study, sample = result.study, result.sample
    values = result.fits.space.apply(sample.values)
    with single_threaded_blas():
        mean, spread = study.shared("feature moments", lambda: moments(values, sample.weights))
        offsets = np.nan_to_num(cluster_means(result, values, result.k) - mean)
    deviations = offsets / np.where(spread > 0, spread, np.inf)
    features = np.arange(len(mean))
    if len(features) > MOST_FEATURES:
        # Among sparse counts, the largest deviations are those of the rarest words, which say little.
        strengths = np.abs(deviations) if isinstance(values, np.ndarray) else offsets
        turns = np.argsort(-strengths, axis=1)[:, :MOST_FEATURES].T.ravel()
        features = np.array(list(dict.fromkeys(turns.tolist()))[:MOST_FEATURES])
        features = features[np.argsort(strengths[:, features].argmax(axis=0), kind="stable")]
    return features, deviations[:, features].T


def center_texts(centers: np.ndarray) -> list[str]:
    """One column's centres, with the digits that tell them apart and no more."""
    step = np.ptp(centers) / 10
    largest = np.abs(centers).max()
    if 0 < largest < 100 and step >= 1e-4:
        decimals = int(max(-np.floor(np.log10(step)), 2 if largest < 10 else 1))
        return [f"{value:z.{decimals}f}".replace("-", "\N{MINUS SIGN}") for value in centers]
    return numbers(centers, step)


def _key(ax: Axes, dy: float) -> None:
    """A row of swatches under the map. A colour bar would be a second axes, at twice the cost."""
    steps, side = np.linspace(-1, 1, 9), 8
    corner = shifted(ax, ax.transAxes, 0, dy)
    for step in steps:
        where = shifted(ax, corner, side * (4 * step - 4.5) - 30, 0)
        ax.plot(
            1,
            0,
            "s",
            transform=where,
            color=BELOW_TO_ABOVE((step + 1) / 2),
            markersize=side + 0.3,
            markeredgewidth=0,
            clip_on=False,
            in_layout=False,
        )
    label(ax, 1, 0, f"+{LIMIT} sd", transform=corner, ha="right")
    label(ax, 1, 0, f"from the mean: \N{MINUS SIGN}{LIMIT}", -34 - 9 * side, transform=corner, ha="right")
