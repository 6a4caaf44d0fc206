"""Cells that hold text, read as the numbers that people meant by them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from whichk.data.source import nameless

MISSING = [
    *("", "na", "n/a", "n.a.", "n.a", "n/d", "n.d.", "nd", "nan", "nat", "null", "none", "nil", "missing"),
    *("unknown", "undefined", "blank", "empty", "no data", "not available", "not applicable", "k.a.", "<na>"),
    *("(null)", "(blank)", "(empty)", "<null>", "\\n", "?", "??", ".", "..", "...", "-", "--", "---"),
    *("\N{EN DASH}", "\N{EM DASH}", "#n/a", "#na", "#n/a n/a", "#nv", "#div/0!", "#value!", "#num!", "#ref!"),
    *("#name?", "#null!", "1.#inf", "-1.#inf", "1.#ind", "-1.#ind", "1.#qnan", "∞", "-∞"),
]
YES_NO = dict.fromkeys(("true", "yes", "y", "wahr", "ja", "vrai", "oui", "verdadero", "sí"), 1.0)
YES_NO |= dict.fromkeys(("false", "no", "n", "falsch", "nein", "faux", "non", "falso"), 0.0)

CURRENCY = (
    r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|RMB|HKD|SGD|KRW|INR|SEK|NOK|DKK|PLN|CZK|HUF|RON|TRY|RUB"
    r"|BRL|MXN|ZAR|AED|kr\.?|zł|Kč|Fr\.|円|元"
)
# Signs that mean the same as another. A bare $ or ¥ beside any other code may well be a second currency.
SAME_CURRENCY = {
    "$": "USD",
    "US$": "USD",
    "€": "EUR",
    "£": "GBP",
    "¥": "JPY",
    "円": "JPY",
    "₹": "INR",
    "kr.": "kr",
}
SAME_CURRENCY |= {
    "R$": "BRL",
    "HK$": "HKD",
    "C$": "CAD",
    "CA$": "CAD",
    "A$": "AUD",
    "zł": "PLN",
    "Kč": "CZK",
    "Fr.": "CHF",
}
_SIGN = rf"(?:{CURRENCY}|%)"
# A unit of one letter needs a space before it: 5m is as likely to be five million.
_UNIT = (
    r"(?:\s*(?i:([kmμ]g|lb|oz|[kcm]m|ft|inch|mile|m[23]|[mcd]l|ms|sec|min|hr|hour|day|week|month|yr|year"
    r"|[kmg]b|kwh?|kcal|km/h|mph|bpm|mmhg|°[cf]?))s?|\s+([gmlsh]))"
)
_SIMPLE = r"^-?[0-9]+([.,][0-9]+)?$"
_SPACE = r"[\s'\u2019]"
# With one mark and three digits after it, only the rest of the table can tell what the mark means.
TWO_WAYS = r"^\D*[1-9]\d{0,2}[.,]\d{3}\D*$"
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# A survey's answer with its wording: "1 - Very poor", "5 (Excellent)" or "Agree (4)".
_ANSWER = r"^(-?[0-9]{1,2})\s*[-\u2013=:.)(]\s*\p{L}{2}[^0-9]*$|^\p{L}[^0-9]*\((-?[0-9]{1,2})\)$"
_NO_ANSWER = r"(?i)\b(do(n.?t| not) know|not applicable|no answer|refused|prefer not)\b"
DATE = (
    r"(?i)^(\d{4}[-/.]\d{1,2}([-/.]\d{1,2})?([T\s]|$)|\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}(\s|$)|\d{1,2}:\d{2}"
    rf"|(\w+,\s)?(\d{{1,2}}\w{{0,2}}[-\s.]+)?({'|'.join(MONTHS)})[a-z]*[-\s.,]+\d)"
)


class Sample(NamedTuple):
    """Evenly spread cells of some columns, in one long frame so that a wide table costs no more."""

    cells: pl.DataFrame  # as `interpret` gives them
    owners: np.ndarray  # the column of each
    n_columns: int

    def counts(self, **flags: Any) -> list[dict[str, int]]:
        """For each column, the sum of each flag: an array, or an expression of the cells."""
        expressions = {name: flag for name, flag in flags.items() if isinstance(flag, pl.Expr)}
        flags |= {flag.name: flag.fill_null(0) for flag in self.cells.select(**expressions)}
        sums = [np.bincount(self.owners, np.asarray(flag), self.n_columns) for flag in flags.values()]
        return [dict(zip(flags, own, strict=True)) for own in np.array(sums, dtype=int).T.tolist()]


class Parsed(NamedTuple):
    """Columns of text as numbers, one after another."""

    values: np.ndarray
    odd: np.ndarray  # the places of the cells that are not plain numbers
    cells: pl.DataFrame | None  # those, as `interpret` gives them


def _spelling(decimal: str) -> str:
    mark, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    fewest = 2 if decimal == "." else 3  # lakhs are grouped in twos, with commas
    grouped = rf"[1-9]\d{{0,2}}(?:{group}\d{{{fewest},3}})*{group}\d{{3}}"
    return rf"(?-u)^[+-]?(?:(?:{grouped}|\d+)(?:{mark}\d*)?|{mark}\d+)(?:[eE][+-]?\d+)?$"


def present(text: pl.Expr) -> pl.Expr:
    """Trimmed text, null where it is one of the spellings of "missing"."""
    trimmed = text.str.strip_chars()
    return pl.when(~trimmed.str.to_lowercase().is_in(MISSING)).then(trimmed)


def bare(text: pl.Expr) -> pl.Expr:
    """Trimmed text without a currency, unit or spaces between thousands, and with a plain minus."""
    return (
        text.str.normalize("NFKC")
        .str.replace(r"""^(?:'|="(.*)"$)""", "${1}")  # how spreadsheets keep a number as text
        .str.replace_all(r"[\u2212\u2013]", "-")
        .str.replace(rf"^([(+-]?)\s*{_SIGN}\s*", "${1}")
        .str.replace(rf"\s*{_SIGN}(\)?)$", "${1}")
        .str.replace(rf"(\d){_UNIT}$", "${1}")
        .str.replace(r"^\((.+)\)$|^([\d.,\s]+)-$", "-${1}${2}")  # accountants' negatives
        .str.replace_all(rf"{_SPACE}(\d{{3}})\b", "${1}")
    )


