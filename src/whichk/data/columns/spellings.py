"""What each text column holds: numbers with a decimal point or comma, yes and no, dates, codes or words."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from whichk.data.columns.roles import DATE, IDENTIFIER, MOSTLY_TEXT, TEXT
from whichk.data.errors import OptionError
from whichk.data.formats import numbers
from whichk.data.source import Source
from whichk.wording import column_label, listed, shown

POINT, COMMA, YES_NO = ".", ",", "yes/no"
GLANCE_CELLS = 50_000
CURRENCY = r"\p{Sc}"


def spellings_of(
    columns: list[pl.Series], source: Source, known: Mapping[str, str] | None
) -> tuple[dict[str, str], list[str]]:
    """The spelling of each column, judged from evenly spread cells, and notes on any that was a close call.

    `known` holds earlier decisions, which stand wherever these cells do not speak against them.
    """
    spellings, marks = {}, {}
    tallies = _tallies(columns)
    for column, tally in zip(columns, tallies, strict=True):
        if tally["yes_no"] and tally["yes_no"] + tally["bits"] >= 0.9 * tally["filled"]:
            spellings[column.name] = YES_NO
        elif 2 * tally["dates"] > tally["filled"]:
            spellings[column.name] = DATE
        elif known is None and 2 * tally["numbers"] < tally["filled"]:
            spellings[column.name] = MOSTLY_TEXT if tally["numbers"] else TEXT
        elif known is None and tally["padded"] and tally["one_width"] and tally["digits"] == tally["numbers"]:
            spellings[column.name] = IDENTIFIER
        else:
            marks[column.name] = np.sign(tally["commas"] - tally["points"])
    notes = []
    for column, tally in zip(columns, tallies, strict=True):
        if column.name not in marks:
            continue
        if tally["currencies"] and len(signs := _currencies(column)) > 1:
            label = column_label(column.name)
            notes.append(f"Beware: {label} mixes {listed(signs)}, and the amounts were not converted.")
        if source.decimal:
            spellings[column.name] = source.decimal
        elif evidence := marks[column.name] or sum(marks.values()):
            spellings[column.name] = COMMA if evidence > 0 else POINT
        elif known and column.name in known:
            spellings[column.name] = known[column.name]
        else:
            spellings[column.name], note = _without_evidence(column, tally["digits"], source)
            notes += note
    return spellings, notes


def _tallies(columns: list[pl.Series]) -> list[dict[str, int]]:
    # One long column, so that the cost does not grow with the width of the table.
    cells, n_rows = pl.concat(columns, rechunk=False), len(columns[0])
    most = min(2000, max(20, GLANCE_CELLS // len(columns)))
    spread = np.arange(0, n_rows, n_rows // most + 1)
    places = []
    for j, column in enumerate(columns):
        rows = column.is_not_null().arg_true().to_numpy() if 2 * column.null_count() > n_rows else None
        places.append(j * n_rows + (spread if rows is None else rows[:: len(rows) // most + 1].astype(int)))
    glance = np.concatenate(places)
    owner = glance // max(n_rows, 1)
    text, bare, number = pl.col("text"), pl.col("bare"), pl.col("number")
    point, comma, digits = numbers.fits(bare, POINT), numbers.fits(bare, COMMA), text.str.contains(r"^\d+$")
    flags = numbers.interpret(cells.gather(glance)).select(
        filled=text.is_not_null(),
        numbers=number.is_not_null(),
        bits=number.is_in([0.0, 1.0]),
        yes_no=pl.col("yes_no").is_not_null(),
        dates=number.is_null() & text.str.contains(numbers.DATE),
        points=point & ~comma,
        commas=comma & ~point,
        digits=digits,
        currencies=text.str.contains(CURRENCY),
        padded=text.str.contains(r"^0\d{4,}$"),
        width=digits * text.str.len_bytes(),
        width_squared=digits * text.str.len_bytes().cast(pl.Float64) ** 2,
    )
    sums = pl.DataFrame(
        {flag.name: np.bincount(owner, flag.fill_null(0).to_numpy(), len(columns)) for flag in flags}
    )
    return sums.with_columns(
        one_width=pl.col("width") ** 2 == pl.col("digits") * pl.col("width_squared")
    ).to_dicts()


def _currencies(column: pl.Series) -> list[str]:
    return column.str.extract(CURRENCY, 0).drop_nulls().unique().sort().to_list()


def _without_evidence(column: pl.Series, n_unmarked: int, source: Source) -> tuple[str, list[str]]:
    """The decimal mark of a column in a table where no cell shows which it is."""
    unclear = column.filter(column.str.contains(numbers.TWO_WAYS))
    if source.separator != ";":  # only the locales that write semicolons group thousands with a point
        unclear = unclear.filter(unclear.str.contains(",", literal=True))
    if unclear.is_empty():
        return POINT, []
    cell, label = shown(unclear[0].strip()), column_label(column.name)
    # Were the mark decimal, trimmed zeros would leave 1,23 as well as 950, and fixed places neither.
    if source.separator in (None, ",") or (n_unmarked >= 3 and len(unclear) >= 20):
        group, decimal = ("comma", POINT) if "," in cell else ("point", COMMA)
        return decimal, [f"In {label}, the {group} in {cell} was read as a thousands separator."]
    raise OptionError(
        f"In {label}, data row {column.index_of(unclear[0]) + 1:,}, {cell} could have decimals or thousands.",  # type: ignore[operator]
        "Choose the decimal mark",
        "decimal",
        (POINT, COMMA),
    )
