"""Whether 1,234 and 1.234 have decimals or thousands: what the table shows, and what each column does."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from whichk.data.dialect import COMMA, POINT, Dialect
from whichk.data.errors import OptionError
from whichk.data.formats import numbers
from whichk.data.source import nameless
from whichk.wording import column_label, shown

UNSEEN = ""  # the mark of a column where nothing shows it, and no cell depends on it
OTHER = {POINT: COMMA, COMMA: POINT}
TABLE_CELLS, COLUMN_CELLS = (
    20_000,
    50_000,
)  # looked at in all, for the table's mark and for those of its columns
TABLE_ROWS, FEW_ROWS = 300, 20


class Signs(NamedTuple):
    """How many of a column's cells are of each sort."""

    filled: int = 0
    numbers: int = 0
    points: int = 0  # a number only with a decimal point: 1.5
    commas: int = 0
    firm: int = 0  # those of them that are no slip of the finger: 1.234,5 or 1.234.567 or 0,950
    both_marks: int = 0
    open_points: int = 0  # a number either way: 1.234
    open_commas: int = 0
    hundreds: int = 0  # different whole numbers from 100 to 999, as stand beside thousands

    @property
    def open_mark(self) -> str | None:
        if not self.open_points + self.open_commas:
            return None
        return POINT if self.open_points >= self.open_commas else COMMA

    def clear(self, mark: str) -> int:
        return self.points if mark == POINT else self.commas

    @property
    def witnessed(self) -> str | None:
        """The mark that the column shows in more cells than a few slips would explain."""
        if not self.points + self.commas + self.hundreds:
            return None
        enough = min(max(2, self.numbers / 20), 10, self.numbers / 2)
        for mark, other in OTHER.items():
            if self.clear(mark) >= enough and self.clear(mark) > 4 * self.clear(other):
                return mark if 2 * self.numbers >= self.filled else None
        # Were the mark decimal, trimmed zeros would leave 1.23 as well as 950, and fixed places neither.
        is_open = self.open_points + self.open_commas >= FEW_ROWS and not self.points + self.commas
        return OTHER[self.open_mark] if self.open_mark and is_open and self.hundreds >= 3 else None


class Mark(NamedTuple):
    decimal: str
    note: str | None = None
    doubt: ValueError | None = None  # to be raised if the column's numbers are needed

    def checked(self) -> str:
        if self.doubt:
            raise self.doubt
        return self.decimal


def signs_of(sample: numbers.Sample) -> list[Signs]:
    bare = pl.col("bare")
    flags = sample.cells.select(
        point=numbers.fits(bare, POINT),
        comma=numbers.fits(bare, COMMA),
        has_point=bare.str.contains(POINT, literal=True),
        has_comma=bare.str.contains(COMMA, literal=True),
        has_group=bare.str.contains(r"[.,][0-9]{3}($|[.,])"),
        filled=pl.col("text").is_not_null(),
    )
    point, comma, has_point, has_comma, has_group, filled = (
        flag.fill_null(False).to_numpy() for flag in flags
    )
    values = sample.cells["number"].to_numpy()
    small = np.flatnonzero(
        point & ~has_point & ~has_comma & (np.abs(values) >= 100) & (np.abs(values) < 1000)
    )
    hundreds = np.zeros(len(values), dtype=bool)
    hundreds[small[np.unique(sample.owners[small] * 1000 + np.abs(values[small]), return_index=True)[1]]] = (
        True
    )
    counts = sample.counts(
        filled=filled,
        numbers=sample.cells["number"].is_not_null(),
        points=point & ~comma,
        commas=comma & ~point,
        firm=(point ^ comma) & has_group,
        both_marks=(point ^ comma) & has_point & has_comma,
        open_points=point & comma & has_point,
        open_commas=point & comma & has_comma,
        hundreds=hundreds,
    )
    return [Signs(**count) for count in counts]


