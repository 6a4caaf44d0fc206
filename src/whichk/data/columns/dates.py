"""Dates and times in text, as days since 1970."""

import numpy as np
import polars as pl

from whichk.data.formats import numbers
from whichk.data.source import nameless
from whichk.wording import column_label, shown

YEAR_FIRST, DAY_FIRST, MONTH_FIRST = ORDERS = "ymd", "dmy", "mdy"
YEAR_LAST = r"^(?<first>\d{1,2})(?<mark>[-/.]) ?(?<second>\d{1,2})[-/.] ?(?<year>\d{4}|\d{2})(?:[T\s,]|$)"
OTHER_FORMS = (
    r"^(?<year>\d{4})[-/.](?<month>\d{1,2})(?:[-/.](?<day>\d{1,2}))?(?:[T\s]|$)",
    r"^(?:\w+,\s)?(?:(?<day>\d{1,2})[a-z]{0,2}[-\s.]+)?(?<month>[a-z]{3})[a-z]*[-\s.,]+(?<year>\d{4}|\d{2})(?:\s+\d+:|$)",
    r"^(?:\w+,\s)?(?<month>[a-z]{3})[a-z]*[-\s.]+(?<day>\d{1,2})[a-z]{0,2}[-\s,]+(?<year>\d{4})",
)
TIME = r"(?:^|[t\s])(?<hours>\d+):(?<minutes>\d\d)(?::(?<seconds>\d\d(?:\.\d+)?))?\s*(?<half>[ap]m)?"
CENTURY_TURN = 69  # as POSIX has it: 68 is 2068, and 69 is 1969


def order_of(column: pl.Series, known: str | None = None) -> str:
    """Whether the day or the month comes first in dates such as 03/10/2022. With points, the day does."""
    parts = nameless(column).str.strip_chars().str.extract_groups(YEAR_LAST).struct.unnest()
    if not parts["year"].count():
        return known if known in ORDERS else YEAR_FIRST
    if (parts["first"].cast(pl.Int8) > 12).any():
        return DAY_FIRST
    if (parts["second"].cast(pl.Int8) > 12).any():
        return MONTH_FIRST
    if known in (DAY_FIRST, MONTH_FIRST):
        return known
    return DAY_FIRST if (parts["mark"] == ".").all() else YEAR_FIRST


def days(column: pl.Series, order: str) -> np.ndarray:
    """A time without a date is its part of a day. With `YEAR_FIRST`, no date may have its year last."""
    text = column.to_frame("text").select(numbers.present(pl.col("text"))).to_series()
    lower = text.str.to_lowercase()
    day = pl.repeat(0, len(text), eager=True).set(~lower.str.contains(r"^\d+:\d\d").fill_null(False), None)
    forms = list(OTHER_FORMS)
    if order != YEAR_FIRST:
        first, second = ("day", "month") if order == DAY_FIRST else ("month", "day")
        forms.insert(0, YEAR_LAST.replace("first", first).replace("second", second))
    for form in forms:
        if day.count() < text.count():
            day = day.fill_null(_day(lower.str.extract_groups(form.replace("[T", "[t")).struct.unnest()))
    if len(unread := text.filter(day.is_null()).drop_nulls()):
        is_open = order == YEAR_FIRST and unread[:1].str.contains(YEAR_LAST).item()
        problem = "could have its day or its month first" if is_open else "is not a date like the others"
        raise ValueError(
            f'"{shown(unread[0])}" in {column_label(column.name)} {problem}. '
            "Write the dates in the form 2024-01-31, or leave the column out."
        )
    hours, half = pl.col("hours").cast(pl.Float64), pl.col("half")
    hours = pl.when(half.is_null()).then(hours).otherwise(hours % 12 + 12 * (half == "pm"))
    seconds = (
        3600 * hours
        + 60 * pl.col("minutes").cast(pl.Float64)
        + pl.col("seconds").cast(pl.Float64).fill_null(0)
    )
    time = lower.str.extract_groups(TIME).struct.unnest().select(seconds.fill_null(0)).to_series()
    return day.cast(pl.Float64).to_numpy() + time.to_numpy() / 86_400


def _day(parts: pl.DataFrame) -> pl.Series:
    year = pl.col("year")
    century = (
        pl.when(year.cast(pl.Int32, strict=False) < CENTURY_TURN).then(pl.lit("20")).otherwise(pl.lit("19"))
    )
    year = pl.when(year.str.len_bytes() == 2).then(century + year).otherwise(year)
    month = pl.col("month").replace({name: str(i) for i, name in enumerate(numbers.MONTHS, 1)})
    spelled = pl.concat_str(year, month, pl.col("day").fill_null("1"), separator="-")
    return parts.select(spelled.str.to_date("%Y-%m-%d", strict=False).cast(pl.Int32)).to_series()
