"""What sets the clusters apart: a heat map of their averages, and how much each column counts."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.ticker import PercentFormatter

from whichk.plots.canvas import axes
from whichk.plots.colors import BELOW_TO_ABOVE, cluster_colors, ink_on
from whichk.plots.key import draw_key
from whichk.plots.marks import BADGE, draw_badges
from whichk.plots.names import feature_texts, literals, whole_label
from whichk.plots.series import center_lines, series_of
from whichk.plots.style import ACCENT, INK, LETTER, PAPER, SMALL, bare, heading, inches, label, shifted
from whichk.plots.view import counting_features, pieces, shown_at
from whichk.result.averages import Averages
from whichk.result.result import Result
from whichk.wording import column_label, percent

MOST_FEATURES = 12
LIMIT = 2  # standard deviations, at which the colours are full
SMALLEST = 5.5  # points; cells too narrow for numbers of this size go without
ROW_HEIGHT, LINE_HEIGHT = 0.3, 0.14  # inches
MOST_LINES, LINE_LETTERS = 3, 30  # of a name
NO_VALUE = "\N{EN DASH}"


def profiles(result: Result, k: int | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw each cluster's averages in the input's units, tinted by how far they lie from those of all rows.

    Of more than twelve columns, it shows those that best tell the clusters apart. A longer series, such as
    the hours of a day, is drawn whole, by `center_lines`.
    """
    result = shown_at(result, k)
    if len(series_of(result)) > max(MOST_FEATURES, len(result.features) / 2):
        return center_lines(result, result.k, ax=ax)
    k, averages, features = result.k, result.portrait.brief.averages, telling_features(result, MOST_FEATURES)
    ax = axes(ax, (float(np.clip(2.6 + 0.55 * k, 4.8, 11)), _height(result, features)))
    width, height = inches(ax)
    labels = [whole_label(result, j) for j in features]
    names = feature_texts(result, features.tolist(), *_room_for_names(ax, len(features)), labels)
    for name, j in zip(names, features, strict=True):
        name["text"] += " (median)" * (averages.statistics[j] == "median")
    longest = max(len(line) for name in names for line in name["text"].splitlines() or [""])
    width -= longest * SMALL * LETTER * 0.85 - 0.15 * width
    effects = deviations(result, averages)[:, features].T
    norm, edge = Normalize(-LIMIT, LIMIT), min(1.2, 15 / k)
    mesh = ax.pcolormesh(effects, cmap=BELOW_TO_ABOVE, norm=norm, edgecolors=PAPER, linewidth=edge)
    for axis in (ax.xaxis, ax.yaxis):
        bare(axis)
    size = min(SMALL, 60 * height / len(features))
    for row, name in enumerate(names):
        label(
            ax,
            0,
            row + 0.5,
            dx=-5,
            ha="right",
            va="center",
            color=INK,
            fontsize=size,
            linespacing=1.05,
            **name,
        )
    texts = [[text or NO_VALUE for text in (*own, overall)] for own, overall in map(averages.texts, features)]
    size = min(size, 0.9 * width / (k + 1) / LETTER / max(len(text) for row in texts for text in row))
    has_numbers = bool(size >= SMALLEST)
    ax.set(xlim=(0, k + has_numbers), ylim=(len(features), 0))
    diameter = float(np.clip(72 * width / (k + 1), 9, BADGE))
    under = shifted(ax, ax.get_xaxis_transform(), 0, -0.7 * diameter)
    if has_numbers:
        for (row, j), effect in np.ndenumerate(np.pad(np.nan_to_num(effects), ((0, 0), (0, 1)))):
            color = ink_on(mesh.to_rgba(effect))
            label(
                ax,
                j + 0.5,
                row + 0.5,
                texts[row][j],
                ha="center",
                fontsize=size,
                color=color,
                in_layout=False,
            )
        label(ax, k + 0.5, 0, "all", transform=under, ha="center")
    named = np.arange(0, k, int(np.ceil(0.95 * diameter * k / (72 * width))))
    draw_badges(ax, np.c_[named + 0.5, 0 * named], named, cluster_colors(result, k), diameter, under)
    _swatches(ax, -1.4 * diameter - 9)
    draw_key(ax, result, 1.4 * diameter + 20)
    n_features = len(counting_features(result))
    finding = (
        "Averages, beside those of all rows" if has_numbers else "Above or below the average of all rows"
    )
    if len(features) < n_features:
        finding = f"Averages in the {len(features)} most telling of {n_features:,} columns"
    heading(ax, f"{pieces(result)}, column by column", finding)
    return ax


