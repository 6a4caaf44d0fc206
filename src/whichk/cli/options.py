"""The options that several commands share, and the reading of option values."""

import csv
import re
from collections.abc import Callable, Collection
from typing import Annotated, Any

import typer

# The headings of the help
SHOWING, WRITING, COUNT = "What to show", "What to write", "How many clusters"
COLUMNS, READING, RUNNING = "Columns", "Reading FILE (all detected by default)", "Running"


def option(heading: str, metavar: str | None, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False, rich_help_panel=heading)


File = Annotated[
    str,
    typer.Argument(
        metavar="FILE",
        help="CSV, TSV or other text (also .gz), Excel, Parquet (also a folder), JSON Lines or .npy; "
        "- for standard input.",
    ),
]
Sheet = Annotated[str | None, option(READING, "NAME", "The workbook's sheet, by name or number from 1.")]
Separator = Annotated[
    str | None, option(READING, "CHAR", "What stands between cells: a character, tab or space.")
]
Decimal = Annotated[str | None, option(READING, ".|,", "The decimal mark.")]
HeaderRow = Annotated[int | None, option(READING, "N", "The line with the columns' names, or 0 for none.")]
Encoding = Annotated[str | None, option(READING, "NAME", "The text's encoding, such as cp1251.")]
Kinds = Annotated[
    list[str] | None,
    option(
        COLUMNS,
        "COLUMN=KIND",
        "What a column is: amount, measurement, rating, yes/no, category, coordinate, date or "
        "identifier. Repeatable. Default: detected.",
    ),
]
Missing = Annotated[
    list[str] | None,
    option(
        COLUMNS,
        "CODES",
        "Numbers that stand for a missing value: -1,999 or age=999 or none. Default: detected.",
    ),
]
ColumnWeights = Annotated[
    list[str] | None,
    option(COLUMNS, "COLUMN=N", "How many times a column counts, such as spend=2. Repeatable."),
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


def parse_names(
    values: list[str] | None, known: Collection[str] = (), *, keeps_blanks: bool = False
) -> list[str] | None:
    """The names in a repeatable, comma-separated option. One of the `known` names may hold commas."""
    if values is None:
        return None
    names = []
    for value in values:
        names += [value] if value in known else next(csv.reader([value], skipinitialspace=True), [])
    return [name.strip() for name in names if name.strip() or keeps_blanks]


def parse_cluster_names(values: list[str] | None) -> dict[int, str]:
    """The names in "Loyal,At risk", which go by their order, or in "0=Loyal,3=At risk"."""
    names: dict[int, str] = {}
    for place, item in enumerate(parse_names(values, keeps_blanks=True) or ()):
        numbered = re.fullmatch(r"(\d+)\s*=(.*)", item, re.DOTALL)
        label, name = (int(numbered[1]), numbered[2]) if numbered else (place, item)
        if label in names:
            raise ValueError(f"--names gives number {label} two names. Give one, such as {label}=Loyal.")
        names |= {label: name} if item else {}
    return names


def parse_pairs(
    values: list[str] | None, option: str, example: str, read: Callable[[str], Any]
) -> dict[str, Any]:
    """The settings in a repeatable option such as "a=1,b=2". A name may hold commas."""
    pairs: dict[str, Any] = {}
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
