"""Noticing that new rows are not like those that the clusters were found in.

Each feature's range is cut into bands, such as "well above the usual values". A column has drifted when a
band holds a much larger share of the rows than it did, and chance cannot explain that.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from whichk.data.columns.schema import Schema
from whichk.data.columns.space import Space, finite_numbers
from whichk.data.source import Source
from whichk.data.streams.rows import StreamRows
from whichk.data.streams.stream import stacked
from whichk.engines.rows import Block, Rows
from whichk.engines.threads import Workers
from whichk.result.digits import in_units
from whichk.wording import column_label, listed, percent, shown

GLANCE_ROWS, MIN_GLANCE_ROWS, GLANCE_CELLS = 2000, 200, 2**18
QUANTILES = np.array([0.1, 0.25, 0.75, 0.9])
# By how much each band's share of the rows must grow. A normal column moved by 1.25 standard deviations
# just fills "high".
GROWTH = {
    "high": 0.25,
    "low": 0.25,
    "outside": 0.35,
    "far": 0.1,
    "upper": 0.6,
    "lower": 0.6,
    "middle": 0.4,
    "zero": 0.3,
    "nonzero": 0.3,
    "missing": 0.3,
    "unseen": 0.1,
}
NEAR, FAR = 0.2, 5  # beyond the usual values, in widths of their range
SURPRISE = 30  # a G statistic that chance reaches about once in 20 million tries
LEAST_IN_BAND = 5  # fewer odd rows are just odd rows
LEAST_ROWS = 20  # with fewer, a column may well be empty
MOST_TOLD = 5


class DriftWarning(UserWarning):
    """A column of the new rows is far from what the model saw, so their clusters may be wrong."""


@dataclass(frozen=True, eq=False)
class Baseline:
    """What a model remembers of its data: a few figures for each feature, and no rows."""

    edges: np.ndarray  # (quantiles, features), of the values other than 0, which no change of unit moves
    counts: np.ndarray  # (bands, features) rows
    n_rows: int

    @classmethod
    def of(cls, rows: Rows, schema: Schema) -> "Baseline | None":
        """None for sparse rows, whose columns are too thinly filled to watch."""
        if not isinstance(values := _glance(rows), np.ndarray):
            return None
        edges = _edges(values)
        return cls(edges, _counts(values, edges, schema), len(values))

    def to_dict(self) -> dict[str, Any]:
        counts = dict(zip(GROWTH, self.counts.tolist(), strict=True))
        return {"rows": self.n_rows, "quantiles": self.edges.tolist(), "counts": counts}

    @classmethod
    def from_dict(cls, saved: dict[str, Any], n_features: int) -> "Baseline":
        edges = finite_numbers(saved["quantiles"], (len(QUANTILES), n_features), "quantiles")
        counts = finite_numbers(
            [saved["counts"][band] for band in GROWTH], (len(GROWTH), n_features), "counts"
        )
        if not 0 <= counts.min() <= counts.max() <= saved["rows"]:
            raise ValueError("its counts do not add up")
        return cls(edges, counts.astype(np.int64), int(saved["rows"]))


def drift(rows: Rows, schema: Schema, space: Space, baseline: Baseline | None) -> list[str]:
    """A sentence for each column that has moved far. A column that is wholly empty raises ValueError."""
    if not isinstance(values := _glance(rows), np.ndarray) or len(values) < LEAST_IN_BAND:
        return []
    watched = np.isin(np.arange(values.shape[1]), space.muted, invert=True)
    _refuse_empty(rows, values, watched, schema, baseline)
    if baseline is None:
        return []
    before, now = baseline.counts, _counts(values, baseline.edges, schema)
    n_before, n_now = _totals(before, baseline.n_rows), _totals(now, len(values))
    shares = before / np.maximum(n_before, 1), now / np.maximum(n_now, 1)
    growth = shares[1] - shares[0]
    has_grown = (growth > np.array([*GROWTH.values()])[:, None]) & watched
    if not has_grown.any():
        return []
    has_grown &= (_surprise(before, n_before, now, n_now) > SURPRISE) & (now >= LEAST_IN_BAND)
    told: dict[int, str] = {}
    for j in np.flatnonzero(has_grown.any(axis=0)).tolist():
        if (column := int(schema.sources[j])) not in told:
            band = int(np.where(has_grown[:, j], growth[:, j], 0).argmax())
            how = _how(list(GROWTH)[band], j, values, baseline, schema, [share[band, j] for share in shares])
            told[column] = f"In {column_label(schema.columns[column])}, {how}."
    if len(told) <= MOST_TOLD:
        return list(told.values())
    others = [column_label(schema.columns[column]) for column in list(told)[MOST_TOLD:]]
    return [*list(told.values())[:MOST_TOLD], f"Also changed: {listed(others, 30)}."]


def in_words(findings: list[str]) -> str:
    return (
        f"The new rows differ from those that the model saw. {' '.join(findings)} "
        "Check the units and the export. If the rows have really changed, find the clusters afresh."
    )


def warn(findings: list[str], depth: int = 0) -> None:
    """From `depth` calls below the function that the user called, so that it points to the user's line."""
    if findings:
        warnings.warn(in_words(findings), DriftWarning, stacklevel=3 + depth)


