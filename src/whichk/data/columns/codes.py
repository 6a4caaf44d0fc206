"""Numbers that stand for a missing value, such as 999 or -1 for an age."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from whichk.data.columns.kinds import BLOCK_CELLS, is_off_the_globe, sorted_columns
from whichk.data.columns.schema import Schema
from whichk.data.limits import check_memory

NINES = [10.0**digits - 1 for digits in range(2, 13)]
HIGH_CODES = [9, 97, 98, 888, 997, 998, 8888, 9997, 9998, 999.9, 9999.9, 999.99, 9999.99, *NINES, 2**31 - 1]
LOW_CODES = [-1, -7, -8, -9, -88, -98, -998, -99.9, -99.99, -999.9, -999.25, -9999.9, -(2**15), -(2**31)]
CUSTOMARY = np.sort([*HIGH_CODES, *LOW_CODES, *(-nines for nines in NINES)])
FEWEST_ROWS = 10  # beside the code: fewer do not show what is far
MANY_COLUMNS = 64  # among so many, some column holds a lone 99 by chance


def recognised(values: np.ndarray) -> dict[int, tuple[float, ...]]:
    """For each column that has any, the customary codes that stand alone, far outside its other values."""
    step, may_hold = max(1, BLOCK_CELLS // values.shape[1]), np.zeros(values.shape[1], bool)
    for start in range(0, len(values), step):
        block = values[start : start + step]
        may_hold |= ((block == np.rint(block)) & (block != 0) | (np.abs(block) > 99)).any(axis=0)
    customary = CUSTOMARY[np.abs(CUSTOMARY) > 100] if values.shape[1] > MANY_COLUMNS else CUSTOMARY
    as_stored, found = customary.astype(values.dtype), {}
    for j, ordered in sorted_columns(values, np.flatnonzero(may_hold)):
        counts = np.searchsorted(ordered, as_stored, side="right") - np.searchsorted(ordered, as_stored)
        held = np.flatnonzero(counts)
        if len(held) and (codes := _standing_alone(ordered, as_stored[held], counts[held])).any():
            found[j] = tuple(customary[held[codes]].tolist())
    return found


def _standing_alone(ordered: np.ndarray, codes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Which of `codes`, all of which the column holds, are no part of its values."""
    rest = ordered[~np.isin(ordered, codes)].astype(np.float64)
    if len(rest) < FEWEST_ROWS:
        return np.zeros(len(codes), bool)
    edge = len(rest) // 100 + (len(rest) >= 30)  # a typing error must not hide a code
    low, high = rest[edge], rest[-1 - edge]
    levels = np.unique(rest[edge : len(rest) - edge])
    is_price_list = len(levels) < 30 and (np.ceil(levels) % 10 == 9).mean() > 0.5

    def is_code(code: float, count: int) -> bool:
        near = np.searchsorted(rest, sorted((code / 2, code * 2)), side="right")
        if code == 9:  # only beside a rating
            is_rating = 4 <= len(levels) <= 7 and (levels % 1 == 0).all() and rest[0] >= 0 and rest[-1] <= 7
            return is_rating and count >= 3 and (rest == rest[-1]).mean() > 0.02
        if code < 0 and np.searchsorted(rest, 0) <= count / 20:  # the column is otherwise never negative
            return (code <= -99 and high > low) or _is_apart(code, count, rest[np.searchsorted(rest, 0) :])
        is_far = max(code - high, low - code) > 2 * (high - low) > 0 and (code < 0 or code > 2 * high)
        is_far &= abs(code) > 90  # -9 may well lie far below small numbers by nature
        return is_far and near[1] - near[0] <= count / 5 and not (is_price_list and code > 0)

    return np.array([is_code(*each) for each in zip(codes.tolist(), counts.tolist(), strict=True)])


def _is_apart(code: float, count: int, rest: np.ndarray) -> bool:
    """Whether the lowest of the `rest` could not have run on, in their own steps, to a true -1."""
    levels, counts = np.unique(rest, return_counts=True)
    if len(levels) < 3 or count < 2:
        return False
    steps = (levels[0] - code) / np.median(np.diff(levels[:10]))
    is_spike = len(levels) > 12 and count > 3 * counts[:3].max() + 5
    return bool(steps > 4 or (steps > 1.5 and min(count, counts[0]) >= 5) or is_spike)


def nowhere(values: np.ndarray, schema: Schema) -> Iterator[tuple[str, tuple[float, ...]]]:
    """The code for a place that was not found: 0, 0, in the open sea."""
    for pair in schema.coordinates:
        halves = values[:, [schema.features.index(name) for name in pair]]
        is_null = (halves == 0).all(axis=1)
        is_alone = ~(np.abs(halves[~is_null]) < 1).any(axis=0)
        if is_null.any() and not np.isnan(halves[~is_null].sum(axis=1)).all() and is_alone.any():
            yield pair[is_alone.argmax()], (0.0,)


def blanked(values: Any, schema: Schema) -> Any:
    """`values` with its codes missing, and both halves of any impossible place. Copied only then."""
    given = values
    for rows, features in _blanks(values, schema):
        if rows.any():
            if values is given:
                check_memory(8 * values.size, "A copy of X without its codes", "Replace them with NaN.")
                values = values.copy()
            if isinstance(values, np.ndarray):
                values[np.flatnonzero(rows)[:, None], features] = np.nan
            else:
                values.data[rows] = np.nan
    return values


def _blanks(values: Any, schema: Schema) -> Iterator[tuple[np.ndarray, list[int]]]:
    """Masks of rows, each with the features to blank in them. For a sparse array, masks of cells."""
    with np.errstate(over="ignore"):
        by_codes = {codes: np.array(codes, values.dtype) for codes in schema.features_by_codes}
    if not isinstance(values, np.ndarray):
        for codes, features in schema.features_by_codes.items():
            yield np.isin(values.data, by_codes[codes]) & np.isin(values.indices, features), []
        return
    places = [[schema.features.index(name) for name in pair] for pair in schema.coordinates]
    for codes, features in schema.features_by_codes.items():
        for j in features:
            yield np.isin(values[:, j], by_codes[codes]), next((pair for pair in places if j in pair), [j])
    for pair in places:
        latitude, longitude = values[:, pair].T
        yield (np.isnan(latitude) != np.isnan(longitude)) | is_off_the_globe(latitude, longitude), pair