def fits(bare_text: pl.Expr, decimal: str) -> pl.Expr:
    """Whether it is a number if `decimal` is the decimal mark."""
    return bare_text.str.contains(_spelling(decimal))


def has_decimal_comma(bare_text: pl.Expr, comma: pl.Expr) -> pl.Expr:
    """`comma`, for a column with decimal commas, settles only the cells that read both ways."""
    return fits(bare_text, ",") & (comma | ~fits(bare_text, "."))


def plain(bare_text: pl.Expr, comma: pl.Expr) -> pl.Expr:
    """A number with a decimal point, and nothing between its thousands. Other text stays as it is."""
    return (
        pl.when(has_decimal_comma(bare_text, comma))
        .then(bare_text.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True))
        .when(fits(bare_text, "."))
        .then(bare_text.str.replace_all(",", "", literal=True))
        .otherwise(bare_text)
    )


def interpret(text: pl.Series, comma: pl.Series | bool = False) -> pl.DataFrame:
    """For each cell: its `text` (null if missing), its `bare` form, its `number` and its `yes_no` value."""
    cell, bared, is_simple = pl.col("text"), pl.col("bare"), pl.col("is_simple")
    # Most cells are digits with one mark at most, or words. Costly steps skip them, or are not taken at all.
    cells = text.to_frame("text").with_columns(comma=comma, is_simple=cell.str.contains(_SIMPLE))
    if cells["is_simple"].all():
        cells = cells.with_columns(bare=cell, yes_no=pl.lit(None, pl.Float64))
    else:
        odd = pl.col("odd")
        cells = cells.with_columns(odd=present(pl.when(~is_simple).then(cell))).with_columns(
            text=pl.when(is_simple).then(cell).otherwise(odd),
            odd=pl.when(odd.str.contains(r"\d")).then(odd),
            yes_no=odd.str.to_lowercase().replace_strict(YES_NO, default=None, return_dtype=pl.Float64),
        )
        cells = cells.with_columns(bare=bare(odd).fill_null(cell) if cells["odd"].count() else cell)
    has_marks = bared.str.contains(r",|\..*\.") | pl.col("comma")
    cells = cells.with_columns(marked=pl.when(has_marks).then(bared))
    spelled = plain(pl.col("marked"), pl.col("comma")).fill_null(bared) if cells["marked"].count() else bared
    return cells.select(cell, bared, "yes_no", number=spelled.cast(pl.Float64, strict=False))


