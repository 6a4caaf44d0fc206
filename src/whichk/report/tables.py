"""The report's tables of columns against clusters. They are text, so names wrap and every figure prints."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from whichk.plots.heatmap import LIMIT, NO_VALUE, deviations, telling_features
from whichk.plots.names import whole_label
from whichk.plots.series import series_of
from whichk.plots.view import counting_features
from whichk.result.averages import CENTRE, MEAN, MEDIAN, SHARE
from whichk.result.digits import in_units
from whichk.result.result import Result
from whichk.wording import column_label, percent

BLOCK = 8  # clusters side by side
MOST_AVERAGES = 30  # rows
MOST_CELLS = 3000  # of the centres, which keeps the file small
BELOW, ABOVE, FULL = "#7560c8", "#e08a24", 150  # the tints, and their greatest opacity out of 255


class Cell(NamedTuple):
    text: str
    tint: str = ""


class Line(NamedTuple):
    name: str
    cells: list[Cell]
    remark: str = ""
    overall: str = ""
    importance: float | None = None
    bar: float = 0  # the importance, over the greatest


@dataclass(frozen=True)
class ByColumn:
    k: int
    lines: list[Line]
    remarks: list[str]
    has_overall: bool = False
    has_importance: bool = False

    @property
    def blocks(self) -> list[list[int]]:
        return [block.tolist() for block in np.array_split(np.arange(self.k), -(-self.k // BLOCK))]


def averages(result: Result) -> ByColumn:
    """A heat map. A long series is left to its own figure."""
    found, schema, features = result.averages, result.data.schema, _listed(result)
    importance, tints, lines = dict(result.importance), deviations(result, found), []
    greatest = max(importance.values(), default=0) or 1
    for j in features.tolist():
        (texts, overall), statistic = found.texts(j), found.statistics[j]
        cells = [Cell(text or NO_VALUE, _tint(tint)) for text, tint in zip(texts, tints[:, j], strict=True)]
        share = importance.pop(schema.columns[schema.sources[j]], None)  # once for a category's many rows
        remark = f"({statistic})" * (statistic in (MEDIAN, CENTRE))
        lines.append(Line(whole_label(result, j), cells, remark, overall, share, (share or 0) / greatest))
    statistics, noun = set(found.statistics[features]), result.noun
    unlisted = np.setdiff1d(counting_features(result), features)
    n_drawn = int(np.isin(unlisted, series_of(result)).sum())
    n_others = len(unlisted) - n_drawn
    remarks = [
        "The figures are means." * (MEAN in statistics),
        "A median stands in where a few extreme values would mislead." * (MEDIAN in statistics),
        f"A percentage is the share of the {noun}'s rows that have that value." * (SHARE in statistics),
        "Orange is higher than in all rows, and purple is lower.",
        f"A dash means that the {noun} has next to no values there." * bool(found.lacks[:, features].any()),
        f"Importance is the column's share in telling the {noun}s apart.",
        f"The {n_drawn:,} columns on one scale are drawn as lines above." * bool(n_drawn),
        f"These columns set them apart most; {n_others:,} more are not listed." * bool(n_others),
    ]
    return ByColumn(result.k, lines, remarks, has_overall=True, has_importance=True)


def totals(result: Result) -> ByColumn:
    """Each cluster's part of the amounts, under its part of the rows."""
    found, parts = result.averages, result.averages.share_of_total
    is_fair = np.isfinite(parts).all(axis=0) & (found.statistics != MEDIAN) & result.data.schema.named
    amounts = [j for j in _listed(result).tolist() if is_fair[j]]
    rows = [(whole_label(result, j), parts[:, j]) for j in amounts]
    rows = [("Rows", result.sizes / result.sizes.sum()), *rows] if rows else []
    lines = [Line(name, [Cell(percent(share)) for share in shares]) for name, shares in rows]
    remark = f"Each {result.noun}'s part of the column's sum. Use it for what adds up, like money."
    return ByColumn(result.k, lines, [remark])


def centers(result: Result) -> ByColumn:
    n_features, most = len(result.features), max(MOST_CELLS // result.k, MOST_AVERAGES)
    features = np.arange(n_features) if n_features <= most else telling_features(result, most)
    values = np.where(result.averages.lacks, np.nan, result.fits.centers_at(result.k))
    lines = [
        Line(column_label(result.features[j]), list(map(Cell, _texts(result, values[:, j], int(j)))))
        for j in features
    ]
    knees = result.fits.space.knees
    remarks = [
        f"A centre is the middle of its {result.noun}, "
        + ("as a direction of length 1." if result.study.cosine else "in the input's units."),
        "In a column that was clustered on a log scale, it is a typical value, below the mean."
        * bool(knees is not None and knees.any()),
        "Outliers do not move a centre, though they count in a mean." * bool(result.fits.n_outliers),
        f"These are the {len(features):,} most telling of {n_features:,} columns. The JSON has all."
        * (len(features) < n_features),
    ]
    return ByColumn(result.k, lines, remarks)


def _listed(result: Result) -> np.ndarray:
    if result.k == 1:
        return np.arange(0)
    if len(series := series_of(result)) <= MOST_AVERAGES:
        return telling_features(result, MOST_AVERAGES)
    return np.setdiff1d(telling_features(result, MOST_AVERAGES + len(series)), series)[:MOST_AVERAGES]


def _texts(result: Result, centers: np.ndarray, j: int) -> list[str]:
    span = float(np.fmax.reduce(centers) - np.fmin.reduce(centers))
    return [in_units(value, span, result.data.schema, j) or NO_VALUE for value in centers.tolist()]


def _tint(effect: float) -> str:
    """Translucent, so that it suits a light page and a dark one."""
    opacity = round(FULL * min(abs(np.nan_to_num(effect)) / LIMIT, 1))
    return f"{ABOVE if effect > 0 else BELOW}{opacity:02x}" if opacity else ""
