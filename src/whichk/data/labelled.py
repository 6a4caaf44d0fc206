"""The input's rows with their clusters, as CSV, TSV, Parquet or Excel."""

import datetime
import io
from collections.abc import Iterable, Iterator, Mapping
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import numpy as np
import polars as pl

from whichk.data.columns.frames import as_text, pick
from whichk.data.formats import numbers
from whichk.data.output import FilePath, atomic_write
from whichk.data.source import Source, is_sparse, unique_names
from whichk.data.streams.stream import Stream, stacked
from whichk.engines.threads import Workers

# Some of the input's rows, and the columns to add to them by name, starting with "cluster".
Added = Mapping[str, Any]
Piece = tuple[Source, Added]

SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx")
KINDS = (pl.String, pl.Int64, pl.Float64, pl.String)  # for no value at all, and then from narrow to wide
WRITTEN_CELLS = 2**21
SHEET_ROWS, SHEET_COLUMNS, SHEET_CELL = 1_048_576, 16_384, 32_767
FORMULA = r"^[\t\r]|^\s*[=+\-@\uff1d\uff0b\uff0d\uff20]"
# Text that loses nothing as a number: no leading zero or plus sign, and no more digits than a float holds.
PLAIN_NUMBER = r"^-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]\d{1,3})?$"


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
            column.str.len_chars().gt(SHEET_CELL).any() for column in cells if column.dtype == pl.String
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


def labelled_bytes(
    source: Source, labels: Any, silhouettes: Any = None, suffix: str = ".csv", *, more: Added | None = None
) -> bytes:
    """The content of the file that `write_labels` would write."""
    file = io.BytesIO()
    write_pieces(file, source, pieces_of(source, labels, silhouettes, more), suffix)
    return file.getvalue()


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
    check_format(suffix, source)
    suffix = suffix.lower()
    types = _number_types(source) if suffix == ".parquet" and source.separator else {}
    rest = (_labelled(*piece, types) for piece in pieces)
    first = next(rest)
    header = [*(source.header or ()), *first.columns[len(source.header or ()) :]]
    tables = chain([first], rest)
    if suffix == ".parquet":
        _write_parquet(file, tables, first.schema)
    elif suffix == ".xlsx":
        table = stacked(list(tables))
        check_format(suffix, Source(table[:, : source.cells.shape[1]]))  # a stream's glance may have misled
        _write_sheet(file, header, table, n_from_text=source.cells.shape[1] * bool(source.separator))
    else:
        first_row = pl.DataFrame([_inert(pl.Series(header)).replace("", None).to_list()], orient="row")
        slices = (part for table in tables for part in table.iter_slices(WRITTEN_CELLS // table.width + 1))
        inert = (pl.DataFrame([_inert(column) for column in part]) for part in slices)
        for part in chain([first_row], inert):  # through Python, which tells a closed pipe from other faults
            file.write(
                part.write_csv(include_header=False, separator="\t" if suffix == ".tsv" else ",").encode()
            )


def _itself(part: Source) -> Source:
    return part


def _labelled(part: Source, values: Added, types: dict[str, Any]) -> pl.DataFrame:
    cells = _cells(part)
    if types:
        cells = pl.DataFrame([column.cast(types[column.name], strict=False) for column in cells])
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


def _write_parquet(file: IO[bytes], tables: Iterator[pl.DataFrame], schema: pl.Schema) -> None:
    from polars.io.plugins import register_io_source

    failures = []

    def supply(*_: Any) -> Iterator[pl.DataFrame]:
        try:
            yield from tables
        except Exception as error:  # Polars would bury its sentence in an error of its own
            failures.append(error)

    register_io_source(supply, schema=schema).sink_parquet(file)
    if failures:
        raise failures[0]


def _inert(column: pl.Series) -> pl.Series:
    """The column for a text file, with an apostrophe before any cell that a spreadsheet would run."""
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Date):
        return column
    column = as_text(column)
    suspects = (column.str.contains(FORMULA) & ~column.str.contains(r"^[+-]?[\d.,]*$")).arg_true()
    if suspects.is_empty():
        return column
    text = column.gather(suspects)
    cells = numbers.interpret(text)
    is_number = cells["number"].is_not_null() & numbers.units(cells).is_null()
    harmless = (cells["text"].is_null() | is_number) & ~text.str.contains("=", literal=True)
    return column.clone().scatter(suspects, text.zip_with(harmless, "'" + text))


def _number_types(source: Source) -> dict[str, Any]:
    """For each column of a text file, a type of number if that loses nothing in any part, else text."""
    found = source.map(_kinds, Workers()) if isinstance(source, Stream) else [_kinds(source)]
    return {name: KINDS[kind] for name, kind in zip(source.names, np.max(list(found), axis=0), strict=True)}


def _kinds(part: Source) -> list[int]:
    """For each column, the first of `KINDS` that holds it."""

    def kind(column: pl.Series) -> int:
        odd = column.filter(~column.str.contains(PLAIN_NUMBER))
        if numbers.interpret(odd.head(100))["text"].count() or numbers.interpret(odd)["text"].count():
            return 3
        n_whole, n_numbers = (column.cast(dtype, strict=False).count() for dtype in KINDS[1:3])
        return 0 if len(odd) == column.count() else 1 if n_whole == n_numbers else 2

    return [kind(column) for column in part.cells]


def _write_sheet(file: IO[bytes], header: list[str], table: pl.DataFrame, *, n_from_text: int) -> None:
    from xlsxwriter import Workbook

    options = {"constant_memory": True, "use_zip64": True, "remove_timezone": True}
    # Not `with Workbook`, which would go on to pack the whole sheet after Ctrl-C.
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        book = Workbook(file, options | {"tmpdir": scratch})
        sheet = book.add_worksheet("clusters")
        formats = {
            datetime.date: "yyyy-mm-dd",
            datetime.datetime: "yyyy-mm-dd hh:mm:ss",
            datetime.time: "hh:mm:ss",
        }
        styles = {kind: book.add_format({"num_format": pattern}) for kind, pattern in formats.items()}
        sheet.freeze_panes(1, 0)
        for j, name in enumerate(header):
            sheet.write_string(0, j, name)
        for part, start in zip(table.iter_slices(10_000), range(1, len(table) + 1, 10_000), strict=True):
            columns = [_sheet_cells(column, j < n_from_text) for j, column in enumerate(part)]
            for i, row in enumerate(zip(*columns, strict=True), start):
                for j, cell in enumerate(row):
                    if isinstance(cell, str):  # never a formula or a link
                        sheet.write_string(i, j, cell)
                    elif cell is not None:
                        sheet.write(i, j, cell, styles.get(type(cell)))
        book.close()


def _sheet_cells(column: pl.Series, from_text: bool) -> list[Any]:
    if column.dtype in (pl.Boolean, pl.Date, pl.Datetime, pl.Time):
        return column.to_list()
    text = as_text(column.fill_nan(None) if column.dtype.is_float() else column)
    if not (from_text or column.dtype.is_numeric()):
        return text.to_list()
    values = text.cast(pl.Float64, strict=False)
    is_number = values.is_finite() & (text.str.contains(PLAIN_NUMBER) | column.dtype.is_float())
    return [value if plain else cell for value, plain, cell in zip(values, is_number, text, strict=True)]
