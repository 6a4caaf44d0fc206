"""Each cluster's figures in the input's units, and which of them to show for each column."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from whichk.data.columns import kinds
from whichk.data.columns.roles import words_of
from whichk.data.columns.space import Space
from whichk.fitting.passes import group_means
from whichk.result import digits, robust
from whichk.result.members import Members, dense_columns
from whichk.wording import cross_table, percent, shown

MEAN, MEDIAN, SHARE, CENTRE = "mean", "median", "share", "centre"
MISLEADING = 0.2  # standard deviations by which extreme values may move a mean, beyond what chance does
UNEVEN = 0.15  # of a total, that would have to move for every cluster to hold what its size suggests
MOST_ROWS = 60  # of the printed table
# No values tell whether a sum means anything. A name that says otherwise only holds a figure back.
NO_TOTAL = {"recency", "since", "ago", "age", "tenure", "avg", "average", "mean", "median", "max", "price"}
NO_TOTAL |= {"rate", "ratio", "per", "percent", "percentage", "pct", "share", "score", "index", "rank"}


class Sums(NamedTuple):
    """Each is (k, features)."""

    values: np.ndarray
    present: np.ndarray  # the rows that have a value
    matches: np.ndarray  # the rows that have the feature's counted value


class Averages:
    """Figures for each cluster and feature. Arrays are (k, features), or by feature for all rows together.

    Attributes
    ----------
    mean, median, overall_mean, overall_median
        Of every row that has a value, outliers too. Medians are those of the sample, if one was used.
    share_of_total
        Each cluster's part of the sum of an amount that adds up; NaN for other columns.
    statistics, shown, overall
        What to show for each feature, and those figures: the "mean"; the "median", where a few extreme
        values would mislead; a "share" of the rows; or the "centre" of a place. NaN where a cluster
        `lacks` the column.
    effects
        How far each cluster lies from the other rows, in standard deviations, without the outliers.
        Positive only where `shown` is above `overall`, and negative only where it is below.
    """

    def __init__(self, members: Members) -> None:
        self._members = members
        self._kinds = members.schema.feature_kinds
        self._is_dense = isinstance(members.sample.values, np.ndarray)
        self._counted = _counted_values(members)
        self._sums = Sums(*members.total(partial(_sums, k=members.k, counted=self._counted)))
        self.mean = _ratio(self._sums.values, self._sums.present)
        self.overall_mean = _ratio(self._sums.values.sum(axis=0), self._sums.present.sum(axis=0))
        self.lacks = members.lacking

    @cached_property
    def median(self) -> np.ndarray:
        members = self._members
        return robust.medians(members.observed, members.sample.weights, members.labels, members.k)

    @cached_property
    def overall_median(self) -> np.ndarray:
        members = self._members
        return robust.medians(members.observed, members.sample.weights, 0 * members.labels, 1)[0]

    @cached_property
    def share_of_total(self) -> np.ndarray:
        totals, schema = self._sums.values.sum(axis=0), self._members.schema
        adds_up = (self._kinds == kinds.AMOUNT) & (totals > 0)
        if self._is_dense:  # a sparse matrix counts things, such as the word "price"
            adds_up &= [NO_TOTAL.isdisjoint(words_of(name)) and "%" not in name for name in schema.features]
        return _ratio(self._sums.values, totals * adds_up)

    @property
    def leading_amount(self) -> int | None:
        """The amount whose total is shared out most unevenly for the clusters' sizes, if any is uneven."""
        sizes = self._members.fits.sizes_at(self._members.k)[:, None]
        unevenness = np.nan_to_num(np.abs(self.share_of_total - sizes / sizes.sum()).sum(axis=0))
        unevenness[self.statistics == MEDIAN] = 0  # its total is mostly a few extreme values
        is_meant = self._is_dense and self._members.schema.named
        return int(unevenness.argmax()) if is_meant and unevenness.max() >= 2 * UNEVEN else None

    @cached_property
    def statistics(self) -> np.ndarray:
        is_share = np.isin(np.arange(len(self._kinds)), list(self._counted))
        is_place = self._kinds == kinds.COORDINATE
        return np.select([is_share, is_place, self._calm[2]], [SHARE, CENTRE, MEDIAN], MEAN)

    @property
    def shown(self) -> np.ndarray:
        return self._to_show[:-1]

    @property
    def overall(self) -> np.ndarray:
        return self._to_show[-1]

    @cached_property
    def effects(self) -> np.ndarray:
        members, (values, calm_means, _) = self._members, self._calm
        weights, figures = members.inlier_weights, self._to_show.copy()
        by_median = self.statistics == MEDIAN
        figures[:, by_median] = calm_means[:, by_median]
        if self._is_dense:
            values = np.where(by_median, values, members.observed)
            for j, value in self._counted.items():
                values[:, j] = np.where(np.isnan(values[:, j]), np.nan, values[:, j] == value)
        others = 1 - _ratio(self._sums.present, self._sums.present.sum(axis=0))

        def in_spreads(means: np.ndarray, values: Any, some: Any) -> np.ndarray:
            spread = robust.spreads(values, weights)
            return np.nan_to_num(_ratio(means[:-1] - means[-1], others[:, some] * spread))

        effects, knees = in_spreads(figures, values, slice(None)), members.fits.space.knees
        if knees is not None and len(logged := np.flatnonzero(knees > 0)):
            # A long tail swells the spread, which would hide a cluster of small values. So logs count too,
            # as far as both the rows' logs and the figures shown bear them out.
            space = Space(factors=np.ones(len(logged)), knees=knees[logged])
            logs, side = space.apply(values[:, logged]), np.sign(effects[:, logged])
            by_rows = in_spreads(self._sample_means(logs), logs, logged)
            by_figures = in_spreads(space.apply(figures[:, logged]), logs, logged)
            in_logs = np.minimum(side * by_rows, side * by_figures)
            effects[:, logged] = side * np.maximum(side * effects[:, logged], in_logs)
        return np.where(np.sign(effects) == np.sign(self.shown - self.overall), effects, 0)

    def label(self, j: int) -> str:
        """The feature's name, with the value whose share is shown if the name does not tell."""
        schema, name = self._members.schema, self._members.feature_labels[j]
        column = schema.columns[schema.sources[j]]
        is_told = column in schema.levels or schema.spellings.get(column) == kinds.YES_NO
        return name if j not in self._counted or is_told else f"{name}={self._counted[j]:.15g}"

    def texts(self, j: int) -> tuple[list[str], str]:
        """The feature's `shown` figures and its `overall` one, with enough digits to tell them apart."""
        *own, overall = self._written(j, self._to_show[:, j], np.inf)
        return own, overall

    def pair(self, cluster: int, j: int) -> tuple[str, str]:
        """One cluster's figure and the overall one, which never read alike unless they are."""
        values = self._to_show[[cluster, -1], j]
        own, overall = self._written(j, values, 5 * float(np.ptp(values)))
        return own, overall

    def as_text(self, names: Sequence[str]) -> str:
        """A table with a line for each feature and each total. Of very many, those that differ most."""
        features = np.sort(np.argsort(-np.abs(self.effects).max(axis=0), kind="stable")[:MOST_ROWS]).tolist()
        header = ["", *(shown(name, 20) for name in names), "All rows"]
        rows, totals = [header], [header]
        for j in features:
            (own, overall), statistic = self.texts(j), self.statistics[j]
            rows.append([self.label(j) + f" ({statistic})" * (statistic in (MEDIAN, CENTRE)), *own, overall])
            if not np.isnan(self.share_of_total[0, j]):
                totals.append([self.label(j), *map(percent, self.share_of_total[:, j]), "100%"])
        title = "Means" + ", and shares of the rows" * bool(self._counted)
        if len(self._kinds) > MOST_ROWS:
            title += f": the {MOST_ROWS} of {len(self._kinds):,} columns that differ most"
        tables = {title: rows, "Share of each total": totals}
        return "\n\n".join(f"{title}\n{cross_table(rows)}" for title, rows in tables.items() if rows[1:])

    def __repr__(self) -> str:
        return self.as_text([str(label) for label in range(self._members.k)])

    def _written(self, j: int, values: np.ndarray, span: float) -> list[str]:
        if self.statistics[j] == SHARE:
            return digits.shares(values)
        column = self._to_show[:, j]
        span = min(span, float(np.fmax.reduce(column) - np.fmin.reduce(column)))
        return [digits.in_units(value, span, self._members.schema, j) for value in values.tolist()]

    @cached_property
    def _to_show(self) -> np.ndarray:
        """(k + 1, features), with all rows last."""
        members, sums = self._members, self._sums
        figures = np.vstack([self.mean, self.overall_mean])
        if (some := self.statistics == SHARE).any():
            figures[:, some] = _ratio(*(_with_total(part[:, some]) for part in (sums.matches, sums.present)))
        if (some := self.statistics == CENTRE).any():
            figures[:, some] = np.vstack([members.fits.centers_at(k)[:, some] for k in (members.k, 1)])
            # The centre of far-flung places lies nearer the pole than any, which would make them all "low".
            latitudes = members.schema.features_of(pair[0] for pair in members.schema.coordinates)
            present = sums.present[:, latitudes]
            figures[-1, latitudes] = _ratio(
                (figures[:-1, latitudes] * present).sum(axis=0), present.sum(axis=0)
            )
        if (some := self.statistics == MEDIAN).any():
            values, weights = members.observed[:, some], members.sample.weights
            figures[:-1, some] = robust.medians(values, weights, members.labels, members.k)
            figures[-1, some] = robust.medians(values, weights, 0 * members.labels, 1)[0]
        figures[:-1][self.lacks] = np.nan
        return figures

    def _sample_means(self, values: Any) -> np.ndarray:
        """(k + 1, columns), without outliers."""
        members = self._members
        sums, present, _ = _sums(values, members.labels, members.inlier_weights, members.k, {})
        return _ratio(_with_total(sums), _with_total(present))

    @cached_property
    def _calm(self) -> tuple[Any, np.ndarray, np.ndarray]:
        """The sample with extremes drawn in, its (k + 1) means, and the features whose true means mislead."""
        members, weights = self._members, self._members.inlier_weights
        if self._is_dense:
            values = robust.drawn_in(members.observed, members.labels, weights > 0, members.k)
            groups = robust.groups(members.labels, members.k)
            own: Any = [robust.spreads(values[rows], weights[rows]) for rows in groups]
        else:  # among zeros any value looks extreme, so only the outliers are set aside
            values, own = members.observed, 0
        means, spread = self._sample_means(values), np.maximum(own, robust.spreads(values, weights))
        n_rows = np.bincount(members.labels, minlength=members.k)[:, None]
        room = (MISLEADING + 2 / np.sqrt(np.maximum(n_rows, 1))) * spread
        is_moved = (np.abs(self.mean - means[:-1]) > room) & ~self.lacks
        can_tell = spread > 0 if self._is_dense else (members.study.outliers @ abs(values)) > 0
        return values, means, (is_moved & can_tell).any(axis=0)


