"""Which numeric columns are not measurements. Arrays, frames and files all come through here."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

import numpy as np

EMPTY, MOSTLY_EMPTY, CONSTANT = "empty", "mostly empty", "constant"
IDENTIFIER, ROW_NUMBER, YEAR, DATE, TEXT = "identifier", "row number", "year", "date", "text"
MOSTLY_TEXT, EARLIER_ANSWER = "more text than numbers", "earlier labels"

GLANCE_ROWS = 64  # enough to clear nearly every real measurement without reading the rest of it
# A name that ends in one of these marks codes, even where they repeat.
CODE_WORD = re.compile(
    r"(user|cust|customer|client|patient|student|member|emp|employee|order|item|product|store|session|row|u|uu|gu)?id"
    r"|identifier|(zip|post|bar)?code|zip|plz|fips|sku|isbn|ean|ssn"
)
# These also name counts and measurements, so the values must not repeat.
SERIAL_WORDS = {"no", "nr", "num", "number", "key", "index", "idx", "row", "serial", "ref", "#", "unnamed"}
PHONE_WORDS = {"phone", "telephone", "tel", "mobile", "fax"}
AMOUNT_WORDS = {"per", "by", "has", "is"}  # calls_per_id, has_id
LINKING_WORDS = AMOUNT_WORDS | {
    "of",
    "to",
    "on",
    "in",
    "at",
    "for",
    "from",
    "since",
    "until",
    "before",
    "after",
}
ANSWER_NAMES = {"cluster", "label", "class", "target"}
ADDED_NAME = re.compile(r"(cluster|cluster_name|silhouette|distance|outlier)(_\d+)?")
YEAR_WORDS = {"year", "yr", "fy", "yyyy", "jahr", "année", "annee", "año", "ano", "anno", "jaar", "år", "rok"}
YEAR_WORDS |= {"vintage", "season", "cohort", "born", "yob", "birthyear", "baujahr"}
BIRTH_WORDS = {"dob", "birth", "birthday", "birthdate"}
DAY_WORDS = BIRTH_WORDS | {"date", "datum", "fecha", "joined", "created", "updated", "hired", "since"}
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
    if named and "cluster" in names:
        reasons |= dict.fromkeys(_written_with_labels(names), EARLIER_ANSWER)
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
        elif spell_dates(column):
            guesses[j] = DATE
        elif reason := _by_values(column, glance[:, j]):
            guesses[j] = reason
    # Values alone are weak evidence. Where most columns look alike, they are ranks or coordinates.
    alike = max(Counter(guesses.values()).values(), default=0)
    if len(names) - len(reasons) - len(guesses) >= max(alike - 1, 1 if named else 2):
        reasons |= guesses
    # Against the fullest column in use, so that empty rows count against none.
    fullest = np.delete(filled, list(reasons)).max(initial=0)
    reasons |= dict.fromkeys(np.flatnonzero((filled > 0) & (2 * filled < fullest)).tolist(), MOSTLY_EMPTY)
    if len(reasons) == len(names):  # identical rows have an answer too
        reasons = {j: reason for j, reason in reasons.items() if reason != CONSTANT}
    return {names[j]: reason for j, reason in reasons.items()}


def _written_with_labels(names: Sequence[str]) -> list[int]:
    """What --labels adds after `cluster`. A distance anywhere else is the table's own."""
    start = names.index("cluster") + 1
    added = takewhile(lambda j: ADDED_NAME.fullmatch(names[j]), range(start, len(names)))
    return [*added, *(j for j, name in enumerate(names) if name == "silhouette")]


def _is_time(name: str) -> bool:
    return not TIME_WORDS.isdisjoint(words_of(name))


def _whole(column: np.ndarray) -> bool:
    return bool((np.floor(column) == column).all())


def _distinct(column: np.ndarray) -> bool:
    ordered = np.sort(column)
    return bool((ordered[1:] > ordered[:-1]).all())


def _subject(words: list[str]) -> list[str]:
    """What a name is about: the revenue of revenue_to_date, and the date of date_of_birth."""
    return next((words[:i] for i in range(1, len(words) - 1) if words[i] in LINKING_WORDS), words)


def _by_name(words: list[str], column: np.ndarray) -> str | None:
    subject = _subject(words)
    if TIME_WORDS.intersection(subject) and _are_dates(column, words):
        return DATE
    if not words or AMOUNT_WORDS.intersection(words[:-1]) or not _whole(column):
        return None
    if YEAR_WORDS.intersection(subject) and column.min() >= 1700 and column.max() <= 2100:
        return YEAR
    if words == ["index", "level"]:  # how pandas stores its index in Parquet
        return ROW_NUMBER
    if words[0] == "id" or (CODE_WORD.fullmatch(words[-1]) and (subject == words or words[-1] != "code")):
        return IDENTIFIER
    if subject == words and PHONE_WORDS.intersection(words[-2:]) and column.min() >= 1e6:
        return IDENTIFIER
    if " ".join(words) in ANSWER_NAMES and column.min() >= -1 and column.max() <= len(np.unique(column)):
        return EARLIER_ANSWER
    if words[-1] in SERIAL_WORDS:
        rising = (column[1:] > column[:-1]).all()
        if (rising and len(column) >= 4) or (len(column) >= 30 and _distinct(column)):
            return ROW_NUMBER if rising and column[0] in (0, 1) else IDENTIFIER
    return None