def glance_at(table: pl.DataFrame) -> dict[int, Signs]:
    """The signs of each text column, by its place."""
    columns = {j: column for j, column in enumerate(table) if column.dtype == pl.String}
    if not columns:
        return {}
    return dict(
        zip(columns, signs_of(numbers.sample(list(columns.values()), TABLE_CELLS, TABLE_ROWS)), strict=True)
    )


def with_decimal(dialect: Dialect, glance: Mapping[int, Signs]) -> Dialect:
    """`dialect` with the decimal mark that a table's columns agree on, unless it was given."""
    if dialect.is_decimal_given:
        return dialect
    signs = glance.values()
    seen = {column.witnessed for column in signs} - {None}
    if dialect.separator == COMMA and COMMA in seen:  # commas between cells speak for a decimal point
        if POINT in seen:
            seen = {POINT}
        elif any(column.open_mark == POINT and not column.witnessed for column in signs) and not any(
            column.witnessed and (column.both_marks or column.open_points) for column in signs
        ):
            seen.add(POINT)
    return replace(
        dialect, decimal=next(iter(seen)) if len(seen) == 1 else None, is_decimal_disputed=len(seen) > 1
    )


def mark_of(column: pl.Series, signs: Signs, dialect: Dialect, known: str = UNSEEN) -> Mark:
    """The mark by which to read those cells of `column` that are a number either way.

    `known` is the mark of the rows that a model was made from. It stands where these rows show none.
    """
    if dialect.is_decimal_given and dialect.decimal:
        return Mark(dialect.decimal)
    if (witnessed := signs.witnessed) and (signs.points or signs.commas):
        return Mark(witnessed)
    label, column = column_label(column.name), nameless(column)
    mark = witnessed or dialect.decimal or known
    if not signs.open_mark:
        if mark or dialect.separator == COMMA:
            return Mark(mark)
        if (odd := column.filter(column.str.contains(numbers.TWO_WAYS))).is_empty():
            return Mark(UNSEEN)
        [own] = signs_of(numbers.sample([odd], TABLE_CELLS))  # cells that the sample passed over
        signs = signs._replace(open_points=own.open_points, open_commas=own.open_commas)
        if not signs.open_mark:
            return Mark(UNSEEN)
    mark = _unless_disputed(mark, signs) if mark else _by_custom(signs, dialect)
    if mark == signs.open_mark or (mark and mark == known):
        return Mark(mark)
    cell = shown(column.filter(column.str.contains(numbers.TWO_WAYS)).first() or "").strip()
    if mark:
        group = "comma" if mark == POINT else "point"
        return Mark(mark, f"In {label}, the {group} in {cell} was read as a thousands separator.")
    problem = f"In {label}, {cell} could have decimals or thousands, and the table does not show which."
    if dialect.is_untyped:
        return Mark(UNSEEN, doubt=OptionError(problem, "Choose the decimal mark", "decimal", OTHER))
    return Mark(UNSEEN, doubt=ValueError(f"{problem} Turn the column into numbers first."))


def _unless_disputed(mark: str, signs: Signs) -> str:
    return UNSEEN if signs.clear(OTHER[mark]) > max(1, signs.clear(mark)) else mark


def _by_custom(signs: Signs, dialect: Dialect) -> str:
    """The mark of a column in a table that shows none."""
    if dialect.is_decimal_disputed:
        return UNSEEN
    if dialect.separator == COMMA and signs.open_mark == POINT:
        return POINT
    # Between semicolons anything may be meant. Between tabs, 1.234 is usual, and 1,234 is not.
    is_usual = dialect.separator in (None, COMMA) or (dialect.separator != ";" and signs.open_mark == POINT)
    usual, own = POINT if is_usual else UNSEEN, [mark for mark in OTHER if signs.clear(mark)]
    is_short = signs.numbers <= FEW_ROWS
    if len(own) != 1 or not (signs.firm or (is_short and own[0] == signs.open_mark)):
        return usual
    return own[0] if is_short or usual in (UNSEEN, own[0]) else UNSEEN