def _counted_values(members: Members) -> dict[int, float]:
    """For each yes/no or category feature, the value whose share of the rows is shown."""
    schema, counted = members.schema, {}
    for j in np.flatnonzero(np.isin(schema.feature_kinds, [kinds.YES_NO, kinds.CATEGORY])).tolist():
        if schema.columns[schema.sources[j]] in schema.levels:
            counted[j] = 1.0
            continue
        column = dense_columns(members.observed, [j])[:, 0]
        has = ~np.isnan(column)
        values, codes = np.unique(column[has], return_inverse=True)
        counts = np.zeros((members.k, len(values)))
        np.add.at(counts, (members.labels[has], codes), members.sample.weights[has])
        expected = counts.sum(axis=1, keepdims=True) * counts.sum(axis=0) / counts.sum()
        telling = np.abs(counts - expected).sum(axis=0).argmax()
        counted[j] = float(values[telling if len(values) > 2 else -1])
    return counted


def _sums(
    values: Any, labels: np.ndarray, weights: np.ndarray, k: int, counted: dict[int, float]
) -> np.ndarray:
    sizes = np.bincount(labels, weights, k)[:, None]

    def added(cells: Any) -> np.ndarray:
        return group_means(cells, labels, k, weights) * sizes

    sums = np.zeros((3, k, values.shape[1]))
    if counted:
        is_match = dense_columns(values, list(counted)) == np.array(list(counted.values()))
        sums[2][:, list(counted)] = added(is_match.astype(np.float32))
    if isinstance(values, np.ndarray) and (missing := np.isnan(values)).any():
        sums[:2] = added(np.where(missing, 0, values)), added((~missing).astype(np.float32))
    else:
        sums[0], sums[1] = added(values), sizes
    return sums


def _with_total(sums: np.ndarray) -> np.ndarray:
    return np.vstack([sums, sums.sum(axis=0)])


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return above / np.where(below > 0, below, np.nan)
