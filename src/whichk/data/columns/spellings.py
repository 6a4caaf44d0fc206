"""What each text column holds: numbers with a decimal point or comma, yes and no, dates, codes or words."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from whichk.data.columns.roles import DATE, IDENTIFIER, MOSTLY_TEXT, TEXT
from whichk.data.dialect import COMMA, POINT
from whichk.data.formats import marks, numbers
from whichk.data.source import Source

YES_NO = "yes/no"
FRACTIONS = "%"  # after the decimal mark, for a column in which 45% is 0.45


class Spelling(NamedTuple):
    holds: str | None  # None for numbers
    mark: marks.Mark = marks.Mark(marks.UNSEEN)


def spellings_of(columns: list[pl.Series], source: Source, known: Mapping[str, str] | None) -> list[Spelling]:
    """Judged from evenly spread cells.

    `known` holds earlier decisions, which stand wherever these cells do not speak against them.
    """
    sample, spellings = numbers.sample(columns, marks.COLUMN_CELLS), []
    all_signs, dialect = marks.signs_of(sample), source.dialect
    if not dialect.is_untyped and source.is_frame and any(signs.open_mark for signs in all_signs):
        dialect = marks.with_decimal(
            dialect, marks.glance_at(source.table)
        )  # a text file's was settled as it was read
    for column, tally, signs in zip(columns, _tallies(sample), all_signs, strict=True):
        is_one_width = tally["width"] ** 2 == tally["digits"] * tally["width_squared"]
        if tally["yes_no"] and tally["yes_no"] + tally["bits"] >= 0.9 * signs.filled:
            spellings.append(Spelling(YES_NO))
        elif 2 * tally["dates"] > signs.filled:
            spellings.append(Spelling(DATE))
        elif known is None and 2 * (signs.numbers + tally["answers"]) < signs.filled:
            spellings.append(Spelling(MOSTLY_TEXT if signs.numbers else TEXT))
        elif known is None and tally["padded"] and is_one_width and tally["digits"] == signs.numbers:
            spellings.append(Spelling(IDENTIFIER))
        else:
            earlier = decimal_of((known or {}).get(column.name, marks.UNSEEN))
            spellings.append(Spelling(None, marks.mark_of(column, signs, dialect, earlier)))
    return spellings


def decimal_of(spelling: str) -> str:
    """The decimal mark in a spelling as a schema keeps it."""
    return spelling[0] if spelling.startswith((POINT, COMMA)) else marks.UNSEEN


def _tallies(sample: numbers.Sample) -> list[dict[str, int]]:
    text, number = pl.col("text"), pl.col("number")
    wordy = pl.when(number.is_null()).then(text)
    has_both = sample.cells.select(wordy.str.contains(r"\d").any()).item()  # words and digits
    none = np.zeros(len(sample.cells))
    digits = text.str.contains(r"^\d+$")
    return sample.counts(
        bits=number.is_in([0.0, 1.0]),
        yes_no=pl.col("yes_no").is_not_null(),
        dates=wordy.str.contains(numbers.DATE) if has_both else none,
        answers=numbers.answers().is_not_null() if has_both else none,
        digits=digits,
        padded=text.str.contains(r"^0\d{4,}$"),
        width=digits * text.str.len_bytes(),
        width_squared=digits * text.str.len_bytes().cast(pl.Float64) ** 2,
    )
