"""Cells for a file of another kind: typed ones as text, and the numbers in text as plain numbers."""

import json
from collections.abc import Mapping
from functools import partial

import polars as pl

from whichk.data.dialect import COMMA, Dialect
from whichk.data.formats import marks, numbers
from whichk.data.source import nameless

# Text that loses nothing as a number: no leading zero or plus sign, and no more digits than a float holds.
PLAIN_NUMBER = r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][+-][0-9]{1,3})?$"
PERIOD_UNITS = {"Y": "Y", "A": "Y", "M": "M", "D": "D", "h": "h", "H": "h", "min": "m", "T": "m", "s": "s"}
TYPES = (pl.String, pl.Int64, pl.Float64, pl.String)  # for no value at all, and then from narrow to wide


def as_text(column: pl.Series) -> pl.Series:
    return column if column.dtype == pl.String else _spelled(nameless(column)).alias(column.name)


def _spelled(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if isinstance(dtype, pl.BaseExtension):
        if dtype.ext_name() == "pandas.period":
            return _periods(column.ext.storage(), json.loads(dtype.ext_metadata() or "{}").get("freq", ""))
        return _spelled(column.ext.storage())
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        spell = partial(json.dumps, default=str) if dtype.is_nested() else str
        return pl.Series(
            [None if cell is None else spell(cell) for cell in column.to_list()], dtype=pl.String
        )
    text = (_as_hours(column) if dtype == pl.Duration else column).cast(pl.String)
    return text.str.replace(r"\.0+\b", "") if dtype.is_temporal() else text


def _periods(counts: pl.Series, frequency: str) -> pl.Series:
    """pandas stores each period as how many there have been since 1970."""
    unit, whole = frequency.lstrip("0123456789").partition("-")[0], counts.fill_null(0).to_numpy()
    if unit == "Q":
        text = [f"{1970 + count // 4}Q{count % 4 + 1}" for count in whole]
    elif unit in PERIOD_UNITS:
        text = whole.astype(f"M8[{PERIOD_UNITS[unit]}]").astype(str).tolist()
    elif frequency == "W-SUN":
        text = (7 * whole - 10).astype("M8[D]").astype(str).tolist()  # its Monday
    else:
        text = [f"{frequency} period {count}" for count in whole]
    return pl.Series(text, dtype=pl.String).set(counts.is_null(), None)


def _as_hours(column: pl.Series) -> pl.Series:
    """Such as 30:05:00, which a spreadsheet reads as a duration."""
    length = pl.col("length")
    sign = pl.when(length < 0).then(pl.lit("-")).otherwise(pl.lit(""))
    hours, rest = length.abs() // 3_600_000_000, length.abs() % 3_600_000_000
    spelled = pl.concat_str(sign, hours, (1000 * rest).cast(pl.Time).dt.to_string(":%M:%S%.f"))
    return column.dt.total_microseconds().to_frame("length").select(spelled).to_series()


def number_marks(glance: pl.DataFrame, dialect: Dialect) -> dict[str, str]:
    """The decimal mark of each text column that holds numbers, unless it is in doubt."""
    columns = [column for column in glance if column.dtype == pl.String]
    if not dialect.is_untyped or not columns:
        return {}
    all_signs = marks.signs_of(numbers.sample(columns, marks.COLUMN_CELLS))
    found = {
        column.name: marks.mark_of(column, signs, dialect)
        for column, signs in zip(columns, all_signs, strict=True)
        if 2 * signs.numbers >= signs.filled
    }
    return {name: mark.decimal for name, mark in found.items() if not mark.doubt}


def respelled(cells: pl.DataFrame, decimals: Mapping[str, str]) -> pl.DataFrame:
    """`cells` with 1.234,5 as 1234.5, which means the same to every reader. A unit or currency stays."""
    return pl.DataFrame(
        [
            _respelled(column, decimals[column.name] == COMMA) if column.name in decimals else column
            for column in cells
        ]
    )


def _respelled(column: pl.Series, comma: bool) -> pl.Series:
    odd = (~nameless(column).str.contains(r"^-?[0-9]+$" if comma else PLAIN_NUMBER)).arg_true()
    if odd.is_empty():
        return column
    cells = numbers.interpret(typed := nameless(column).gather(odd), comma)
    text, bare = pl.col("text"), pl.col("bare")
    has_comma = numbers.has_decimal_comma(bare, pl.lit(comma))
    plain = numbers.plain(bare, pl.lit(comma)).str.replace(r"^(-?)\.", "${1}0.")
    is_dressed = numbers.units(cells).is_not_null() | numbers.currencies(cells).is_not_null()
    spelled = (
        pl.when(
            plain.str.contains(PLAIN_NUMBER) & ~pl.lit(is_dressed) & ~text.str.contains("%", literal=True)
        )
        .then(plain)
        .when(has_comma)
        .then(text.str.replace_all(r"\.(\d{3})", "${1}").str.replace(",", ".", literal=True))
        .otherwise(typed)
    )
    return column.clone().scatter(odd, cells.select(spelled).to_series())


def type_rank(column: pl.Series) -> int:
    """The first of `TYPES` that holds a `respelled` column."""
    column = nameless(column)
    odd = column.filter(~column.str.contains(PLAIN_NUMBER))
    if len(odd) and (
        numbers.interpret(odd.head(100))["text"].count() or numbers.interpret(odd)["text"].count()
    ):
        return 3
    n_whole, n_numbers = (column.cast(dtype, strict=False).count() for dtype in TYPES[1:3])
    return 0 if len(odd) == column.count() else 1 if n_whole == n_numbers else 2
