"""Cells that hold text, read as the numbers that people meant by them."""

import polars as pl

MISSING = [
    *("", "na", "n/a", "n.a.", "n.a", "n/d", "n.d.", "nd", "nan", "nat", "null", "none", "nil", "missing"),
    *("unknown", "undefined", "blank", "empty", "no data", "not available", "not applicable", "k.a.", "<na>"),
    *("(null)", "(blank)", "(empty)", "<null>", "\\n", "?", "??", ".", "..", "...", "-", "--", "---"),
    *("\N{EN DASH}", "\N{EM DASH}", "#n/a", "#na", "#n/a n/a", "#nv", "#div/0!", "#value!", "#num!", "#ref!"),
    *("#name?", "#null!", "1.#inf", "-1.#inf", "1.#ind", "-1.#ind", "1.#qnan", "∞", "-∞"),
]
YES_NO = dict.fromkeys(("true", "yes", "y", "wahr", "ja", "vrai", "oui", "verdadero", "sí"), 1.0)
YES_NO |= dict.fromkeys(("false", "no", "n", "falsch", "nein", "faux", "non", "falso"), 0.0)

_SIGN = r"(?:[A-Z]{0,2}\p{Sc}|%|USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|SEK|NOK|DKK|PLN|CZK|BRL|kr\.?|zł|Kč|Fr\.)"
# A unit of one letter needs a space before it: 5m is as likely to be five million.
_UNIT = (
    r"(?:\s*(?i:([kmμ]g|lb|oz|[kcm]m|ft|inch|mile|m[23]|[mcd]l|ms|sec|min|hr|hour|day|week|month|yr|year"
    r"|[kmg]b|kwh?|kcal|km/h|mph|bpm|mmhg|°[cf]?))s?|\s+([gmlsh]))"
)
_GAP = r"[\s'\u2019]"
# With one mark and three digits after it, only the rest of the table can tell what the mark means.
TWO_WAYS = r"^\D*[1-9]\d{0,2}[.,]\d{3}\D*$"
DATE = (
    r"(?i)^(\d{4}[-/.]\d{1,2}([-/.]\d{1,2})?([T\s]|$)|\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}(\s|$)|\d{1,2}:\d{2}"
    r"|(\w+,\s)?(\d{1,2}\w{0,2}[-\s.]+)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-\s.,]+\d)"
)


def _spelling(decimal: str) -> str:
    mark, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    grouped = rf"[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}}"  # lakhs are grouped in twos
    return rf"^[+-]?(?:(?:{grouped}|\d+)(?:{mark}\d*)?|{mark}\d+)(?:[eE][+-]?\d+)?$"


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
        .str.replace_all(rf"{_GAP}(\d{{3}})\b", "${1}")
    )


def fits(bare_text: pl.Expr, decimal: str) -> pl.Expr:
    """Whether it is a number if `decimal` is the decimal mark."""
    return bare_text.str.contains(_spelling(decimal))


def value(bare_text: pl.Expr, comma: pl.Expr) -> pl.Expr:
    """The number, or null. `comma`, for a decimal comma, settles only the cells that read both ways."""
    return (
        pl.when(fits(bare_text, ",") & (comma | ~fits(bare_text, ".")))
        .then(bare_text.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True))
        .when(fits(bare_text, "."))
        .then(bare_text.str.replace_all(",", "", literal=True))
        .otherwise(bare_text)
        .cast(pl.Float64, strict=False)
    )


def interpret(text: pl.Series, comma: pl.Series | bool = False) -> pl.DataFrame:
    """For each cell: its `text` (null if missing), its `bare` form, its `number` and its `yes_no` value."""
    cell, odd = pl.col("text"), pl.col("odd")
    # Most cells are plain numbers. They pass the costly steps as nulls.
    plain = ~pl.col("comma") & cell.str.contains(r"^-?[0-9]+(\.[0-9]+)?$")
    return (
        text.to_frame("text")
        .with_columns(comma=comma)
        .with_columns(text=pl.when(plain).then(cell), odd=pl.when(~plain).then(cell))
        .with_columns(odd=present(odd))
        .with_columns(bare=bare(odd))
        .select(
            text=cell.fill_null(odd),
            bare=cell.fill_null(pl.col("bare")),
            number=cell.cast(pl.Float64).fill_null(value(pl.col("bare"), pl.col("comma"))),
            yes_no=odd.str.to_lowercase().replace_strict(YES_NO, default=None, return_dtype=pl.Float64),
        )
    )


def units(cells: pl.DataFrame) -> pl.Series:
    """For `interpret`ed cells, the unit after each number, such as "kg", or null."""
    text = pl.when(pl.col("number").is_not_null() & (pl.col("text") != pl.col("bare"))).then("text")
    found = text.str.normalize("NFKC").str.extract_groups(rf"\d{_UNIT}$").struct.unnest()
    return cells.select(pl.coalesce(found).str.to_lowercase()).to_series()
