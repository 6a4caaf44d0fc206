"""The input's rows with their clusters, as CSV, TSV, Parquet or Excel."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from whichk.data.columns.frames import pick
from whichk.data.columns.schema import Schema
from whichk.data.columns.spellings import decimal_of
from whichk.data.dialect import COMMA, ONE_COLUMN, SPACE, Dialect
from whichk.data.formats import retyping, writers
from whichk.data.output import FilePath, atomic_write
from whichk.data.source import Source, is_sparse, nameless, stacked, unique_names
from whichk.data.streams.stream import Stream
from whichk.engines.forks import check_polars
from whichk.engines.threads import Workers

# Some of the input's rows, and the columns to add to them by name, starting with "cluster".
Added = Mapping[str, Any]
Piece = tuple[Source, Added]

SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx")
SHEET_ROWS, SHEET_COLUMNS, SHEET_CELL = 1_048_576, 16_384, 32_767


def check_format(suffix: str, source: Source | None = None) -> None:
    """Raise now if the rows of `source` could not be written to a file with this suffix."""
    if suffix.lower() not in SUFFIXES:
        raise ValueError(
            f"The file for the labels must end in .csv, .tsv, .parquet or .xlsx, not {suffix!r}."
        )
    if suffix.lower() != ".xlsx":
        return
    if find_spec("xlsxwriter") is None:
        raise ImportError('Writing a workbook needs an extra: pip install "whichk[excel]".')
    if source is not None:
        cells = _cells(source)
        too_long = (
            nameless(column).str.len_chars().gt(SHEET_CELL).any()
            for column in cells
            if column.dtype == pl.String
        )
        n_rows = source.n_rows if isinstance(source, Stream) else len(cells)
        if n_rows >= SHEET_ROWS or cells.width + 2 > SHEET_COLUMNS or any(too_long):
            raise ValueError(
                f"A sheet holds at most {SHEET_ROWS:,} rows, {SHEET_COLUMNS:,} columns and {SHEET_CELL:,} "
                "characters in a cell, which is too little for this table. Write .csv or .parquet."
            )


def write_labels(
    path: FilePath, source: Source, labels: Any, silhouettes: Any = None, *, more: Added | None = None
) -> None:
    """Write the rows of `source` as they were typed, plus `cluster` and `silhouette`.

    The suffix of `path` picks the format. A label of -1 becomes a blank. The input is never overwritten.
    `more` holds further columns by name, each with a number, a flag or a text for every row.
    """
    write_file(path, source, pieces_of(source, labels, silhouettes, more))


def write_file(path: FilePath, source: Source, pieces: Iterable[Piece]) -> None:
    with atomic_write(path, inputs=[source.path]) as draft, draft.open("wb") as file:
        write_pieces(file, source, pieces, Path(path).suffix)


def _cells(source: Source) -> pl.DataFrame:
    if is_sparse(source.cells):
        return pl.DataFrame({"row": np.arange(source.cells.shape[0])})
    return source.cells if source.is_frame else pick(source, range(len(source.names)), source.names)


def pieces_of(
    source: Source, labels: Any, silhouettes: Any = None, more: Added | None = None
) -> Iterator[Piece]:
    """The rows of `source`, part by part if it is a stream, beside values for all of them."""
    given = {"cluster": labels, "silhouette": silhouettes, **(more or {})}
    columns, start = {name: np.asarray(values) for name, values in given.items() if values is not None}, 0
    for part in source.map(_itself, Workers()) if isinstance(source, Stream) else [source]:
        stop = start + part.cells.shape[0]
        yield part, {name: values[start:stop] for name, values in columns.items()}
        start = stop


def named_pieces(
    names: Iterable[str], measured: Iterable[tuple[Source, list[np.ndarray]]]
) -> Iterator[Piece]:
    """Parts with values that were measured on the way, as `StreamRows.beside_cells` gives them."""
    names = list(names)
    return ((part, dict(zip(names, values, strict=True))) for part, values in measured)


def write_pieces(file: IO[bytes], source: Source, pieces: Iterable[Piece], suffix: str) -> None:
    """Write all the rows of `source`. Only a workbook needs more than one piece in memory."""
    check_polars("Writing the labels")
    check_format(suffix, source)
    suffix = suffix.lower()
    is_typed = suffix in (".parquet", ".xlsx") and source.is_frame
    decimals = retyping.number_marks(source.cells, source.dialect) if is_typed else {}
    types = _number_types(source, decimals) if suffix == ".parquet" and decimals else {}
    rest = (_labelled(*piece, decimals, types) for piece in pieces)
    first = next(rest)
    header = [*(source.header or ()), *first.columns[len(source.header or ()) :]]
    tables = chain([first], rest)
    if suffix == ".parquet":
        writers.write_parquet(file, tables, first.schema)
    elif suffix == ".xlsx":
        table = stacked(list(tables))
        check_format(suffix, Source(table[:, : source.cells.shape[1]]))  # a stream's glance may have misled
        writers.write_sheet(file, header, table, decimals)
    else:
        writers.write_text(file, header, tables, _text_dialect(source, suffix))


def as_predicted(source: Source, schema: Schema) -> Source:
    """New rows that do not show their decimal mark are written with the one that they were read with."""
    known = {decimal_of(spelling) for spelling in schema.spellings.values()} - {""}
    if source.dialect.decimal or source.dialect.is_decimal_disputed or len(known) != 1:
        return source
    return replace(source, dialect=replace(source.dialect, decimal=known.pop()))


def _text_dialect(source: Source, suffix: str) -> Dialect:
    """That of a text file, so that its labels open where it did. Tabs are kept only under the name .csv."""
    own = source.dialect if source.dialect.separator else Dialect()
    if suffix == ".tsv":
        return replace(own, separator="\t")
    is_named_csv = source.path is not None and ".csv" in map(str.lower, source.path.suffixes)
    if own.separator in (None, ONE_COLUMN, SPACE) or (own.separator == "\t" and not is_named_csv):
        return replace(own, separator=";" if own.decimal == COMMA else COMMA)
    return own


def _itself(part: Source) -> Source:
    return part


def _labelled(
    part: Source, values: Added, decimals: Mapping[str, str], types: Mapping[str, Any]
) -> pl.DataFrame:
    cells = retyping.respelled(_cells(part), decimals) if decimals else _cells(part)
    if types:
        cells = pl.DataFrame([c.cast(types[c.name], strict=False) if c.name in types else c for c in cells])
    added = [_added(name, np.asarray(column)) for name, column in values.items()]
    names = unique_names([*cells.columns, *(column.name for column in added)])[cells.width :]
    return cells.hstack([column.alias(name) for name, column in zip(names, added, strict=True)])


def _added(name: str, values: np.ndarray) -> pl.Series:
    if name == "cluster":
        return pl.Series(name, values.astype(np.int64)).replace(-1, None)
    if values.dtype.kind == "f":
        column = pl.Series(name, values.astype(float), nan_to_null=True)
        return column.round(6) if name == "silhouette" else column
    return (
        pl.Series(name, values.tolist(), pl.String) if values.dtype.kind in "OU" else pl.Series(name, values)
    )


def _number_types(source: Source, decimals: Mapping[str, str]) -> dict[str, Any]:
    """For each of these columns, a type of number if that loses nothing in any part, else text."""
    ranks = partial(_type_ranks, decimals=decimals)
    found = source.map(ranks, Workers()) if isinstance(source, Stream) else [ranks(source)]
    return {
        name: retyping.TYPES[rank] for name, rank in zip(decimals, np.max(list(found), axis=0), strict=True)
    }


def _type_ranks(part: Source, decimals: Mapping[str, str]) -> list[int]:
    cells = retyping.respelled(part.cells, decimals)
    return [retyping.type_rank(column) for column in cells if column.name in decimals]
