"""The columns of a Polars frame as numbers."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
import polars as pl

from whichk.data.columns import dates
from whichk.data.columns.missing import Words
from whichk.data.columns.roles import DATE, IDENTIFIER, MOSTLY_TEXT, TEXT
from whichk.data.columns.spellings import FRACTIONS, YES_NO, decimal_of, spellings_of
from whichk.data.columns.units import holds_fractions, in_other_units
from whichk.data.dialect import COMMA, Dialect
from whichk.data.formats import marks, numbers
from whichk.data.formats.retyping import as_text
from whichk.data.limits import MAX_CATEGORIES, check_cell, check_memory
from whichk.data.source import Source, is_sparse, nameless
from whichk.engines.forks import check_polars
from whichk.wording import column_label

if TYPE_CHECKING:
    from whichk.data.columns.schema import Schema

BATCH_CELLS = 2**21


class Reading(NamedTuple):
    numbers: dict[str, np.ndarray]  # a float column for each name that holds numbers
    others: dict[str, str]  # what each of the rest holds
    spellings: dict[str, str]
    notes: list[str]
    words: dict[str, Words]
    units: dict[str, str]  # such as "kg" or "$"


class Settled(NamedTuple):
    """How to read every block of a stream, whatever the block's own cells suggest."""

    spellings: dict[str, str]
    units: dict[str, str]
    dialect: Dialect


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
    earlier = known.spellings if known else {}
    reading.units.update(known.units if known else {})
    spelled, needed = [], forced or known is not None
    for column, (holds, mark) in zip(
        texts, spellings_of(texts, source, earlier if known else None), strict=True
    ):
        name = column.name
        if holds in (TEXT, MOSTLY_TEXT) or (holds in (DATE, IDENTIFIER) and not needed):
            reading.others[name] = holds
            continue
        if holds == DATE:
            reading.spellings[name] = dates.order_of(column, earlier.get(name))
        elif holds == YES_NO:
            reading.spellings[name] = YES_NO
        else:
            reading.spellings[name] = mark.checked() + FRACTIONS * earlier.get(name, "").endswith(FRACTIONS)
        reading.notes.extend(filter(None, [mark.note]))
        spelled.append(column)
    _read_spelled(spelled, reading, is_settled=False)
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
    units = (
        dict.fromkeys(reading.spellings, "") | reading.units
    )  # a unit that the glance did not see is a word
    return Settled(reading.spellings, units, source.dialect)


def read_settled(frame: pl.DataFrame, settled: Settled) -> Reading:
    reading, texts = _typed(frame)
    reading.units.update(settled.units)
    for column in texts:
        spelling = settled.spellings.get(column.name, marks.UNSEEN)
        if (
            spelling.removesuffix(FRACTIONS) == marks.UNSEEN
        ):  # so a cell that depends on the mark is a surprise
            spelling = marks.mark_of(column, marks.Signs(), settled.dialect).checked() + spelling
        reading.spellings[column.name] = spelling
    _read_spelled(texts, reading, is_settled=True)
    return reading


def _typed(frame: pl.DataFrame) -> tuple[Reading, list[pl.Series]]:
    """The columns whose type makes them numbers, and the others as text."""
    reading, texts = Reading({}, {}, {}, [], {}, {}), list[pl.Series]()
    for column in frame:
        dtype = column.dtype
        if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
            reading.numbers[column.name] = column.cast(
                dtype if dtype == pl.Float32 else pl.Float64
            ).to_numpy()
        elif dtype == pl.Duration:
            reading.numbers[column.name] = nameless(column).dt.total_microseconds().to_numpy() / 1e6
        else:
            if not texts:
                check_polars("Reading text")
            texts.append(as_text(column))
    if texts:
        lengths = numbers.joined(texts).str.len_bytes()
        if (longest := lengths.arg_max()) is not None:
            check_cell(lengths[longest], texts[longest // len(frame)].name)
    return reading, texts


def _read_spelled(columns: list[pl.Series], reading: Reading, *, is_settled: bool) -> None:
    """Add `columns` to `reading`, as its spellings say."""
    rest = []
    for column in columns:
        if (spelling := reading.spellings[column.name]) in dates.ORDERS:
            reading.numbers[column.name] = dates.days(column, spelling)
        else:
            rest.append(column)
    step = max(1, BATCH_CELLS // max(1, len(rest[0]))) if rest else 1
    for start in range(0, len(rest), step):
        _parse(rest[start : start + step], reading, is_settled)


def _parse(columns: list[pl.Series], reading: Reading, is_settled: bool) -> None:
    n_rows, spellings = len(columns[0]), [reading.spellings[column.name] for column in columns]
    values, odd, cells = numbers.parse(columns, [decimal_of(spelling) == COMMA for spelling in spellings])
    wordy = percents = odd[:0]
    if cells is not None:
        owners, yes_no = odd // n_rows, cells["yes_no"].to_numpy()
        if cells["number"].count() < cells["text"].count():
            values[odd] = cells.select(pl.col("number").fill_null(numbers.answers())).to_series().to_numpy()
        is_yes_no = (np.array(spellings) == YES_NO)[owners] & ~np.isnan(yes_no)
        values[odd[is_yes_no]] = yes_no[is_yes_no]
        values[odd[in_other_units(cells, owners, [column.name for column in columns], reading.units)]] = (
            np.nan
        )
        percents = odd[cells["text"].str.contains("%", literal=True).fill_null(False).to_numpy()]
        wordy = odd[cells["text"].is_not_null().to_numpy() & np.isnan(values[odd])]
    edges = n_rows * np.arange(len(columns) + 1)
    words, marked = (
        np.split(cells % max(n_rows, 1), np.searchsorted(cells, edges[1:-1])) for cells in (wordy, percents)
    )
    for column, spelling, start, rows, own in zip(columns, spellings, edges, words, marked, strict=False):
        parsed = reading.numbers[column.name] = values[start : start + n_rows]
        if len(rows):
            reading.words[column.name] = Words(len(rows), int(rows[0]), column[int(rows[0])])
        if not (is_settled or spelling == YES_NO or spelling.endswith(FRACTIONS)) and holds_fractions(
            parsed, own
        ):
            spelling = reading.spellings[column.name] = spelling + FRACTIONS
        if spelling.endswith(FRACTIONS):
            parsed[own] /= 100


def categories(column: pl.Series) -> pl.Series:
    """A column's cells as trimmed text, null where missing."""
    check_polars("Reading categories")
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