def _are_dates(column: np.ndarray, words: list[str]) -> bool:
    """Under a name that suggests it: packed, Unix time from 1990 to 2100, or a spreadsheet's days."""
    low, high = float(column.min()), float(column.max())
    earliest = 5_000 if BIRTH_WORDS.intersection(words) else 25_000  # 1913, 1968
    if DAY_WORDS.intersection(words) and earliest <= low <= high <= 55_000:
        return True
    return _are_packed(column) or _is_unix_time(low, high, 6.3e8, 4.1e9)


def spell_dates(column: np.ndarray) -> bool:
    """Under any name: so many packed dates, weeks, quarters or times that chance is ruled out."""
    if len(column) < 10:
        return False
    if _are_packed(column):
        return len(np.unique(column[:20_000])) >= 3
    return _are_periods(column, 100, 53) or _are_periods(column, 10, 4) or _are_clock_times(column)


def _are_periods(column: np.ndarray, base: int, last: int) -> bool:
    """A year and a week, as 202452, or a year and a quarter, as 20244: some from each end of the year."""
    if not 1990 * base < column[0] < 2050 * base or not _whole(column):
        return False
    years, periods = np.divmod(column, base)
    is_full = 1 <= periods.min() <= 0.25 * last and 0.9 * last <= periods.max() <= last
    return bool(is_full and 1990 <= years.min() < years.max() < 2050)


def _are_clock_times(column: np.ndarray) -> bool:
    """As 1745: over several hours, the minutes run evenly up to 59 and never beyond."""
    if (column[:GLANCE_ROWS] % 100 >= 60).any() or not 0 <= column.min() <= column.max() - 200 <= 2200:
        return False
    tens = np.bincount((column % 100 // 10).astype(np.intp), minlength=10)
    return not tens[6:].any() and tens[:6].min() >= max(5, len(column) / 15) and _whole(column)


def _are_packed(column: np.ndarray) -> bool:
    """Written as 202401 or 20240131."""
    if not 190001 <= column[0] <= 21001231:
        return False
    days = column.astype(np.float64) if column[0] > 210012 else column.astype(np.float64) * 100 + 1
    month, day = days // 100 % 100, days % 100
    is_day = (days >= 19000101) & (days <= 21001231) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    return bool(is_day.all()) and _whole(column)


def _is_unix_time(low: float, high: float, first: float, last: float) -> bool:
    """Between these two moments, in s, ms, µs or ns."""
    return any(first * unit <= low <= high <= last * unit for unit in (1, 1e3, 1e6, 1e9))


def _counts_up(column: np.ndarray) -> bool:
    """By ones, but for the odd gap, such as those between the runs of rows in a glance at a stream."""
    steps = np.diff(column)
    return bool((steps >= 1).all() and (steps == 1).mean() > 0.95)


def _are_long_codes(column: np.ndarray) -> bool:
    """Whole numbers of one length and ten or more digits, down to the last: no measurement is so exact."""
    if not 1e9 <= column[0] < 2**53 or len(column) < 30 or column.dtype == np.float32 or column.min() < 1e9:
        return False
    is_one_length = int(np.log10(column.min())) == int(np.log10(column.max()))
    return is_one_length and _whole(column) and bool((column % 10 == 0).mean() < 0.5)


def _by_values(column: np.ndarray, glance: np.ndarray) -> str | None:
    glance = glance[~np.isnan(glance)]
    if len(column) >= 1000 and _counts_up(column[:20_000]) and _counts_up(column):
        return ROW_NUMBER
    if _are_long_codes(column):
        return DATE if _is_unix_time(column.min(), column.max(), 1e9, 2e9) else IDENTIFIER
    year_like = bool(((glance >= 1950) & (glance <= 2040)).all())
    # An early repeat spares sorting a long column.
    if not (year_like or (_distinct(glance) and _distinct(column[:20_000]))) or not _whole(column):
        return None
    distinct, counts = np.unique(column, return_counts=True)
    n, low, high = len(column), float(distinct[0]), float(distinct[-1])
    span = high - low + 1
    if len(distinct) == n:
        if span == n >= 10:
            in_order = bool((column[1:] > column[:-1]).all())
            return YEAR if 1950 <= low <= high <= 2040 else ROW_NUMBER if in_order else IDENTIFIER
        # Measurements would repeat about n² / (2 span) times, or half as often as they differ by one.
        successors = np.count_nonzero(distinct[1:] == distinct[:-1] + 1) if high < 2**53 else 0
        return IDENTIFIER if successors >= 30 or (successors and n * n / (2 * span) >= 20) else None
    # Years come in an unbroken, evenly filled run. A measurement near 2000 thins out at both ends.
    even = min(counts[0], counts[-1]) >= max(3, counts.max() / 4)
    return YEAR if 1950 <= low <= high <= 2040 and len(distinct) == span <= 40 and even else None