def joined(columns: Sequence[pl.Series]) -> pl.Series:
    """One column below another, without a copy."""
    return nameless(pl.concat(columns, rechunk=False))


def sample(columns: Sequence[pl.Series], n_cells: int, most_rows: int = 2000) -> Sample:
    n_rows, most = len(columns[0]), min(most_rows, max(20, n_cells // len(columns)))
    spread, places = np.arange(0, n_rows, n_rows // most + 1), []
    for j, column in enumerate(columns):
        rows = (
            nameless(column).is_not_null().arg_true().to_numpy() if 2 * column.null_count() > n_rows else None
        )
        places.append(j * n_rows + (spread if rows is None else rows[:: len(rows) // most + 1].astype(int)))
    chosen = np.concatenate(places)
    return Sample(interpret(joined(columns).gather(chosen)), chosen // max(n_rows, 1), len(columns))


def parse(columns: Sequence[pl.Series], commas: Sequence[bool]) -> Parsed:
    """Plain numbers take one cast, and only the other cells the slow way. `commas` are decimal commas."""
    # With a decimal comma, swapping the marks makes 1,5 plain and sends 1.500 the slow way.
    swapped = [
        nameless(column).str.replace_many({",": ".", ".": ","}) if comma else column
        for column, comma in zip(columns, commas, strict=True)
    ]
    text = joined(columns)
    quick = (
        (joined(swapped) if any(commas) else text)
        .to_frame("text")
        .select(pl.col("text").cast(pl.Float64, strict=False))
        .to_series()
    )
    values, odd = quick.to_numpy(writable=True), np.empty(0, dtype=int)
    if quick.null_count() == text.null_count():
        return Parsed(values, odd, None)
    odd = (quick.is_null() & text.is_not_null()).arg_true().to_numpy()
    cells = interpret(text.gather(odd), pl.Series(np.array(commas)[odd // len(columns[0])]))
    values[odd] = cells["number"].to_numpy()
    return Parsed(values, odd, cells)


def answers() -> pl.Expr:
    """For `interpret`ed cells, the number of each answer that comes with its wording, or null."""
    text = pl.when(pl.col("number").is_null()).then("text")
    is_date = text.str.contains(rf"(?i)^[0-9]+\W+({'|'.join(MONTHS)}|june|july)\.?$")
    number = pl.coalesce(text.str.extract(_ANSWER, 1), text.str.extract(_ANSWER, 2)).cast(pl.Float64)
    return pl.when(~is_date & ~text.str.contains(_NO_ANSWER)).then(number)


def currencies(cells: pl.DataFrame) -> pl.Series:
    """For `interpret`ed cells, the currency of each number, or null."""
    return cells.select(_dressed().str.extract(CURRENCY, 0)).to_series()


def _dressed() -> pl.Expr:
    """The numbers that come with more than their digits."""
    text = pl.when(pl.col("number").is_not_null() & (pl.col("text") != pl.col("bare"))).then("text")
    return text.str.normalize("NFKC")


def units(cells: pl.DataFrame) -> pl.Series:
    """For `interpret`ed cells, the unit after each number, such as "kg", or null."""
    if (cells["text"] == cells["bare"]).all():
        return pl.repeat(None, len(cells), dtype=pl.String, eager=True)
    found = _dressed().str.extract_groups(rf"\d{_UNIT}$").struct.unnest()
    return cells.select(pl.coalesce(found).str.to_lowercase()).to_series()
