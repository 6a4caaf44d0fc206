"""The one kind of each column, which decides how it may be scaled. Values speak before names."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from whichk.data.columns.discrete import Levels
from whichk.data.columns.roles import DATE, IDENTIFIER, words_of

AMOUNT, MEASUREMENT, RATING, YES_NO = "amount", "measurement", "rating", "yes/no"
CATEGORY, COORDINATE = "category", "coordinate"
KINDS = (AMOUNT, MEASUREMENT, RATING, YES_NO, CATEGORY, COORDINATE, DATE, IDENTIFIER)

BLOCK_CELLS = 2**20
GLANCE_ROWS = 80  # more than a discrete column has values
REFUNDS = 0.02  # the share of an amount's values that may be negative
VARIED = 0.39  # the least standard deviation of an amount, over its mean
TOP_RATING = 10
LATITUDES = {"lat", "latitude", "latitud", "latitudine", "breitengrad", "breedtegraad", "enlem"}
LATITUDES |= {"широта", "纬度", "緯度", "위도"}
LONGITUDES = {"lon", "lng", "long", "longitude", "longitud", "longitudine", "längengrad"}
LONGITUDES |= {"laengengrad", "lengtegraad", "boylam", "долгота", "经度", "経度", "경도"}


def kinds_of(values: np.ndarray) -> tuple[list[str], dict[int, Levels]]:
    """The kind of each column, by its values; and the levels of those that could be ratings."""
    kinds, small = [MEASUREMENT] * values.shape[1], {}
    for j, ordered in sorted_columns(values, np.flatnonzero(~_plainly_measured(values))):
        levels = Levels.of(ordered) if len(ordered) else None
        if levels and len(levels.values) == 2:
            kinds[j] = YES_NO
        elif levels and len(levels.values) > 2 and _is_category(levels):
            kinds[j] = CATEGORY
        elif len(ordered) and _is_amount(ordered):
            kinds[j] = AMOUNT
        if levels and len(levels.values) > 2 and _fits_rating_scale(levels):
            small[j] = levels
    ranges = {j: (float(levels.values[0]), float(levels.values[-1])) for j, levels in small.items()}
    sharers = Counter(ranges.values())
    for j, levels in small.items():
        # Counts also start at 0, but thin out to no particular end.
        is_count = levels.values[0] == 0 and levels.counts[-1] < 0.02 * levels.counts.sum()
        is_shared = sharers[ranges[j]] >= max(3, 0.6 * len(small))
        if is_shared or (kinds[j] != CATEGORY and not is_count):
            kinds[j] = RATING
    return kinds, small


def sorted_columns(values: np.ndarray, places: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each of these columns in ascending order, without its missing values. Few are held at a time."""
    step = max(1, BLOCK_CELLS // max(1, len(values)))
    for start in range(0, len(places), step):
        block = np.ascontiguousarray(values.T[places[start : start + step]])
        block.sort()
        for j, column in zip(places[start : start + step].tolist(), block, strict=True):
            yield j, column[: np.searchsorted(column, np.nan)]


def has_many_values(values: np.ndarray) -> np.ndarray:
    """True only for columns that are certainly not discrete, as told by a few of their rows."""
    glance = np.sort(values[:: max(1, len(values) // GLANCE_ROWS)], axis=0)
    return (glance[1:] > glance[:-1]).sum(axis=0) >= 0.8 * GLANCE_ROWS


def coordinate_pairs(
    values: np.ndarray, names: Sequence[str], declared: Mapping[str, str]
) -> tuple[tuple[str, str], ...]:
    """Each latitude with its longitude. No values tell them from other numbers, but some rule them out."""
    asked = [name for name in declared if declared[name] == COORDINATE and name in names]
    halves: dict[tuple[str, ...], list[str]] = {}
    for name in names:
        words = words_of(name)
        for side, vocabulary in enumerate((LATITUDES, LONGITUDES)):
            if not vocabulary.isdisjoint(words) and declared.get(name, COORDINATE) == COORDINATE:
                rest = (*(word for word in words if word not in vocabulary), *filter(str.isdigit, name))
                halves.setdefault(rest, ["", ""])[side] = name
    pairs = [(first, second) for first, second in halves.values() if first and second and first != second]
    pairs = [pair for pair in pairs if _on_the_globe(values, names, pair)]
    asked = [name for name in asked if not any(name in pair for pair in pairs)]
    if len(asked) % 2:
        raise ValueError("A coordinate needs its partner: name a latitude and then its longitude in kinds.")
    for pair in zip(asked[::2], asked[1::2], strict=True):
        pair = pair if _on_the_globe(values, names, pair) else (pair[1], pair[0])
        if not _on_the_globe(values, names, pair):
            raise ValueError(
                f"{pair[1]} and {pair[0]} cannot be coordinates: a latitude runs from -90 to 90 degrees, "
                "and a longitude from -180 to 360. Metres on a map are of the kind measurement."
            )
        pairs.append(pair)
    return tuple(pairs)


def is_off_the_globe(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    return (np.abs(latitude) > 90) | (longitude < -180) | (longitude > 360)


def _on_the_globe(values: np.ndarray, names: Sequence[str], pair: tuple[str, str]) -> bool:
    latitude, longitude = (values[:, names.index(name)] for name in pair)
    is_whole, is_off = ~np.isnan(latitude + longitude), is_off_the_globe(latitude, longitude)
    return bool(is_off.sum() < 0.01 * is_whole.sum())  # a typing error makes no difference


def _plainly_measured(values: np.ndarray) -> np.ndarray:
    """Many values, and too many below 0 for an amount. Such columns need no sorting."""
    step = max(1, BLOCK_CELLS // values.shape[1])
    negatives = sum((values[start : start + step] < 0).sum(axis=0) for start in range(0, len(values), step))
    return (negatives > REFUNDS * len(values)) & has_many_values(values)


def _is_category(levels: Levels) -> bool:
    """Whole numbers that stand apart, such as 1, 2 and 9, or postcodes."""
    return levels.are_whole and not levels.are_even and levels.are_labels


def _fits_rating_scale(levels: Levels) -> bool:
    low, high = levels.values[[0, -1]]
    return levels.are_whole and low >= -TOP_RATING / 2 and high <= TOP_RATING


def _is_amount(ordered: np.ndarray) -> bool:
    """Hardly ever negative, and so varied that its large values are several times its small ones."""
    if np.searchsorted(ordered, 0) >= REFUNDS * len(ordered) or ordered[-1] <= 0:
        return False
    if ordered[-1] == 1 == ordered[-1 - len(ordered) // 100] and len(ordered) >= 100:  # a share, often full
        return False
    some = ordered[len(ordered) // 400 : len(ordered) - len(ordered) // 400 : len(ordered) // 1000 + 1]
    some = some.astype(np.float64) / max(float(np.abs(some).max()), np.finfo(float).tiny)
    return bool(some @ some * len(some) >= (1 + VARIED**2) * some.sum() ** 2)
