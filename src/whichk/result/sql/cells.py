"""A database's cells, read as `predict` would. Users' text enters only as a quoted name or literal."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from sqlglot import exp, parse_one

from whichk.data.columns import kinds
from whichk.data.columns.schema import Schema
from whichk.data.formats import numbers
from whichk.wording import shown

ROWS = "whichk_rows"  # the table's alias
SPACES = " \t\r\n\N{NO-BREAK SPACE}"
DATE_ORDERS = ("ymd", "dmy", "mdy")
DAYS = {
    "duckdb": "EPOCH(CAST(:cell AS TIMESTAMP)) / 86400",
    "postgres": "CAST(EXTRACT(EPOCH FROM CAST(:cell AS TIMESTAMP)) AS DOUBLE PRECISION) / 86400",
    "sqlite": "JULIANDAY(:cell) - 2440587.5",
    "bigquery": "UNIX_SECONDS(CAST(:cell AS TIMESTAMP)) / 86400",
    "snowflake": "CAST(DATE_PART(EPOCH_SECOND, CAST(:cell AS TIMESTAMP)) AS DOUBLE) / 86400",
}
HAS_DIGIT = "TRANSLATE(:text, '0123456789', '') <> :text"  # words among numbers are missing values
# A database would read 01/02/2024 in an order of its own, so such text goes to a cast that must fail.
YEAR_FIRST = "CASE WHEN TRIM(:text) LIKE '____-%' THEN :days ELSE CAST(:text || '?' AS DOUBLE) END"
# SQLite casts "$1,200" to 0 without a word, and has no way to raise an error but a path that is not valid.
SQLITE_ERROR = "JSON_EXTRACT('{}', 'whichk cannot read this cell as a number: ' || :cell)"

_parsed = cache(parse_one)


def formula(template: str, dialect: str = "", /, **parts: Any) -> Any:
    """`template` with each :name replaced by an expression or a number."""
    filled = {name: number(part) if isinstance(part, float) else part for name, part in parts.items()}
    return exp.replace_placeholders(_parsed(template, read=dialect), **filled)


def number(value: float) -> Any:
    """With an exponent, without which some databases take it for a decimal of fewer digits."""
    digits = repr(abs(float(value)))
    literal = exp.Literal.number(digits if "e" in digits else f"{digits}e0")
    return exp.Paren(this=exp.Neg(this=literal)) if value < 0 else literal


def text(value: str) -> Any:
    if "\0" in value:
        raise ValueError(f'SQL cannot hold the null character in "{shown(value)}".')
    return exp.Literal.string(value)


def name(given: str, dialect: str) -> Any:
    if not given or "\0" in given or (dialect == "bigquery" and re.search(r"[`\\\r\n]", given)):
        raise ValueError(f'"{shown(given)}" cannot be the name of a table or column in {dialect}.')
    if dialect == "snowflake" and re.fullmatch(r"[a-z_][a-z0-9_]*", given):
        given = given.upper()  # as Snowflake stores a name that was typed without quotes
    return exp.to_identifier(given, quoted=True)


def read(column: str, schema: Schema, dialect: str) -> Any:
    """The column as a number or, for a category, as trimmed text. NULL where it is missing."""
    cell = exp.Column(this=name(column, dialect), table=exp.to_identifier(ROWS))
    as_text = formula("CAST(:cell AS TEXT)", cell=cell)
    if column in schema.levels:
        return _category(as_text, schema.codes.get(column, ()), dialect)
    reading, is_sqlite = exp.case(), dialect == "sqlite"
    if schema.spellings.get(column) in DATE_ORDERS:
        value = formula(DAYS[dialect], dialect, cell=cell)
        is_readable = value.is_(exp.null()).not_()
        if not is_sqlite:
            value = formula(YEAR_FIRST, text=as_text, days=value)
    else:
        may_be_flag = kinds.YES_NO in (schema.kinds.get(column, kinds.YES_NO), schema.spellings.get(column))
        for flag in (1.0, 0.0) if may_be_flag else ():
            words = [spelled for spelled, meaning in numbers.YES_NO.items() if meaning == flag]
            reading = reading.when(one_of(formula("LOWER(TRIM(:text))", text=as_text), words), number(flag))
        # A Boolean can be cast to text everywhere, but not to a float.
        value = formula("CAST(:cell AS DOUBLE)", cell=as_text if may_be_flag and not is_sqlite else cell)
        is_readable = value.eq(cell)
    if not is_sqlite:
        return reading.when(formula(HAS_DIGIT, text=as_text), value)
    error = formula(SQLITE_ERROR, dialect, cell=cell)
    return reading.when(is_readable, value).when(formula(":cell GLOB '*[0-9]*'", dialect, cell=cell), error)


def _category(as_text: Any, codes: Iterable[float], dialect: str) -> Any:
    trim = "BTRIM" if dialect == "postgres" else "TRIM"
    trimmed = exp.Anonymous(this=trim, expressions=[as_text, text(SPACES)])
    missing = [*numbers.MISSING, *(each for code in codes for each in spellings_of(f"{code:.15g}", ()))]
    return exp.case().when(one_of(exp.Lower(this=trimmed.copy()), missing), exp.null()).else_(trimmed)


def one_of(expression: Any, texts: Iterable[str]) -> Any:
    return exp.In(this=expression.copy(), expressions=[text(each) for each in texts])


def spellings_of(level: str, levels: tuple[str, ...]) -> list[str]:
    """A category that is a whole number or a Boolean is spelled as its column's type has it."""
    alike = {"true": ["true", "1"], "false": ["false", "0"]}.get(level.lower(), [])
    if whole := re.fullmatch(r"(-?[1-9]\d*|0)(\.0)?", level):
        alike = [whole[1], f"{whole[1]}.0"]
    return [level, *(spelled for spelled in alike if spelled not in levels)]
