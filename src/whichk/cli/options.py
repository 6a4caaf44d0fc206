"""The options that several commands share, and the reading of option values."""

import csv
import re
from collections.abc import Callable, Collection
from typing import Annotated, Any

import typer

File = Annotated[
    str,
    typer.Argument(
        metavar="FILE",
        help="CSV, TSV or other text (also .gz), Excel, Parquet (also a folder), JSON Lines or .npy; "
        "- for standard input.",
    ),
]
Sheet = Annotated[
    str | None, typer.Option(metavar="NAME", help="The workbook's sheet, by name or number from 1.")
]
Separator = Annotated[
    str | None,
    typer.Option(metavar="CHAR", help="What parts the cells: a character, tab or space. Default: detected."),
]
Decimal = Annotated[str | None, typer.Option(metavar=".|,", help="The decimal mark. Default: detected.")]
HeaderRow = Annotated[
    int | None,
    typer.Option(metavar="N", help="The line with the columns' names, or 0 for none. Default: detected."),
]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="Such as cp1251. Default: detected.")]
Kinds = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN=KIND",
        help="What a column is: amount, measurement, rating, yes/no, category, coordinate, date or "
        "identifier. Repeatable. Default: detected.",
    ),
]
Missing = Annotated[
    list[str] | None,
    typer.Option(
        metavar="CODES",
        help="Numbers that stand for a missing value: -1,999 or age=999 or none. Default: detected.",
    ),
]
ColumnWeights = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN=N", help="How many times a column counts, such as spend=2. Repeatable."),
]


def parse_k(text: str | None) -> list[int] | None:
    """The k in "4", "2-12" or "2,4,8-10"."""
    if text is None:
        return None
    ks: set[int] = set()
    for part in text.split(","):
        span = re.fullmatch(r"\s*(\d{1,6})\s*(?:(?:-|\.\.|:|\u2013)\s*(\d{1,6})\s*)?", part)
        if not span or not 1 <= int(span[1]) <= int(span[2] or span[1]):
            raise ValueError(
                f"--k takes a number, a rising range or a list, such as 4, 2-12 or 3,5,8, not {text!r}."
            )
        ks.update(range(int(span[1]), int(span[2] or span[1]) + 1))
    return sorted(ks)


def parse_size(text: str | None, option: str) -> int | float | None:
    """A count of rows such as "20", or a share of them such as "0.05" or "5%"."""
    if text is None:
        return None
    try:
        return (
            float(text[:-1]) / 100 if text.endswith("%") else int(text) if text.isdecimal() else float(text)
        )
    except ValueError:
        raise ValueError(
            f"{option} takes a count or a share, such as 20, 0.05 or 5%, not {text!r}."
        ) from None


def parse_names(values: list[str] | None, known: Collection[str] = ()) -> list[str] | None:
    """The names in a repeatable, comma-separated option. One of the `known` names may hold commas."""
    if values is None:
        return None
    names = []
    for value in values:
        names += [value] if value in known else next(csv.reader([value], skipinitialspace=True), [])
    return [name.strip() for name in names if name.strip()]


def parse_pairs(
    values: list[str] | None, option: str, example: str, read: Callable[[str], Any]
) -> dict[str, Any]:
    """The settings in a repeatable option such as "a=1,b=2". A name may hold commas."""
    pairs = {}
    for value in values or ():
        try:
            if not re.fullmatch(r"(?:[^=]+=[^=,]+,)*[^=]+=[^=,]+", value):
                raise ValueError(value)
            pairs |= {name.strip(): read(text) for name, text in re.findall(r"([^=]+)=([^=,]+),?", value)}
        except ValueError:
            raise ValueError(
                f"{option} takes a column and its setting, such as {example}, not {value!r}."
            ) from None
    return pairs