def importance(result: Result, k: int | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw each column's share in telling the clusters apart, for the twelve that count most."""
    result = shown_at(result, k).cut
    shares = dict(list(result.importance.items())[:MOST_FEATURES])
    ax, rows = axes(ax, (4.8, 1.3 + ROW_HEIGHT * max(len(shares), 2))), range(len(shares))
    width, lines = _room_for_names(ax, len(shares))
    stand_ins = [f"column {result.data.schema.inputs.index(name)}" for name in shares]
    names = literals(list(map(column_label, shares)), width, stand_ins, lines, result.columns)
    ax.barh(rows, list(shares.values()), 0.6, color=ACCENT)
    for row, name, share in zip(rows, names, shares.values(), strict=True):
        label(ax, 0, row, dx=-5, ha="right", va="center", color=INK, linespacing=1.05, **name)
        label(ax, share, row, percent(share), 3)
    ax.set(ylim=(len(shares) - 0.5, -0.5), xlim=(0, 1.15 * max(shares.values(), default=0) or 1))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    bare(ax.yaxis)
    heading(ax, "Importance", f"Each column's share in telling the {pieces(result)} apart")
    return ax


def deviations(result: Result, averages: Averages) -> np.ndarray:
    """(k, features) standard deviations from all rows; NaN where a cluster lacks the column."""
    shares = result.sizes / result.sizes.sum()
    return np.where(averages.lacks, np.nan, averages.effects * (1 - shares[:, None]))


def telling_features(result: Result, most: int) -> np.ndarray:
    """All the features that count, or the `most` that best set the clusters apart.

    Clusters take turns to name the feature in which they stand out most, so small ones are described too.
    """
    features, averages = counting_features(result), result.portrait.brief.averages
    if len(features) <= most:
        return features
    # Among sparse counts, the largest effects are those of the rarest words, which say little.
    is_dense = isinstance(result.sample.values, np.ndarray)
    strengths = np.nan_to_num(np.abs(averages.effects) if is_dense else averages.shown - averages.overall)
    turns = features[np.argsort(-strengths[:, features], axis=1)[:, :most].T.ravel()]
    features = np.array(list(dict.fromkeys(turns.tolist()))[:most])
    return features[
        np.argsort(features if is_dense else strengths[:, features].argmax(axis=0), kind="stable")
    ]


def _height(result: Result, features: np.ndarray) -> float:
    lines = min(MOST_LINES, max(len(result.features[j]) for j in features) // (LINE_LETTERS - 5) + 1)
    key = 0.1 * len(result.given_names)
    return 1.5 + key + max(ROW_HEIGHT, 0.04 + LINE_HEIGHT * lines) * max(len(features), 2)


def _room_for_names(ax: Axes, n_rows: int) -> tuple[int, int]:
    """Letters to a line, and lines to a row."""
    width, height = inches(ax)
    lines = 0.9 * height / max(n_rows, 1) / LINE_HEIGHT
    return int(np.clip(8.5 * width, 14, 1.5 * LINE_LETTERS)), int(np.clip(lines, 1, MOST_LINES))


def _swatches(ax: Axes, dy: float) -> None:
    """A row of them under the map. A colour bar would be a second axes, at twice the cost."""
    steps, side = np.linspace(-1, 1, 9), 8
    corner = shifted(ax, ax.transAxes, 0, dy)
    for step in steps:
        where, color = shifted(ax, corner, side * (4 * step - 4.5) - 30, 0), BELOW_TO_ABOVE((step + 1) / 2)
        [swatch] = ax.plot(1, 0, "s", transform=where, color=color, markersize=side + 0.3, markeredgewidth=0)
        swatch.set(clip_on=False, in_layout=False)
    label(ax, 1, 0, "higher", transform=corner, ha="right")
    label(ax, 1, 0, "lower than all rows", -34 - 9 * side, transform=corner, ha="right")
