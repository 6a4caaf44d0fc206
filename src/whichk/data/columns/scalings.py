"""The scalings that a table could be clustered under, and what to tell the user about each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from whichk.data.columns import humps
from whichk.data.columns.kinds import AMOUNT, BLOCK_CELLS, COORDINATE, MEASUREMENT, YES_NO
from whichk.data.columns.schema import Schema
from whichk.data.columns.space import Space, moments, squared_norms
from whichk.data.columns.sphere import Place
from whichk.data.columns.support import MANY_ALIKE, Support, support_of
from whichk.wording import column_label, listed

SCALES = ("auto", "none", "standard", "robust", "log")
METRICS = ("auto", "euclidean", "cosine")
ALIKE_SPREADS = 1.3  # up to this ratio of standard deviations, standardising changes too little to try
EMBEDDING_COLUMNS = 64
SKEWED = 0.5
FLAG_SPREAD = 0.2  # standardised, a yes/no column's two values would be the widest gap in any table
TIGHT_HUMPS, SOME_HUMPS = 0.3, 0.4  # chance valleys in an even column leave more of its spread than this
IDLE_SPREAD = 0.7  # of all the columns together that show no sign of groups, where they are most of the table
WORTH_TRYING = 0.15  # how far the logs of two scalings' factors must scatter
MUTED = 1e-9  # of the widest spread


class Columns:
    """What the choice of a scaling needs to know about each column, from a weighted sample."""

    def __init__(self, values: Any, weights: np.ndarray, schema: Schema) -> None:
        self.values, self.weights, self.schema = values, weights / weights.sum(), schema
        self.is_sparse = not isinstance(values, np.ndarray)
        self.one_hot = np.bincount(schema.sources)[schema.sources] > 1
        self.kinds, self.support = schema.feature_kinds, Support.full(values.shape[1])
        self.scales = [schema.features_of(names) for names in schema.shared_scales]
        pairs = [[schema.features.index(name) for name in pair] for pair in schema.coordinates]
        self.places = tuple(Place.amid(north, east, values, self.weights) for north, east in pairs)

    def spaces(self, scale: str, metric: str) -> list[Space]:
        """The one space that `scale` names or, for "auto", those that evidence should choose between.

        The last of them is the one to cut a table in if it turns out to have no clusters.
        """
        cosine = metric == "cosine" or (
            metric == "auto" and scale in ("auto", "none") and self._has_unit_rows()
        )
        if cosine:
            self.places = ()
        if scale != "auto":
            spaces = [self._named(scale, cosine)]
        elif cosine or self.is_sparse:
            spaces = [self._named("none", cosine)]
        else:
            self.support = support_of(self.values, self.weights, self.schema)
            spaces = self._candidates()
        return [self._weighted(space) for space in spaces]

    def _candidates(self) -> list[Space]:
        spreads = self._pooled(self._spreads(tamed=True), self.scales)
        is_plain = (spreads > 0) & ~self.one_hot & ~self.support.unordered & (self.support.weights > 0)
        varying, flags = spreads[is_plain], self._flags()
        ratio = varying.max() / varying.min() if len(varying) else 1
        is_embedding = len(varying) >= EMBEDDING_COLUMNS and varying.max() < 5 * np.median(varying)
        smooth = is_plain & ~flags
        is_led_by_flag = spreads[flags & is_plain].max(initial=0) > spreads[smooth].max(initial=0)
        is_uneven = is_led_by_flag or (ratio > ALIKE_SPREADS and not is_embedding)
        # The user's weights mean little among units or scalings that outweigh them.
        is_weighted = any(self.schema.weights.values())
        is_raw_unfit = is_led_by_flag or (is_uneven and is_weighted)
        spaces = [] if is_raw_unfit else [self._named("none", cosine=False)]
        if is_uneven:
            spaces.append(self._evened("standard", spreads))
        if (free := smooth & (self.kinds != COORDINATE)).sum() > 1 and not is_weighted:
            spaces = [*self._by_shape(spreads, free), *spaces]
        if (knees := self._knees(self._skewed(), self.scales)).any():
            # Logs have no unit, so they need no more scaling unless other columns stand beside them.
            spreads = self._pooled(self._spreads(knees, tamed=True), self.scales)
            is_all_logs = knees[(spreads > 0) & (self.support.weights > 0)].all()
            spaces.append(
                Space("log", np.ones(len(knees)), knees)
                if is_all_logs
                else self._evened("log", spreads, knees)
            )
        return spaces

    def _by_shape(self, spreads: np.ndarray, free: np.ndarray) -> Iterator[Space]:
        """Scalings that favour, among the `free` columns, those that look as if they part groups.

        Such a column is wide because of the groups, so standardising squeezes them.
        """
        some = humps.some_rows(self.values)
        shares = np.where(free, _by_columns(humps.inner_share, some), 1)
        inner = self._pooled(spreads * np.where(shares < TIGHT_HUMPS, shares, 1), self.scales)
        idle = free & (shares >= SOME_HUMPS)
        if len(free) <= humps.MOST_COMPARED:
            idle &= ~humps.related(some)
        if 2 * idle.sum() > free.sum() > idle.sum():
            inner[idle] *= np.sqrt(idle.sum()) / IDLE_SPREAD
        if all(np.ptp(np.log(inner[free] / other)) > np.log(2) for other in (1, spreads[free])):
            yield self._evened("within", inner)
        extents = _by_columns(humps.extent, some)
        ranges = self._pooled(spreads * np.where(free, extents / np.median(extents[free]), 1), self.scales)
        others = (1, spreads[free]) if free.sum() < EMBEDDING_COLUMNS else (1,)
        if all(np.log(ranges[free] / other).std() > WORTH_TRYING for other in others):
            yield self._evened("range", ranges)

    def notes(self, space: Space, scale: str) -> list[str]:
        if space.in_km:
            notes = []
        elif space.name == "none":
            notes = ["Columns were used as given, without scaling.", *self._dominance(space, scale)]
        elif space.knees is not None and space.factors is not None:
            logged = space.knees > 0
            evened = "" if (space.factors[logged] == 1).all() else ", then standardised"
            notes = [
                f"Took logs of {self._listed(logged)}{evened}, so that large values do not outweigh the rest."
            ]
        else:
            notes = [f"Columns were {_SCALED[space.name]}, so that no unit outweighs another."]
        for latitude, longitude in self.schema.coordinates if space.places else ():
            notes.append(
                f"{latitude} and {longitude} were clustered as places on the globe, by distance in km."
            )
        weights = self.support.weights
        if scale == "auto" and space.name != "none":
            notes += [f"Scaled alike, as they share a scale: {self._listed(own)}." for own in self.scales]
            if (flags := self._flags() & (weights > 0)).any():
                notes.append(f"Yes/no columns count for less than the others: {self._listed(flags)}.")
        if not weights.all():
            notes.append(
                f"No part in the clusters: {self._listed(weights == 0)}. Such a column has few values, and "
                "no other column goes along with them. Give it a column weight to make it count."
            )
        if (loose := (weights > 0) & (weights < 1)).any():
            notes.append(f"Counted for less, as other columns go along only loosely: {self._listed(loose)}.")
        if space.cosine:
            notes.append("Rows were compared by angle: spherical k-means, with cosine silhouettes.")
        return notes

    def _listed(self, features: np.ndarray) -> str:
        return listed(
            [column_label(self.schema.columns[i]) for i in np.unique(self.schema.sources[features])]
        )

    def _named(self, name: str, cosine: bool) -> Space:
        knees, spreads = None, np.ones(len(self.one_hot))
        if name == "log":
            lowest = self.values.min(axis=0)
            is_positive = np.ravel(lowest.toarray() if self.is_sparse else lowest) >= 0
            knees = self._knees(is_positive & np.isin(self.kinds, (AMOUNT, MEASUREMENT)))
            if not knees.any():
                raise ValueError('scale="log" needs a column of amounts, with none below 0. Try "standard".')
            spreads = self._spreads(knees)
        elif name == "robust":
            if self.is_sparse:
                raise ValueError(
                    'scale="robust" does not suit sparse data, whose quartiles are 0. Try "standard".'
                )
            low, high = np.quantile(
                self.values, [0.25, 0.75], axis=0, weights=self.weights, method="inverted_cdf"
            )
            spreads = np.where(
                (high > low) & (self.kinds != COORDINATE), (high - low) / 1.349, self._spreads()
            )
        elif name == "standard":
            spreads = self._spreads()
        elif not (self.one_hot | self.support.unordered).any():
            return Space(cosine=cosine)
        factors = 1 / np.where(spreads > 0, spreads, 1)
        return Space(
            name, self._with_categories(factors, typical=None if name == "none" else 1.0), knees, cosine
        )

    def _evened(self, name: str, spreads: np.ndarray, knees: np.ndarray | None = None) -> Space:
        factors = np.where(self._flags(), FLAG_SPREAD, 1) / np.where(spreads > 0, spreads, 1)
        return Space(name, self._with_categories(factors, typical=1.0), knees)

    def _weighted(self, space: Space) -> Space:
        """`space` with its places, and each column counting as much as its support and the user say."""
        weights, sources = self.support.weights.copy(), self.schema.sources
        for name, weight in self.schema.weights.items():
            weights[self.schema.features_of([name])] = np.sqrt(weight)  # squared, as distances are
        coded = np.unique(sources[self.support.coded & (weights > 0)])
        space = replace(space, coded=tuple(tuple(np.flatnonzero(sources == i).tolist()) for i in coded))
        if (weights == 1).all() and not self.places:
            return space
        factors, muted = weights * (1 if space.factors is None else space.factors), weights == 0
        if muted.any():
            spreads = self._spreads(space.knees)
            usual = (spreads * factors).max() or 1
            factors[muted] = MUTED * usual / np.where(spreads > 0, spreads, usual)[muted]
        return replace(
            space, factors=factors, places=self.places, muted=tuple(np.flatnonzero(muted).tolist())
        )

    def _with_categories(self, factors: np.ndarray, typical: float | None) -> np.ndarray:
        """`factors`, with the features of each category sharing the variance of one typical column."""
        if not (is_category := self.one_hot | self.support.unordered).any():
            return factors
        spreads = self._spreads()
        if typical is None:
            others = spreads[~is_category & (self.support.weights > 0)]
            typical = (float(np.median(others)) if len(others) else 0) or 1.0
        joint = np.sqrt(np.bincount(self.schema.sources, spreads**2))[self.schema.sources]
        return np.where(is_category, typical / np.where(joint > 0, joint, 1), factors)

    def _spreads(self, knees: np.ndarray | None = None, *, tamed: bool = False) -> np.ndarray:
        """Each feature's standard deviation, after any logs. A place has one for both halves, in km."""

        def spread(values: Any, knees: np.ndarray) -> np.ndarray:
            values = Space(factors=np.ones(len(knees)), knees=knees).apply(values) if knees.any() else values
            return moments(humps.tamed(values) if tamed else values, self.weights)[1]

        knees = np.zeros(len(self.one_hot)) if knees is None else knees
        spreads = spread(self.values, knees) if self.is_sparse else _by_columns(spread, self.values, knees)
        for place in self.places:
            halves = list(place[:2])
            spreads[halves] = np.sqrt(
                np.square(spread(place.offsets(self.values[:, halves]), np.zeros(3))).sum() / 2
            )
        return spreads

    @staticmethod
    def _pooled(spreads: np.ndarray, scales: Sequence[np.ndarray]) -> np.ndarray:
        """`spreads`, with one for all the columns of each shared scale."""
        spreads = spreads.copy()
        for own in scales:
            spreads[own] = np.sqrt(np.square(spreads[own]).mean())
        return spreads

    def _flags(self) -> np.ndarray:
        """Yes/no columns, unless they are the table's data or there is no other kind to prefer."""
        flags = self.kinds == YES_NO
        flags &= flags.sum() < max(MANY_ALIKE, len(flags) / 2)
        return flags & (~flags & ~self.one_hot & ~self.support.unordered).any()

    def _skewed(self) -> np.ndarray:
        """Amounts that lean to the right, provided that one does so clearly or was declared an amount."""

        def skew(values: np.ndarray, is_amount: np.ndarray) -> np.ndarray:
            skews, values = np.zeros(len(is_amount)), humps.tamed(values[:, is_amount])
            mean, spread = moments(values, self.weights)
            z = (values - mean) / np.where(spread > 0, spread, 1)
            skews[is_amount] = (
                self.weights @ (z * z * z) * (spread > 0.4 * mean)
            )  # else a log is nearly a line
            return skews

        is_amount = (self.kinds == AMOUNT) & ~self.support.coded
        if not is_amount.any():
            return is_amount
        skews = _by_columns(skew, self.values, is_amount)
        for own in self.scales:
            skews[own] = np.median(skews[own])
        skews[self.schema.features_of(self.schema.declared)] = np.inf
        return is_amount & (skews > 0) & (skews[is_amount] > SKEWED).any()

    def _knees(self, logged: np.ndarray, scales: Sequence[np.ndarray] = ()) -> np.ndarray:
        """Far below the smallest value where all are positive, else at the low end of those that are."""
        logged = logged & ~self.one_hot
        if self.is_sparse:
            return np.where(logged, np.abs(self.values.data[self.values.data != 0]).min(initial=1), 0)
        knees = np.zeros(len(logged))
        for j in np.flatnonzero(logged):
            positive = self.values[self.values[:, j] > 0, j]
            if len(positive) == len(self.values):
                knees[j] = positive.min() / 1000
            elif len(positive):
                knees[j] = np.partition(positive, len(positive) // 20)[len(positive) // 20]
        for own in scales:
            knees[own] = knees[own].max() * logged[own]
        return knees

    def _has_unit_rows(self) -> bool:
        """As embeddings have. Few columns of unit length are more likely a circle or one-hot categories."""
        if self.values.shape[1] < 3 or self.one_hot.any():
            return False
        lengths = squared_norms(self.values)
        return bool(lengths.any() and (np.abs(lengths[lengths > 0] - 1) < 0.01).all())

    def _dominance(self, space: Space, scale: str) -> list[str]:
        if space.cosine:
            return []
        variances = (
            self._spreads(tamed=not self.is_sparse) * (1 if space.factors is None else space.factors)
        ) ** 2
        top = int(variances.argmax())
        if (
            len(variances) - len(space.muted) < 2
            or variances[top] <= 0.95 * variances.sum()
            or self.one_hot.any()
        ):
            return []
        advice = "" if scale == "auto" else ' If that is only its unit, try scale="auto" or "standard".'
        share, name = variances[top] / variances.sum(), column_label(self.schema.features[top])
        return [f"Beware: {name} holds {share:.1%} of the variance, so the others hardly count.{advice}"]


def _by_columns(measure: Callable[..., np.ndarray], values: np.ndarray, *more: np.ndarray) -> np.ndarray:
    """`measure` of a few columns at a time, with their part of `more`, so that a wide table is not copied."""
    step = max(1, BLOCK_CELLS // len(values))
    parts = (slice(start, start + step) for start in range(0, values.shape[1], step))
    return np.concatenate([measure(values[:, part], *(each[part] for each in more)) for part in parts])


_SCALED = {
    "standard": "standardised",
    "robust": "scaled by their interquartile ranges",
    "within": "scaled by their spread within groups",
    "range": "scaled by their ranges",
}
