"""The columns of a Polars frame as numbers."""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
import polars as pl

from whichk.data.columns.missing import Words
from whichk.data.columns.roles import DATE, IDENTIFIER, MOSTLY_TEXT, TEXT
from whichk.data.columns.spellings import COMMA, POINT, YES_NO, spellings_of
from whichk.data.formats import numbers
from whichk.data.limits import MAX_CATEGORIES, check_cell, check_memory
from whichk.data.source import Source, is_sparse
from whichk.wording import column_label, shown

if TYPE_CHECKING:
    from whichk.data.columns.schema import Schema

BATCH_CELLS = 2**21
MICROSECONDS_A_DAY = 86_400e6


class Reading(NamedTuple):
    numbers: dict[str, np.ndarray]  # a float column for each name that holds numbers
    others: dict[str, str]  # what each of the rest holds
    spellings: dict[str, str]
    notes: list[str]
    words: dict[str, Words]
    units: dict[str, str]  # such as "kg"


class Settled(NamedTuple):
    """How to read every block of a stream, whatever the block's own cells suggest."""

    spellings: dict[str, str]
    units: dict[str, str]
    fractions: frozenset[str]  # the columns in which 45% is 0.45


def pick(source: Source, places: Sequence[int], names: Sequence[str]) -> pl.DataFrame:
    """The columns at `places`, under `names`."""
    table = source.table
    columns = table.get_columns() if source.is_frame else table.T
    if is_sparse(table):
        columns = {place: table[:, [place]].toarray().ravel() for place in places}
    return pl.DataFrame({name: columns[place] for name, place in zip(names, places, strict=True)})


