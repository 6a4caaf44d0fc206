"""The columns that set each cluster apart, in words that agree with the figures beside them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from whichk.data.columns import kinds
from whichk.result.averages import MEDIAN, SHARE, Averages
from whichk.result.members import Members
from whichk.wording import column_label, listed

MOST_TRAITS, CANDIDATES = 3, 12
ECHO, GLANCE_ROWS = 0.8, 500  # the rank correlation from which two columns say the same; rows that show it
LEAST_EFFECT = 0.5  # standard deviations
LEAST_OF_BEST = 0.1  # how much weaker than the first a trait of sparse rows may be
SLIGHT_EFFECT = 0.2  # which is told of a cluster that has no larger one

Parts = tuple[str, str, str]  # a phrase around a column's name, which may run from right to left


class Trait(NamedTuple):
    """A column in which one cluster differs from the others."""

    feature: str
    value: float  # the cluster's figure, in the input's units
    overall: float  # the same figure for all rows
    effect: float  # how far the cluster lies from the other rows, in standard deviations of the column
    statistic: str  # what the figures are: "mean", "median", "share" or "centre"
    parts: Parts

    def __str__(self) -> str:
        return "".join(self.parts)


def traits_of(members: Members, averages: Averages) -> list[tuple[Trait, ...]]:
    if members.k == 1:
        return [()]
    schema, effects = members.schema, averages.effects
    if isinstance(members.sample.values, np.ndarray):
        strengths = np.abs(effects)
        # That a cluster has little of one category says less than what it has instead.
        is_level = np.isin(np.arange(effects.shape[1]), schema.features_of(schema.levels))
        strengths[(effects < 0) & is_level] = 0
        if not members.fits.space.in_km:  # a place is told by both of its coordinates, however central
            is_distinct = strengths.max(axis=1, keepdims=True) >= LEAST_EFFECT
            strengths *= strengths >= np.where(is_distinct, LEAST_EFFECT, SLIGHT_EFFECT)
    else:  # among sparse counts such as words, the largest effects are those of the rarest, which say little
        factors = members.fits.space.factors
        strengths = (averages.shown - averages.overall) * (1 if factors is None else factors)
        strengths *= strengths >= LEAST_OF_BEST * strengths.max(axis=1, keepdims=True)
    strengths[:, list(members.fits.space.muted)] = 0
    return [
        tuple(_trait(members, averages, cluster, j) for j in _most_telling(members, strength))
        for cluster, strength in enumerate(strengths)
    ]


def _most_telling(members: Members, strength: np.ndarray) -> list[int]:
    """The strongest features. A third that goes hand in hand with two of them gives way to something new."""
    ranked = [j for j in np.argsort(-strength, kind="stable")[:CANDIDATES].tolist() if strength[j] > 0]
    if len(ranked) <= MOST_TRAITS or not isinstance(values := members.sample.values, np.ndarray):
        return ranked[:MOST_TRAITS]
    columns = values[:: len(values) // GLANCE_ROWS + 1, ranked].T
    ranks = np.array([np.searchsorted(np.sort(column), column) for column in columns])
    with np.errstate(invalid="ignore", divide="ignore"):
        is_echo = np.tril(np.abs(np.corrcoef(ranks)) > ECHO, -1).sum(axis=1) >= 2
    return [ranked[i] for i in sorted(np.argsort(is_echo, kind="stable")[:MOST_TRAITS])]


def lacked_by(members: Members, averages: Averages) -> list[tuple[str, ...]]:
    """For each cluster, the columns in which it has next to no values."""
    schema = members.schema
    return [tuple(schema.columns[j] for j in np.unique(schema.sources[row])) for row in averages.lacks]


def in_words(traits: Sequence[Trait], lacks: Sequence[str] = ()) -> str:
    phrases = [*map(str, traits)] or ["near the average in every column" + " that it has" * bool(lacks)]
    return ", ".join(phrases) + (
        f"; values missing for {listed([*map(column_label, lacks)], MOST_TRAITS)}" if lacks else ""
    )


def _trait(members: Members, averages: Averages, cluster: int, j: int) -> Trait:
    statistic, effect = str(averages.statistics[j]), float(averages.effects[cluster, j])
    value, overall = float(averages.shown[cluster, j]), float(averages.overall[j])
    words = ("early", "late") if members.schema.feature_kinds[j] == kinds.DATE else ("low", "high")
    words = ("less often", "more often") if statistic == SHARE else words
    figures = "median " * (statistic == MEDIAN) + " vs ".join(averages.pair(cluster, j))
    is_slight = abs(effect) < LEAST_EFFECT and isinstance(members.sample.values, np.ndarray)
    parts = f"{'slightly ' * is_slight}{words[value > overall]} ", averages.label(j), f" ({figures})"
    return Trait(members.schema.features[j], value, overall, effect, statistic, parts)
