"""Columns that share a scale, such as the hours of a day or a survey's items: each cluster as one line."""

import numpy as np
from matplotlib.axes import Axes

from whichk.data.columns.kinds import RATING
from whichk.plots.canvas import axes
from whichk.plots.colors import cluster_colors
from whichk.plots.key import draw_key
from whichk.plots.marks import BADGE, draw_badges
from whichk.plots.names import feature_texts
from whichk.plots.style import LETTER, MUTED, RULE, SMALL, heading, inches
from whichk.plots.view import pieces, shown_at
from whichk.result.result import Result

FEWEST, MOST_ITEMS = 8, 40  # columns
SMOOTH = 0.5  # the correlation of each column's means with the next one's, in a series


def center_lines(result: Result, k: int | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw each cluster's means as a line across the largest set of columns that share a scale."""
    result = shown_at(result, k)
    if not len(features := _sharing_a_scale(result)):
        raise ValueError("No columns share a scale, so the centres cannot be drawn as lines. Use profiles.")
    ax, k, colors = axes(ax, (6.4, 3.8)), result.k, cluster_colors(result, result.k)
    averages, (width, height) = result.portrait.brief.averages, inches(ax)
    means = averages.mean[:, features]
    for line, color in zip(means, colors, strict=True):
        ax.plot(
            line, color=color, linewidth=1.8 if k <= 10 else 1, marker="o" * (len(line) <= 30), markersize=3
        )
    ax.plot(averages.overall_mean[features], color=MUTED, linewidth=1, linestyle=(0, (4, 2.5)))
    ax.set(xlim=(-0.5, len(features) - 0.5), ylabel="mean")
    ax.grid(axis="y", color=RULE, linewidth=0.6)
    drop = _name_columns(ax, result, features, width)
    diameter = BADGE if k <= 20 else 11
    per_point = np.array([len(features) / width, np.ptp(ax.get_ylim()) / height]) / 72
    draw_badges(ax, _clear_spots(means, diameter * per_point), np.arange(k), colors, diameter, ax.transData)
    draw_key(ax, result, drop)
    heading(
        ax, f"{pieces(result)}, column by column", f"{len(features):,} columns on one scale; dashed: all rows"
    )
    return ax


def series_of(result: Result) -> np.ndarray:
    """The features that read best as lines: a questionnaire, or a run in which each is like the last."""
    features = _sharing_a_scale(result)
    if len(features) < FEWEST or result.k == 1:
        return features[:0]
    if len(features) <= MOST_ITEMS and (result.data.schema.feature_kinds[features] == RATING).all():
        return features
    effects = np.nan_to_num(result.portrait.brief.averages.effects[:, features])
    return (
        features if (effects[:, 1:] * effects[:, :-1]).sum() > SMOOTH * (effects**2).sum() else features[:0]
    )


def _clear_spots(lines: np.ndarray, badge: np.ndarray) -> np.ndarray:
    """For each line, its point that is farthest from the other lines and clear of the earlier badges."""
    spots, columns = np.empty((0, 2)), np.arange(lines.shape[1])
    for j, line in enumerate(lines):
        points = np.c_[columns, line]
        apart = np.fmin.reduce(np.abs(np.delete(lines, j, 0) - line), initial=np.inf) / badge[1]
        clear = np.linalg.norm((points[:, None] - spots) / badge, axis=2).min(axis=1, initial=1)
        spots = np.vstack([spots, points[np.nan_to_num(apart.clip(max=5) + 10 * clear + 0 * line).argmax()]])
    return spots


def _sharing_a_scale(result: Result) -> np.ndarray:
    names = max(result.data.schema.shared_scales, key=len, default=())
    return np.flatnonzero(np.isin(result.features, names))


def _name_columns(ax: Axes, result: Result, features: np.ndarray, width: float) -> float:
    """Level names where many fit, else upright ones. Gives the points that they take up."""
    texts = feature_texts(result, features.tolist(), 22)
    if not result.data.schema.named:
        texts = [text | {"text": result.features[j]} for j, text in zip(features, texts, strict=True)]
    length = LETTER * SMALL * max(len(text["text"]) for text in texts)
    is_level = (length + 0.04) * len(features) < width or (len(features) > MOST_ITEMS and length < width / 8)
    every = int(np.ceil((length + 0.04 if is_level else 0.14) * len(features) / width))
    ax.set_xticks(range(0, len(features), every), [text["text"] for text in texts[::every]], parse_math=False)
    for tick, text in zip(ax.get_xticklabels(), texts[::every], strict=True):
        tick.set(**text, rotation=0 if is_level else 90)
    return 24 if is_level else 14 + 65 * length
