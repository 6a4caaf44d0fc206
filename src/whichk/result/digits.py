"""A column's figures as text, with as many digits as it takes to tell the clusters apart."""

import math

import numpy as np

from whichk.data.columns import dates, kinds
from whichk.data.columns.schema import Schema
from whichk.wording import figure, percent

PLACE_SPAN = 0.05  # degrees, which gives three decimals: about 100 m
MOST_DIGITS = 14


def in_units(value: float, span: float, schema: Schema, j: int) -> str:
    """A value of feature `j`, to two digits of `span` if three of its own are too few. Blank for NaN."""
    if math.isnan(value):
        return ""
    if is_in_days(schema, j):
        return str(np.datetime64(math.floor(value), "D"))
    kind = schema.feature_kinds[j]
    span = min(span, PLACE_SPAN) if kind == kinds.COORDINATE else span
    if abs(value) <= 1e-7 * span:
        return "0"
    magnitude = math.floor(math.log10(abs(value)))
    digits = min(MOST_DIGITS, magnitude - math.floor(math.log10(span)) + 2) if span > 0 else 0
    if digits <= 3:
        text = figure(value)
    elif -5 < magnitude < 12:
        text = f"{value:,.{max(0, digits - magnitude - 1)}f}"
    else:
        text = f"{value:.{digits}g}"
    return text.replace(",", "") if kind == kinds.DATE else text


def exactly(value: float, schema: Schema, j: int) -> str:
    """A round value of feature `j`, in full."""
    if is_in_days(schema, j):
        return in_units(value, 0, schema, j)
    return f"{value:z.15g}" if schema.feature_kinds[j] == kinds.DATE else f"{value:z,.15g}"


def rows(size: float) -> str:
    """A number of rows, which weights can make a fraction."""
    return f"{figure(size)} {'weighted ' * bool(size % 1)}row{'s' * (size != 1)}"


def shares(values: np.ndarray) -> list[str]:
    """Percentages, with decimals if they would all read alike."""
    texts = ["" if math.isnan(value) else percent(value) for value in values.tolist()]
    if len(set(texts) - {""}) > 1:
        return texts
    return [text and f"{value:.2%}".replace(".00", "") for text, value in zip(texts, values, strict=True)]


def is_in_days(schema: Schema, j: int) -> bool:
    """Whether the feature counts days since 1970. A date given as a number, such as a year, does not."""
    column = schema.columns[schema.sources[j]]
    return schema.spellings.get(column) in dates.ORDERS
