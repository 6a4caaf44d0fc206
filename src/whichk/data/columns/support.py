"""How much a discrete column counts. Its values part the rows by themselves, so other columns must agree."""

from typing import NamedTuple

import numpy as np

from whichk.data.columns.discrete import MOST_LEVELS, ROWS_PER_LEVEL, Levels
from whichk.data.columns.kinds import CATEGORY, COORDINATE, YES_NO, has_many_values, sorted_columns
from whichk.data.columns.roles import DATE, IDENTIFIER, spell_dates
from whichk.data.columns.schema import Schema

JUDGED_ROWS, MOST_WITNESSES = 4000, 256
MANY_ALIKE = 6  # so many yes/no columns, if they are most of a table, are its data: tick boxes or pixels
MOST_JUDGED = 64
# The share of another column's variance that its values must explain for a column to count in full.
FULL_SUPPORT, FULL_SUPPORT_OF_CATEGORY = 0.1, 0.5
LEAST_WEIGHT = 0.1
BLOCK_DIGITS, TIGHT_BLOCKS = 5, 0.02


class Support(NamedTuple):
    """One entry for each feature."""

    weights: np.ndarray  # from 0, for a discrete column that no other supports, to 1
    coded: np.ndarray  # whether a split along it alone would only repeat its values
    unordered: np.ndarray  # whether the size of its numbers means nothing

    @classmethod
    def full(cls, n_features: int) -> "Support":
        return cls(np.ones(n_features), np.zeros(n_features, bool), np.zeros(n_features, bool))


class _Discrete(NamedTuple):
    codes: np.ndarray  # each row's level
    is_unordered: bool = True
    is_coded: bool = True


def support_of(values: np.ndarray, weights: np.ndarray, schema: Schema) -> Support:
    """From a sample without missing values, in an order that its values decide."""
    support, step = Support.full(values.shape[1]), len(values) // JUDGED_ROWS + 1
    values, weights = values[::step], weights[::step] / weights[::step].sum()
    discrete = _discrete(values, schema)
    if not discrete or len(schema.columns) == 1:
        return support
    witnesses = np.unique(np.linspace(0, values.shape[1] - 1, MOST_WITNESSES).astype(int))
    scores = _scores(values[:, witnesses], weights)
    owners, n_rows = np.tile(schema.sources[witnesses], 2), _independent_rows(values, weights)
    for source, (codes, is_unordered, is_coded) in discrete.items():
        own = schema.sources == source
        share = _explained(scores[:, owners != source], codes, weights, n_rows)
        weight = min(1, share / (FULL_SUPPORT_OF_CATEGORY if is_unordered else FULL_SUPPORT))
        if schema.columns[source] not in schema.weights:
            support.weights[own] = weight * (weight >= LEAST_WEIGHT)
            support.coded[own] = is_coded
        support.unordered[own] = is_unordered
    for scale in map(schema.features_of, schema.shared_scales):
        if support.weights[scale].any():
            support.weights[scale], support.coded[scale] = 1, False
    counts = np.ptp(values, axis=0) > 0
    counts[schema.features_of(name for name, weight in schema.weights.items() if not weight)] = False
    if not (
        counts & ~np.isin(schema.sources, list(discrete))
    ).any():  # then yes/no columns and ratings are the measurements
        support.coded[:] &= support.unordered
        support.weights[~support.unordered] = 1
    if not support.weights[counts].any():
        support.weights[:] = 1
    return support