def _glance(rows: Rows) -> Any:
    """Rows from all over the table, whatever their weights, got without a pass over it."""
    values = getattr(rows, "values", None)
    if isinstance(rows, StreamRows):
        values = stacked([block.values for block, _ in rows.reader.blocks(Source(rows.stream.table))])
    if not isinstance(values, np.ndarray):
        return None
    size = int(np.clip(GLANCE_CELLS // values.shape[1], MIN_GLANCE_ROWS, GLANCE_ROWS))
    if len(values) > size:
        values = values[np.sort(np.random.default_rng(0).choice(len(values), size, replace=False))]
    return values.astype(np.float64)


def _edges(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(np.where(values == 0, np.nan, values), axis=0)
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=0) - 1, 0)
    edges = np.nan_to_num(
        np.take_along_axis(ordered, (QUANTILES[:, None] * last).round().astype(int), axis=0)
    )
    # Rounded to a hundredth of their range or less, so that they are no longer the cells of any row.
    width = edges[-1] - edges[0]
    step = 10 ** np.floor(np.log10(np.where(width > 0, width, 1)) - 2)
    return np.where(width > 0, (edges / step).round() * step, edges)


def _counts(values: np.ndarray, edges: np.ndarray, schema: Schema) -> np.ndarray:
    low, lower, upper, high = edges
    missing, zero = np.isnan(values), values == 0
    others = np.where(zero, np.nan, values)
    width = (
        high - low + 1e-5 * np.abs(high) + 1e-150
    )  # so that float32's rounding moves no value to another band
    beyond, lower, upper = (
        np.maximum(others - high, low - others) / width,
        lower - width / 50,
        upper + width / 50,
    )
    is_level = np.array([name in schema.levels for name in schema.columns])[schema.sources]
    unseen = np.zeros_like(zero)
    for name in schema.levels:
        own = schema.features_of([name])
        unseen[:, own[0]] = zero[:, own].all(axis=1)
    bands = {
        "high": (beyond > NEAR) & (others > high),
        "low": (beyond > NEAR) & (others < low),
        "outside": beyond > NEAR,
        "far": beyond > FAR,
        "upper": others > upper,
        "lower": others < lower,
        "middle": (lower <= others) & (others <= upper) & ~is_level,
        "zero": zero & ~is_level,
        "nonzero": ~zero & ~missing,
        "missing": missing,
        "unseen": unseen,
    }
    return np.array([bands[band].sum(axis=0) for band in GROWTH])


def _totals(counts: np.ndarray, n_rows: int) -> np.ndarray:
    """The rows that could have been in each band."""
    by_band = dict(zip(GROWTH, counts, strict=True))
    present = n_rows - by_band["missing"]
    others = {"zero": present, "nonzero": present, "unseen": present, "missing": present + by_band["missing"]}
    return np.array([others.get(band, by_band["nonzero"]) for band in GROWTH])


def _surprise(first: np.ndarray, n_first: np.ndarray, second: np.ndarray, n_second: np.ndarray) -> np.ndarray:
    """The G statistic for two counts having one rate."""

    def likelihood(count: np.ndarray, total: np.ndarray) -> Any:
        return sum(
            part * np.log(np.maximum(part, 1) / np.maximum(total, 1)) for part in (count, total - count)
        )

    apart = likelihood(first, n_first) + likelihood(second, n_second)
    return 2 * (apart - likelihood(first + second, n_first + n_second))


def _how(
    band: str, j: int, values: np.ndarray, baseline: Baseline, schema: Schema, shares: list[float]
) -> str:
    before, now = map(percent, shares)
    name = schema.columns[schema.sources[j]]
    ends = [*baseline.edges[[0, -1], j].tolist(), *_edges(values[:, [j]])[[0, -1], 0].tolist()]
    low, high, new_low, new_high = (in_units(end, max(ends) - min(ends), schema, j) for end in ends)
    level = schema.features[j].removeprefix(f"{name}=")
    what = {
        "missing": "are empty",
        "unseen": "hold a value that the model never saw",
        "zero": "are 0",
        "nonzero": f'are "{shown(level)}"' if name in schema.levels else "are not 0",
        "far": f"lie far outside the usual {low} to {high}" if shares[1] < 0.5 else "",
    }.get(band)
    if what:
        return f"{now} of the cells {what}, up from {before}"
    return f"most values now run from {new_low} to {new_high}, but they ran from {low} to {high}"


def _refuse_empty(
    rows: Rows, glance: np.ndarray, watched: np.ndarray, schema: Schema, baseline: Baseline | None
) -> None:
    is_empty = np.isnan(glance).all(axis=0) & watched & (len(glance) >= LEAST_ROWS)
    if baseline is not None:  # a column that was nearly always empty may be so by chance
        n_missing = baseline.counts[list(GROWTH).index("missing")]
        is_empty &= (n_missing / baseline.n_rows) ** len(glance) < 1e-6
    if is_empty.any():
        is_empty &= np.all(list(rows.map(_empty_features, Workers())), axis=0)
    if is_empty.any():
        names = [column_label(schema.columns[j]) for j in np.unique(schema.sources[is_empty])]
        raise ValueError(
            f"The new rows have no values in {listed(names)}, which the clusters depend on. "
            "Check the export, or find clusters without that column."
        )


def _empty_features(block: Block) -> np.ndarray:
    return np.isnan(block.values).all(axis=0)
