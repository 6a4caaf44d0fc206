"""A short rule for each cluster, which a spreadsheet's filter can apply.

A rule is one branch of a decision tree a few levels deep, grown to tell that cluster from the rest. Only
that branch is grown, with limits that are round numbers, which a library's whole tree would not give.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from whichk.data.columns import kinds
from whichk.result import digits
from whichk.result.averages import Averages
from whichk.result.members import Members, dense_columns
from whichk.result.traits import Parts
from whichk.wording import figure, percent

DEPTH, MOST_CONDITIONS = 4, 3  # two splits of one column make one condition
MOST_FEATURES = 12
OWN_ROWS, OTHER_ROWS = 1500, 3000  # that a rule is grown on
LEAST_GAIN = 0.02  # in the F-score, for which a rule takes one more split
ROUNDING_LOSS, MOST_LOSS = 0.15, 0.015  # for a rounder limit: of what the F-score lacks, and of the whole

Merit = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of a side's weight: the cluster's, and in all


class Split(NamedTuple):
    j: int
    limit: float
    is_above: bool

    def passes(self, column: np.ndarray) -> np.ndarray:
        """A missing value passes neither side."""
        return column > self.limit if self.is_above else column <= self.limit


class Condition(NamedTuple):
    """The feature is over `low` and up to `high`. Either may be infinite."""

    feature: str
    low: float
    high: float
    parts: Parts

    def __str__(self) -> str:
        return "".join(self.parts)


@dataclass(frozen=True)
class Rule:
    """Conditions that most rows of one cluster meet, and few others. Counts are rows, or their weight."""

    conditions: tuple[Condition, ...]
    right: float  # the cluster's rows that meet them
    size: float  # all of its rows
    others: float  # the rows of other clusters that meet them too
    is_estimate: bool  # whether the counts come from the sample of a very large table

    @property
    def score(self) -> str:
        """How many rows the rule gets right."""
        if not self.conditions:
            return ""
        about, rows = "about " * self.is_estimate, digits.rows(self.size)
        own = f"{about}{figure(self.right)} of its {rows} ({percent(self.right / self.size)})"
        others = f"{about}{figure(self.others)} other{'s' * (self.others != 1)}"
        return f"fits {own} and {others if self.others or about else 'no others'}"

    @property
    def with_score(self) -> str:
        return f"{self}. It {self.score}." if self.conditions else str(self)

    def __str__(self) -> str:
        return " and ".join(map(str, self.conditions)) or "no short rule tells it from the rest"


def rules_of(members: Members, averages: Averages) -> tuple[Rule, ...]:
    branches = [_branch_for(members, averages, cluster) for cluster in range(members.k)]
    counts = members.total(partial(_counts, branches=branches))
    sizes = members.fits.sizes_at(members.k).tolist()
    return tuple(
        Rule(
            _conditions(members, branch),
            size if right == seen else size * right / seen,
            size,
            others,
            members.is_estimate,
        )
        for branch, size, (right, seen, others) in zip(branches, sizes, counts.tolist(), strict=True)
    )


def _branch_for(members: Members, averages: Averages, cluster: int) -> list[Split]:
    is_own, weights = members.labels == cluster, members.sample.weights
    if is_own.all() or not is_own.any():
        return []
    strength = np.abs(averages.effects[cluster])
    if not isinstance(members.observed, np.ndarray):  # a rare word stands out, but marks few rows
        strength = strength * averages.mean[cluster].clip(0) ** 0.5
    usable = ~averages.lacks[cluster]
    usable[list(members.fits.space.muted)] = False
    features = np.flatnonzero(usable)[np.argsort(-strength[usable], kind="stable")[:MOST_FEATURES]]
    rows, scaled = [], []
    for side, most in ((np.flatnonzero(is_own), OWN_ROWS), (np.flatnonzero(~is_own), OTHER_ROWS)):
        rows.append(some := side[:: len(side) // most + 1])
        scaled.append(weights[some] * (weights[side].sum() / weights[some].sum()))
    chosen = np.concatenate(rows)
    grower = _Grower(
        dense_columns(members.observed[chosen], features), is_own[chosen], np.concatenate(scaled)
    )
    return [split._replace(j=int(features[split.j])) for split in grower.branch()]


class _Grower:
    """Finds the splits whose rows match one cluster best, by the F-score."""

    def __init__(self, values: np.ndarray, is_own: np.ndarray, weights: np.ndarray) -> None:
        self._columns, self._weights, self._own = np.ascontiguousarray(values.T), weights, weights * is_own
        self._order = self._columns.argsort()
        self._sorted = np.take_along_axis(self._columns, self._order, 1)

    def branch(self) -> list[Split]:
        grown: list[Split] = []
        splits: list[Split] = []
        while len(grown) < DEPTH and (split := self._best_after(grown, self._contrast)):
            grown = tuned = [*grown, split]
            for _ in range(2 * len(grown)):  # each split was chosen before the later ones narrowed its rows
                tuned = [*tuned[1:], self._best_after(tuned[1:], self._match) or tuned[0]]
            is_short = len({split.j for split in tuned}) <= MOST_CONDITIONS
            if is_short and self._score(tuned) >= self._score(splits) + LEAST_GAIN:
                splits = tuned
            if self._score(splits) > 1 - LEAST_GAIN:
                break
        for split in splits.copy():
            (fewer := splits.copy()).remove(split)
            splits = fewer if self._score(fewer) > self._score(splits) - LEAST_GAIN else splits
        for i in range(len(splits)):
            splits[i] = self._rounded(splits[i], splits[:i] + splits[i + 1 :])
        return sorted(splits)

    def _passing(self, splits: Sequence[Split]) -> np.ndarray:
        passing = np.ones(len(self._own), bool)
        for split in splits:
            passing &= split.passes(self._columns[split.j])
        return passing

    def _score(self, splits: Sequence[Split]) -> float:
        if not splits:  # which would fit a dominant cluster well, and say nothing
            return 0.0
        passing = self._passing(splits)
        return float(2 * (self._own @ passing) / (self._own.sum() + self._weights @ passing))

    def _match(self, own: np.ndarray, every: np.ndarray) -> np.ndarray:
        return own / (self._own.sum() + every)

    def _contrast(self, own: np.ndarray, every: np.ndarray) -> np.ndarray:
        """The share of the cluster that a side keeps, less that of the other rows: fair to a small one."""
        others = every - own
        return own / (own.max() or 1) - others / (others.max() or 1)

    def _best_after(self, splits: Sequence[Split], merit: Merit) -> Split | None:
        counts = self._passing(splits)[self._order] & ~np.isnan(self._sorted)
        below = ((weights[self._order] * counts).cumsum(axis=1) for weights in (self._own, self._weights))
        own, every = (np.stack([sums, sums[:, -1:] - sums], axis=1) for sums in below)
        is_step = (self._sorted[:, 1:] > self._sorted[:, :-1])[:, None]
        merits = (merit(own, every)[..., :-1] * is_step).round(12)  # a tie goes to the more telling feature
        if merits.max(initial=0) <= 0:
            return None
        j, is_above, at = np.unravel_index(merits.argmax(), merits.shape)
        return Split(int(j), float(self._sorted[j, at]), bool(is_above))

    def _rounded(self, split: Split, others: list[Split]) -> Split:
        """The roundest limit that does as well, from about halfway to the next value."""
        values = self._columns[split.j, self._passing(others)]
        beyond = values[values > split.limit]
        halfway = split.limit / 2 + (beyond.min() if len(beyond) else split.limit) / 2
        score = self._score([*others, split])
        least = score - min(ROUNDING_LOSS * (1 - score), MOST_LOSS)
        magnitude = math.floor(math.log10(max(abs(halfway), abs(split.limit), 1e-300)))
        for decimals in range(-magnitude - 1, 15 - magnitude):
            for limit in (round(float(halfway), decimals), round(split.limit, decimals)):
                if self._score([*others, rounder := split._replace(limit=limit)]) >= least:
                    return rounder
        return split


def _counts(values: Any, labels: np.ndarray, weights: np.ndarray, branches: list[list[Split]]) -> np.ndarray:
    """For each cluster: its rows that pass its splits, all of its rows, and the other rows that pass."""
    used = sorted({split.j for branch in branches for split in branch})
    columns = dict(zip(used, np.ascontiguousarray(dense_columns(values, used).T), strict=True))
    counts = np.zeros((k := len(branches), 3))
    counts[:, 1] = np.bincount(labels, weights, k)
    for cluster, branch in enumerate(branches):
        if branch:
            rows = np.flatnonzero(np.all([split.passes(columns[split.j]) for split in branch], axis=0))
            passing = np.bincount(labels[rows], weights[rows], k)
            counts[cluster, [0, 2]] = passing[cluster], np.delete(passing, cluster).sum()
    return counts


def _conditions(members: Members, branch: list[Split]) -> tuple[Condition, ...]:
    conditions = []
    for j in dict.fromkeys(split.j for split in branch):
        low = max((split.limit for split in branch if split.j == j and split.is_above), default=-math.inf)
        high = min((split.limit for split in branch if split.j == j and not split.is_above), default=math.inf)
        conditions.append(Condition(members.schema.features[j], low, high, _parts(members, j, low, high)))
    return tuple(conditions)


def _parts(members: Members, j: int, low: float, high: float) -> Parts:
    schema, name = members.schema, members.feature_labels[j]
    column = schema.columns[schema.sources[j]]
    if column in schema.levels:
        return "not " * math.isinf(low), name, ""
    if schema.spellings.get(column) == kinds.YES_NO:
        return "", name, " is no" if math.isinf(low) else " is yes"
    if schema.feature_kinds[j] in (kinds.YES_NO, kinds.CATEGORY):
        values = np.unique(dense_columns(members.observed, [j]))
        if 0 < len(values := values[(values > low) & (values <= high)]) <= MOST_CONDITIONS:
            return "", name, " is " + " or ".join(f"{value:.15g}" for value in values)
    over = "after" if schema.feature_kinds[j] == kinds.DATE else "over"
    limits = [
        f"{word} {digits.exactly(limit, schema, j)}"
        for word, limit in ((over, low), ("up to", high))
        if math.isfinite(limit)
    ]
    return "", name, " " + " but ".join(limits)
