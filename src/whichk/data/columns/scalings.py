"""The scalings that a table could be clustered under, and what to tell the user about each."""

from typing import Any

import numpy as np

from whichk.data.columns.schema import Schema
from whichk.data.columns.space import Space, moments, squared_norms
from whichk.wording import column_label, listed

SCALES = ("auto", "none", "standard", "robust", "log")
METRICS = ("auto", "euclidean", "cosine")
ALIKE_SPREADS = 1.5  # up to this ratio of standard deviations, standardising changes too little to try
EMBEDDING_COLUMNS = 64
SKEWED = 0.5
FLAG_SPREAD = 0.2  # standardised, a yes/no column's two values would be the widest gap in any table
TIGHT_HUMPS = 0.3  # chance gaps in an even column leave more of its spread than this
PROFILE_ROWS = 4000


class Columns:
    """What the choice of a scaling needs to know about each column, from a weighted sample."""

    def __init__(self, values: Any, weights: np.ndarray, schema: Schema) -> None:
        self.values, self.weights, self.schema = values, weights / weights.sum(), schema
        self.is_sparse = not isinstance(values, np.ndarray)
        self.one_hot = np.bincount(schema.sources)[schema.sources] > 1

    def spaces(self, scale: str, metric: str) -> list[Space]:
        """The one space that `scale` names or, for "auto", those that evidence should choose between.

        The last of them is the one to cut a table in if it turns out to have no clusters.
        """
        cosine = metric == "cosine" or (
            metric == "auto" and scale in ("auto", "none") and self._has_unit_rows()
        )
        if scale != "auto":
            return [self._named(scale, cosine)]
        if cosine or self.is_sparse:
            return [self._named("none", cosine)]
        spreads = self._spread(self._tamed(self.values))
        varying = spreads[(spreads > 0) & ~self.one_hot]
        ratio = varying.max() / varying.min() if len(varying) else 1
        is_embedding = len(varying) >= EMBEDDING_COLUMNS and varying.max() < 5 * np.median(varying)
        flags = self._flags()
        is_led_by_flag = spreads[flags].max(initial=0) > spreads[~flags].max()
        spaces = [] if is_led_by_flag else [self._named("none", cosine)]
        if is_led_by_flag or (ratio > ALIKE_SPREADS and not is_embedding):
            spaces.append(self._evened("standard", spreads))
        if not is_embedding and len(varying) > 1:
            # A column that parts groups is wide because of them; standardising would squeeze them.
            inner, smooth = spreads * self._inner_share(), (spreads > 0) & ~self.one_hot & ~flags
            if all(np.ptp(np.log(inner[smooth] / other)) > np.log(2) for other in (1, spreads[smooth])):
                spaces.insert(0, self._evened("within", inner))
        if (knees := self._knees(self._skewed())).any():
            logs = Space(factors=np.ones(len(knees)), knees=knees).apply(self.values)
            # Logs have no unit, so they need no more scaling unless other columns stand beside them.
            spreads = self._spread(self._tamed(logs))
            is_all_logs = knees[spreads > 0].all()
            spaces.append(
                Space("log", np.ones(len(knees)), knees)
                if is_all_logs
                else self._evened("log", spreads, knees)
            )
        return spaces

    def notes(self, space: Space, scale: str) -> list[str]:
        why = "" if scale != "auto" else " The evidence chose this."
        if space.name == "none":
            notes = ["Columns were used as given, without scaling.", *self._dominance(scale)]
        elif space.knees is not None:
            logged = listed([column_label(self.schema.features[j]) for j in np.flatnonzero(space.knees)])
            evened = "" if space.factors is None or (space.factors == 1).all() else ", then standardised"
            notes = [f"Took logs of {logged}{evened}; their centres are geometric means.{why}"]
        else:
            notes = [f"Columns were {_SCALED[space.name]}, so that no unit outweighs another.{why}"]
        if scale == "auto" and space.name != "none" and (flags := self._flags()).any():
            names = listed([column_label(self.schema.features[j]) for j in np.flatnonzero(flags)])
            notes.append(f"Columns with just two values count for less than the others: {names}.")
        if space.cosine:
            notes.append("Rows were compared by angle: spherical k-means, with cosine silhouettes.")
        return notes

    def _named(self, name: str, cosine: bool) -> Space:
        knees, spreads = None, np.ones(len(self.one_hot))
        if name == "log":
            lowest = self.values.min(axis=0)
            knees = self._knees(np.ravel(lowest.toarray() if self.is_sparse else lowest) >= 0)
            if not knees.any():
                raise ValueError('scale="log" needs a column of amounts, with none below 0. Try "standard".')
            spreads = self._spread(Space(factors=spreads, knees=knees).apply(self.values))
        elif name == "robust":
            if self.is_sparse:
                raise ValueError(
                    'scale="robust" does not suit sparse data, whose quartiles are 0. Try "standard".'
                )
            low, high = np.quantile(
                self.values, [0.25, 0.75], axis=0, weights=self.weights, method="inverted_cdf"
            )
            spreads = np.where(high > low, (high - low) / 1.349, self._spread(self.values))
        elif name == "standard":
            spreads = self._spread(self.values)
        elif not self.one_hot.any():
            return Space(cosine=cosine)
        factors = 1 / np.where(spreads > 0, spreads, 1)
        return Space(
            name, self._with_categories(factors, typical=None if name == "none" else 1.0), knees, cosine
        )

    def _evened(self, name: str, spreads: np.ndarray, knees: np.ndarray | None = None) -> Space:
        factors = np.where(self._flags(), FLAG_SPREAD, 1) / np.where(spreads > 0, spreads, 1)
        return Space(name, self._with_categories(factors, typical=1.0), knees)

    def _with_categories(self, factors: np.ndarray, typical: float | None) -> np.ndarray:
        """`factors`, with the features of each one-hot column sharing the variance of one typical column."""
        if not self.one_hot.any():
            return factors
        spreads = self._spread(self.values)
        if typical is None:
            typical = 1.0 if self.one_hot.all() else float(np.median(spreads[~self.one_hot])) or 1.0
        joint = np.sqrt(np.bincount(self.schema.sources, spreads**2))[self.schema.sources]
        return np.where(self.one_hot, typical / np.where(joint > 0, joint, 1), factors)

    def _spread(self, values: Any) -> np.ndarray:
        return moments(values, self.weights)[1]

    def _tamed(self, values: np.ndarray) -> np.ndarray:
        """Wild cells pulled in: one typing error would otherwise set its column's scale."""
        some = np.sort(values[:: len(values) // PROFILE_ROWS + 1], axis=0)
        edge = -(-len(some) // 50) if len(some) >= 10 else 0
        low, high = some[edge], some[-1 - edge]
        reach = np.where(high > low, high - low, np.inf)
        return values.clip(low - reach, high + reach)

    def _inner_share(self) -> np.ndarray:
        """Each column's spread within its own humps, over its whole spread. 1 for one hump, or few values."""
        ordered = np.sort(self.values[:: len(self.values) // PROFILE_ROWS + 1], axis=0).astype(np.float64)
        n, shares = len(ordered), np.ones(ordered.shape[1])
        if n < 40:
            return shares
        window = max(5, int(np.sqrt(n) / 2))
        spans = ordered[window:] - ordered[:-window]
        densest = np.maximum(np.minimum.accumulate(spans), np.minimum.accumulate(spans[::-1])[::-1])
        is_gap = (spans > (4 + 50 / window) * densest) & (spans.min(axis=0) > 0)
        for j in np.flatnonzero(is_gap.any(axis=0)):
            column, gaps = ordered[:, j], np.flatnonzero(is_gap[:, j])
            runs = np.split(gaps, np.flatnonzero(np.diff(gaps) > window) + 1)
            cuts = [run[0] + np.diff(column[run[0] : run[-1] + window + 1]).argmax() + 1 for run in runs]
            inner = sum(np.abs(hump - hump.mean()).sum() for hump in np.split(column, cuts))
            shares[j] = inner / np.abs(column - column.mean()).sum()
        return np.where(shares < TIGHT_HUMPS, shares, 1)

    def _flags(self) -> np.ndarray:
        """Columns with two values, unless there is no other kind to prefer."""
        low, high = self.values.min(axis=0), self.values.max(axis=0)
        flags = ((self.values == low) | (self.values == high)).all(axis=0)
        return flags & (low < high) & ~self.one_hot & (~flags).any()

    def _skewed(self) -> np.ndarray:
        """Amounts that lean to the right, provided that at least one does so clearly."""
        is_amount = (self.weights @ (self.values < 0) < 0.02) & ~self._flags()
        if not is_amount.any():
            return is_amount
        values = self._tamed(self.values)
        mean, spread = moments(values, self.weights)
        z = (values - mean) / np.where(spread > 0, spread, 1)
        skew = self.weights @ (z * z * z)
        is_amount &= spread > 0.4 * mean  # else the log is nearly a straight line
        return is_amount & (skew > 0) & (skew[is_amount] > SKEWED).any()

    def _knees(self, logged: np.ndarray) -> np.ndarray:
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
        return knees

    def _has_unit_rows(self) -> bool:
        """As embeddings have. Few columns of unit length are more likely a circle or one-hot categories."""
        if self.values.shape[1] < 3 or self.one_hot.any():
            return False
        lengths = squared_norms(self.values)
        return bool(lengths.any() and (np.abs(lengths[lengths > 0] - 1) < 0.01).all())

    def _dominance(self, scale: str) -> list[str]:
        variances = self._spread(self.values) ** 2
        top = int(variances.argmax())
        if len(variances) < 2 or variances[top] <= 0.95 * variances.sum() or self.one_hot.any():
            return []
        advice = "" if scale == "auto" else ' If that is only its unit, try scale="auto" or "standard".'
        share, name = variances[top] / variances.sum(), column_label(self.schema.features[top])
        return [f"Beware: {name} holds {share:.1%} of the variance, so the others hardly count.{advice}"]


_SCALED = {
    "standard": "standardised",
    "robust": "scaled by their interquartile ranges",
    "within": "scaled by their spread within groups",
}