def _discrete(values: np.ndarray, schema: Schema) -> dict[int, _Discrete]:
    """The discrete columns, by their index."""
    kinds, sources = schema.feature_kinds, schema.sources
    is_one_hot = np.isin(np.arange(len(kinds)), schema.features_of(schema.levels))
    is_open = ~is_one_hot & (kinds != COORDINATE)
    is_open[schema.features_of(name for name in schema.declared if schema.kinds[name] != YES_NO)] = False
    for scale in schema.shared_scales:
        is_open[schema.features_of(scale if len(scale) >= MANY_ALIKE else ())] = False
    if (is_flag := kinds == YES_NO).sum() >= max(MANY_ALIKE, len(kinds) / 2):
        is_open &= ~is_flag
    is_open &= ~has_many_values(values) | (values[0] >= 10 ** (BLOCK_DIGITS - 1)) & (values[0] % 1 == 0)
    found = {}
    for j, ordered in sorted_columns(values, np.flatnonzero(is_open)):
        levels = Levels.of(ordered)
        if levels and len(levels.values) > 1 and (levels.are_labels or levels.could_be_codes):
            codes = np.searchsorted(levels.values, values[:, j])
            found[int(sources[j])] = _Discrete(codes, kinds[j] == CATEGORY, levels.are_labels)
        elif len(starts := _block_starts(ordered)):
            found[int(sources[j])] = _Discrete(np.searchsorted(starts, values[:, j], side="right"))
        if len(found) > MOST_JUDGED:
            found.clear()
            break
    is_packed = kinds == DATE  # as 202306 or 1745, which leap at the turn of each year or hour
    is_packed[is_packed] = [spell_dates(column) for column in values.T[is_packed]]
    for j in np.flatnonzero((kinds == IDENTIFIER) | is_packed).tolist():  # in use at the user's wish
        edges = np.quantile(values[:, j], np.arange(1, 8) / 8, method="lower")
        found[int(sources[j])] = _Discrete(np.searchsorted(edges, values[:, j]))
    for source in np.unique(sources[is_one_hot]).tolist():
        found[source] = _Discrete(values[:, sources == source].argmax(axis=1))
    return found


def _block_starts(ordered: np.ndarray) -> np.ndarray:
    """Where each block but the first begins, if these are long whole numbers in a few very narrow blocks.

    Postcodes and account numbers are, as their first digits name an area or a branch.
    """
    low, high, none = float(ordered[0]), float(ordered[-1]), ordered[:0]
    if low < 10 ** (BLOCK_DIGITS - 1) or int(np.log10(low)) != int(np.log10(high)) or (ordered % 1).any():
        return none
    rises = np.diff(ordered)
    steps = rises[rises > 0]
    # Not round, far apart, and yet each many times: every value is a block.
    if ROWS_PER_LEVEL * len(steps) < len(ordered) and len(steps) > MOST_LEVELS // 2:
        is_scattered = np.median(steps) > 10 and np.quantile(steps, 0.75) > 2.5 * np.quantile(steps, 0.25)
        if is_scattered and (ordered % 10 == 0).mean() < 0.5:
            return ordered[1:][rises > 0]
    cuts = np.flatnonzero(rises > max(0.03 * (high - low), 20 * steps.min(initial=np.inf))) + 1
    blocks = np.split(ordered.astype(np.float64), cuts)
    inner = sum(np.abs(block - block.mean()).sum() for block in blocks)
    is_split = max(map(len, blocks)) < 0.95 * len(ordered) and 10 * len(blocks) <= len(ordered)
    is_tight = inner < TIGHT_BLOCKS * np.abs(ordered - ordered.mean()).sum()
    return ordered[cuts] if is_split and is_tight else none


def _scores(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each column standardised, which shows a small far group; then its ranks, which no long tail hides."""
    ranks = [
        np.searchsorted(ordered, column) + np.searchsorted(ordered, column, side="right")
        for ordered, column in zip(np.sort(values.T), values.T, strict=True)
    ]
    scores = np.column_stack([values - values[0].astype(np.float64), *ranks])
    scores /= np.maximum(np.abs(scores).max(axis=0), np.finfo(float).tiny)
    scores -= weights @ scores
    spreads = np.sqrt(weights @ np.square(scores))
    return scores / np.where(spreads > 1e-9, spreads, np.inf)


def _independent_rows(values: np.ndarray, weights: np.ndarray) -> float:
    """How many rows the sample is worth. Copies of a finely measured row are one."""
    is_new = np.r_[True, (values[1:] != values[:-1]).any(axis=1)]
    if has_many_values(values[is_new]).any():
        weights = np.bincount(np.cumsum(is_new), weights)
    return float(1 / (weights @ weights))


def _explained(scores: np.ndarray, codes: np.ndarray, weights: np.ndarray, n_rows: float) -> float:
    """The largest share of any column's variance that lies between the levels, beyond what chance gives."""
    shares = np.bincount(codes, weights)
    sums = np.array([np.bincount(codes, weights * score) for score in scores.T])
    between = (np.square(sums) / np.maximum(shares, 1e-300)).sum(axis=1).max()
    # The upper tail of chi-squared (Laurent & Massart 2000), at about one table in a few hundred.
    freedom, rarity = np.count_nonzero(shares) - 1, np.log(scores.shape[1]) + 2.5
    chance = min(0.8, (freedom + 2 * np.sqrt(freedom * rarity) + 2 * rarity) / n_rows)
    return float(max(0, between - chance) / (1 - chance))
