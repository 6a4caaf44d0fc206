"""Which numeric columns are not measurements. Arrays, frames and files all come through here."""

import re
from collections.abc import Sequence

import numpy as np

EMPTY, MOSTLY_EMPTY, CONSTANT = "empty", "mostly empty", "constant"
IDENTIFIER, ROW_NUMBER, YEAR, DATE, TEXT = "identifier", "row number", "year", "date", "text"
MOSTLY_TEXT, EARLIER_ANSWER = "more text than numbers", "earlier labels"

GLANCE_ROWS = 64  # enough to clear nearly every real measurement without reading the rest of it
# A name that ends in one of these marks codes, even where they repeat.
CODE_WORD = re.compile(
    r"(user|cust|customer|client|patient|student|member|emp|employee|order|item|product|store|session|row|u|uu|gu)?id"
    r"|identifier|(zip|post|bar)?code|zip|plz|fips|(tele)?phone|sku|isbn|ean|ssn"
)
# These also name counts and measurements, so the values must not repeat.
SERIAL_WORDS = {"no", "nr", "num", "number", "key", "index", "idx", "row", "serial", "ref", "#", "unnamed"}
AMOUNT_WORDS = {"per", "by", "has", "is"}  # calls_per_phone, has_id
ANSWER_NAMES = {"cluster", "label", "class", "target"}
YEAR_WORDS = {"year", "yr", "fy", "yyyy", "jahr", "année", "annee", "año", "ano", "anno", "jaar", "år", "rok"}
YEAR_WORDS |= {"vintage", "season", "cohort", "born", "yob", "birthyear", "baujahr"}
DAY_WORDS = {"date", "datum", "fecha", "dob", "birthday", "joined", "created", "updated", "hired", "since"}
TIME_WORDS = DAY_WORDS | {"day", "dt", "time", "timestamp", "ts", "datetime", "epoch", "at"}


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def not_measurements(
    values: np.ndarray, names: Sequence[str], missing: np.ndarray, *, named: bool
) -> dict[str, str]:
    """The columns of `values` to leave out, each with its reason. A column that varies always remains.

    `missing` counts the NaN of each column.
    """
    filled = len(values) - missing
    reasons = dict.fromkeys(np.flatnonzero(filled == 0).tolist(), EMPTY)
    if named and "cluster" in names and "silhouette" in names:  # the output of --labels
        reasons[names.index("silhouette")] = EARLIER_ANSWER
    glance = values[:: max(1, len(values) // GLANCE_ROWS)]
    varies = np.fmin.reduce(glance) < np.fmax.reduce(glance)
    fractional = (np.floor(glance) < glance).any(axis=0)
    guesses = {}
    for j in np.flatnonzero(~(varies & fractional) | [named and _is_time(name) for name in names]).tolist():
        if j in reasons:
            continue
        column = values[:, j][~np.isnan(values[:, j])] if missing[j] else values[:, j]
        if not varies[j] and column.min() == column.max():
            reasons[j] = CONSTANT
        elif named and (reason := _by_name(words_of(names[j]), column)):
            reasons[j] = reason
        elif reason := _by_values(column, glance[:, j]):
            guesses[j] = reason
    # Values alone are weak evidence. Where most columns look alike, they are ranks or coordinates.
    if len(names) - len(reasons) - len(guesses) >= max(len(guesses) - 1, 1 if named else 2):
        reasons |= guesses
    # Against the fullest column in use, so that empty rows count against none.
    fullest = np.delete(filled, list(reasons)).max(initial=0)
    reasons |= dict.fromkeys(np.flatnonzero((filled > 0) & (2 * filled < fullest)).tolist(), MOSTLY_EMPTY)
    if len(reasons) == len(names):  # identical rows have an answer too
        reasons = {j: reason for j, reason in reasons.items() if reason != CONSTANT}
    return {names[j]: reason for j, reason in reasons.items()}


def _is_time(name: str) -> bool:
    return not TIME_WORDS.isdisjoint(words_of(name))


def _whole(column: np.ndarray) -> bool:
    return bool((np.floor(column) == column).all())


def _distinct(column: np.ndarray) -> bool:
    ordered = np.sort(column)
    return bool((ordered[1:] > ordered[:-1]).all())


def _by_name(words: list[str], column: np.ndarray) -> str | None:
    if TIME_WORDS.intersection(words) and _are_dates(column, as_days=not DAY_WORDS.isdisjoint(words)):
        return DATE
    if not words or AMOUNT_WORDS.intersection(words[:-1]) or not _whole(column):
        return None
    if YEAR_WORDS.intersection(words) and column.min() >= 1700 and column.max() <= 2100:
        return YEAR
    if words == ["index", "level"]:  # how pandas stores its index in Parquet
        return ROW_NUMBER
    if words[0] == "id" or (CODE_WORD.fullmatch(words[-1]) and "of" not in words):  # lines_of_code
        return IDENTIFIER
    if " ".join(words) in ANSWER_NAMES and column.min() >= -1 and column.max() <= len(np.unique(column)):
        return EARLIER_ANSWER
    if words[-1] in SERIAL_WORDS:
        rising = (column[1:] > column[:-1]).all()
        if (rising and len(column) >= 4) or (len(column) >= 30 and _distinct(column)):
            return ROW_NUMBER if rising and column[0] in (0, 1) else IDENTIFIER
    return None


def _are_dates(column: np.ndarray, *, as_days: bool) -> bool:
    """Written as 20240131, as Unix time from 1990 to 2100 (s, ms, µs or ns), or as a spreadsheet's days."""
    low, high = float(column.min()), float(column.max())
    if 19000101 <= low <= high <= 21001231:
        return bool((column % 100 <= 31).all() and (column // 100 % 100 <= 12).all())
    if as_days and 10_000 <= low <= high <= 55_000:
        return True
    return any(6.3e8 * unit <= low <= high <= 4.1e9 * unit for unit in (1, 1e3, 1e6, 1e9))


def _counts_up(column: np.ndarray) -> bool:
    """By ones, but for the odd gap, such as those between the runs of rows in a glance at a stream."""
    steps = np.diff(column)
    return bool((steps >= 1).all() and (steps == 1).mean() > 0.95)


def _may_be_serial(column: np.ndarray, glance: np.ndarray) -> bool:
    """A quick first test, which spares sorting a long column: close together, and no early repeat."""
    close = not len(glance) or float(glance.max()) - float(glance.min()) <= 100 * len(column)
    return _distinct(glance) and close and _distinct(column[:20_000])


def _by_values(column: np.ndarray, glance: np.ndarray) -> str | None:
    glance = glance[~np.isnan(glance)]
    if len(column) >= 1000 and _counts_up(column[:20_000]) and _counts_up(column):
        return ROW_NUMBER
    year_like = bool(((glance >= 1950) & (glance <= 2040)).all())
    if not year_like and not _may_be_serial(column, glance):
        return None
    n, low, high = len(column), float(column.min()), float(column.max())
    # Measurements drawn from so narrow a range would repeat about n² / (2 span) times.
    span = high - low + 1
    too_crowded = n * n / (2 * span) >= 20 and span >= n
    if not (year_like or too_crowded or span == n) or not _whole(column):
        return None
    distinct, counts = np.unique(column, return_counts=True)
    if len(distinct) == n:
        in_order = bool((column[1:] > column[:-1]).all())
        if span == n >= 10 and in_order:
            return YEAR if year_like else ROW_NUMBER
        return IDENTIFIER if too_crowded and np.diff(distinct).min() == 1 else None
    # Years come in an unbroken, evenly filled run. A measurement near 2000 thins out at both ends.
    even = min(counts[0], counts[-1]) >= max(3, counts.max() / 4)
    return YEAR if 1950 <= low <= high <= 2040 and len(distinct) == span <= 40 and even else None