def read_columns(
    frame: pl.DataFrame, source: Source, *, forced: bool = False, known: "Schema | None" = None
) -> Reading:
    """Every column that holds numbers, however they are spelled.

    Dates and codes count as numbers only if `forced`. With a `known` schema, all columns must be numbers.
    """
    reading, texts = _typed(frame)
    if not texts:
        return reading
    spellings, notes = spellings_of(texts, source, known.spellings if known else None)
    reading.units.update(known.units if known else {})
    reading.notes.extend(notes)
    spelled, needed = [], forced or known is not None
    for column in texts:
        spelling = spellings[column.name]
        if spelling == DATE and needed:
            reading.numbers[column.name] = _days(column)
        elif spelling in (DATE, TEXT, MOSTLY_TEXT) or (spelling == IDENTIFIER and not needed):
            reading.others[column.name] = spelling
        else:
            reading.spellings[column.name] = POINT if spelling == IDENTIFIER else spelling
            spelled.append(column)
    step = max(1, BATCH_CELLS // max(1, len(frame)))
    for start in range(0, len(spelled), step):
        _parse(spelled[start : start + step], reading)
    for name, found in list(reading.words.items()):
        n_numbers = np.count_nonzero(~np.isnan(reading.numbers[name]))
        if known is not None and not n_numbers:
            raise ValueError(
                f"The clusters need numbers in {column_label(name)}, but it holds text, such as {found}."
            )
        if known is None and found.n_cells > n_numbers:
            reading.others[name] = MOSTLY_TEXT if n_numbers else TEXT
            del reading.numbers[name], reading.words[name]
    return reading


def settle(glance: pl.DataFrame, source: Source, known: "Schema") -> Settled:
    """What `read_columns` would decide about these columns, all of which must be numbers."""
    reading = read_columns(glance, source, known=known)
    texts, fractions = _typed(glance)[1], set()
    for column in texts:
        unmarked = ~column.str.contains("%", literal=True).fill_null(True).to_numpy()
        if _are_fractions(reading.numbers[column.name][unmarked]):
            fractions.add(column.name)
    names = [column.name for column in texts]
    units = dict.fromkeys(names, "") | reading.units  # a unit that the glance did not see is a word
    return Settled(dict.fromkeys(names, DATE) | reading.spellings, units, frozenset(fractions))


def read_settled(frame: pl.DataFrame, settled: Settled) -> Reading:
    reading, texts = _typed(frame)
    reading.spellings.update({column.name: settled.spellings.get(column.name, POINT) for column in texts})
    reading.units.update(settled.units)
    reading.numbers.update({c.name: _days(c) for c in texts if reading.spellings[c.name] == DATE})
    if spelled := [column for column in texts if column.name not in reading.numbers]:
        _parse(spelled, reading, settled.fractions)
    return reading


def _typed(frame: pl.DataFrame) -> tuple[Reading, list[pl.Series]]:
    """The columns whose type makes them numbers, and the others as text."""
    reading, texts = Reading({}, {}, {}, [], {}, {}), []
    for column in frame:
        dtype = column.dtype
        if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
            reading.numbers[column.name] = column.cast(
                dtype if dtype == pl.Float32 else pl.Float64
            ).to_numpy()
        elif dtype == pl.Duration:
            reading.numbers[column.name] = column.dt.total_microseconds().to_numpy() / 1e6
        else:
            texts.append(as_text(column))
    if texts:
        lengths = pl.concat(texts, rechunk=False).str.len_bytes()
        if (longest := lengths.arg_max()) is not None:
            check_cell(lengths[longest], texts[longest // len(frame)].name)
    return reading, texts


def as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested():
        cells = [None if cell is None else json.dumps(cell, default=str) for cell in column.to_list()]
        column = pl.Series(column.name, cells, pl.String)
    elif column.dtype in (pl.Object, pl.Binary, pl.Duration):
        column = pl.Series(
            column.name, [None if cell is None else str(cell) for cell in column.to_list()], pl.String
        )
    elif column.dtype in (pl.Datetime, pl.Time):
        column = column.cast(pl.String).str.replace(r"\.0+\b", "")
    return column if column.dtype == pl.String else column.cast(pl.String)


def _parse(columns: list[pl.Series], reading: Reading, fractions: frozenset[str] | None = None) -> None:
    """Add `columns` to `reading`. Plain numbers take one cast, and only the other cells the slow way."""
    n_rows = len(columns[0])
    spellings = np.array([reading.spellings[column.name] for column in columns])
    # With a decimal comma, swapping the marks makes 1,5 plain and sends 1.500 the slow way.
    swapped = [
        column.str.replace_many({",": ".", ".": ","}) if spelling == COMMA else column
        for column, spelling in zip(columns, spellings, strict=True)
    ]
    plain = (
        pl.concat(swapped).to_frame("text").select(pl.col("text").cast(pl.Float64, strict=False)).to_series()
    )
    text, values = pl.concat(columns), plain.to_numpy(writable=True)
    odd = (plain.is_null() & text.is_not_null()).arg_true().to_numpy()
    wordy = percents = odd[:0]
    if len(odd):
        cells = numbers.interpret(text.gather(odd), pl.Series((spellings == COMMA)[odd // n_rows]))
        yes_no = (spellings == YES_NO)[odd // n_rows] & cells["yes_no"].is_not_null().to_numpy()
        values[odd] = np.where(yes_no, cells["yes_no"].to_numpy(), cells["number"].to_numpy())
        values[odd[_in_other_units(cells, odd // n_rows, columns, reading)]] = np.nan
        percents = odd[cells["text"].str.ends_with("%").fill_null(False).to_numpy()]
        wordy = odd[cells["text"].is_not_null().to_numpy() & np.isnan(values[odd])]
    edges = n_rows * np.arange(len(columns) + 1)
    words, marks = (
        np.split(cells % max(n_rows, 1), np.searchsorted(cells, edges[1:-1])) for cells in (wordy, percents)
    )
    for column, start, rows, marked in zip(columns, edges, words, marks, strict=False):
        parsed = reading.numbers[column.name] = values[start : start + n_rows]
        if len(rows):
            reading.words[column.name] = Words(len(rows), int(rows[0]), column[int(rows[0])])
        # 45% is read as 45, except in a column whose other cells are fractions such as 0.45.
        if fractions is not None:
            parsed[marked] /= 100 if column.name in fractions else 1
        elif len(marked) and (np.abs(parsed[marked]) > 1).any() and _are_fractions(np.delete(parsed, marked)):
            parsed[marked] /= 100


def _in_other_units(
    cells: pl.DataFrame, owners: np.ndarray, columns: list[pl.Series], reading: Reading
) -> np.ndarray:
    """The cells whose unit is not their column's, which is the commonest unless it is already known."""
    others, units = np.zeros(len(cells), dtype=bool), numbers.units(cells)
    for j in np.unique(owners[units.is_not_null().to_numpy()]):
        own = units.filter(owners == j)
        unit = reading.units.setdefault(columns[j].name, own.drop_nulls().mode().sort()[0])
        others[owners == j] = (own != unit).fill_null(False).to_numpy()
    return others


def _are_fractions(values: np.ndarray) -> bool:
    return bool((np.abs(values) > 0).any() and not (np.abs(values) > 1).any())


def _days(column: pl.Series) -> np.ndarray:
    """Days since 1970. Only year-month-day is read: 01/02/2024 could be either of two days."""
    text = column.to_frame("text").select(numbers.present(pl.col("text"))).to_series()
    day = text.str.slice(0, 10).str.replace_all("[/.]", "-")
    day = day.str.extract(r"^(\d{4}-.*)").str.to_date("%Y-%m-%d", strict=False)
    if len(unread := text.filter(day.is_null()).drop_nulls()):
        raise ValueError(
            f'"{shown(unread[0])}" in {column_label(column.name)} is not a date of the form 2024-01-31. '
            "Write the dates in that form, or leave the column out."
        )
    time = (
        text.str.extract(r"[T ](\d\d:\d\d:\d\d)").str.to_time("%T", strict=False).cast(pl.Int64).fill_null(0)
    )
    return day.cast(pl.Int32).to_numpy() + time.to_numpy() / (1e3 * MICROSECONDS_A_DAY)


def categories(column: pl.Series) -> pl.Series:
    """A column's cells as trimmed text, null where missing."""
    return as_text(column).to_frame("text").select(numbers.present(pl.col("text"))).to_series()


def levels_of(column: pl.Series) -> tuple[str, ...]:
    levels = categories(column).drop_nulls().unique().sort()
    if len(levels) > MAX_CATEGORIES:
        raise ValueError(
            f"There are {len(levels):,} different values in {column_label(column.name)}, and the limit for "
            f"categories is {MAX_CATEGORIES:,}. Leave it out, or merge the rare ones."
        )
    return tuple(levels)


def codes_of(column: pl.Series, levels: Sequence[str]) -> np.ndarray:
    """The index in `levels` of each cell: -1 for a missing one, and `len(levels)` for a new value."""
    text = categories(column)
    codes = text.cast(pl.Enum(levels), strict=False).to_physical().cast(pl.Int32).fill_null(len(levels))
    return np.where(text.is_null().to_numpy(), -1, codes.to_numpy())


def features(
    frame: pl.DataFrame,
    parsed: Mapping[str, np.ndarray],
    levels: Mapping[str, Sequence[str]],
    order: Literal["C", "F"] = "C",
) -> np.ndarray:
    """The matrix of the columns of `frame`: each one's numbers, or a 0/1 column for each of its levels."""
    names = frame.columns
    single = all(name not in levels and parsed[name].dtype == np.float32 for name in names)
    width = sum(len(levels[name]) if name in levels else 1 for name in names)
    check_memory(len(frame) * width * (4 if single else 8), f"A table of {len(frame):,} x {width:,} numbers")
    columns: list[np.ndarray] = []
    for name in names:
        if name in levels:
            codes = codes_of(frame[name], levels[name])
            columns.extend(np.where(codes < 0, np.nan, codes == np.arange(len(levels[name]))[:, None]))
        else:
            columns.append(parsed[name])
    dtype = np.float32 if single else np.float64
    if order == "F":
        return np.array(columns, dtype).T
    matrix = np.empty((len(frame), width), dtype)
    step = max(1024, 2**16 // width)  # transposing a block that fits the cache is several times faster
    for start in range(0, len(frame), step):
        matrix[start : start + step] = np.array([column[start : start + step] for column in columns]).T
    return matrix
