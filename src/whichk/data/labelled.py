"""The input's rows with their clusters, as CSV, TSV, Parquet or Excel."""

import datetime
import io
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import numpy as np
import polars as pl

from whichk.data import numbers
from whichk.data.frames import as_text, pick
from whichk.data.output import FilePath, atomic_write
from whichk.data.source import Source, is_sparse, unique_names

SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx")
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
        if len(cells) >= SHEET_ROWS or cells.width + 2 > SHEET_COLUMNS or any(too_long):
            raise ValueError(
                f"A sheet holds at most {SHEET_ROWS:,} rows, {SHEET_COLUMNS:,} columns and {SHEET_CELL:,} "
                "characters in a cell, which is too little for this table. Write .csv or .parquet."
            )


def write_labels(path: FilePath, source: Source, labels: Any, silhouettes: Any = None) -> None:
    """Write the rows of `source` as they were typed, plus `cluster` and `silhouette`.

    The suffix of `path` picks the format. A label of -1 becomes a blank. The input is never overwritten.
    """
    with atomic_write(path, inputs=[source.path]) as draft, draft.open("wb") as file:
        _write(file, source, labels, silhouettes, Path(path).suffix)


def labelled_bytes(source: Source, labels: Any, silhouettes: Any = None, suffix: str = ".csv") -> bytes:
    """The content of the file that `write_labels` would write."""
    file = io.BytesIO()
    _write(file, source, labels, silhouettes, suffix)
    return file.getvalue()


def _cells(source: Source) -> pl.DataFrame:
    if is_sparse(source.cells):
        return pl.DataFrame({"row": np.arange(source.cells.shape[0])})
    return source.cells if source.is_frame else pick(source, range(len(source.names)), source.names)


def _write(file: IO[bytes], source: Source, labels: Any, silhouettes: Any, suffix: str) -> None:
    check_format(suffix, source)
    cells, suffix = _cells(source), suffix.lower()
    added = {"cluster": pl.Series(np.asarray(labels, dtype=np.int64)).replace(-1, None)}
    if silhouettes is not None:
        added["silhouette"] = pl.Series(np.asarray(silhouettes, dtype=float).round(6), nan_to_null=True)
    names = unique_names([*cells.columns, *added])[cells.width :]
    header = [*(source.header or cells.columns), *names]
    if suffix == ".parquet" and source.separator:
        cells = pl.DataFrame([_as_numbers(column) for column in cells])
    table = cells.hstack([column.alias(name) for name, column in zip(names, added.values(), strict=True)])
    if suffix == ".parquet":
        table.write_parquet(file)
    elif suffix == ".xlsx":
        _write_sheet(file, header, table, from_text=source.separator is not None)
    else:
        separator = "\t" if suffix == ".tsv" else ","
        first_row = pl.DataFrame([_inert(pl.Series(header)).replace("", None).to_list()], orient="row")
        for part in first_row, pl.DataFrame([_inert(column) for column in table]):
            part.write_csv(file, include_header=False, separator=separator)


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
    harmless = (cells["text"].is_null() | cells["number"].is_not_null()) & ~text.str.contains(
        "=", literal=True
    )
    return column.clone().scatter(suspects, text.zip_with(harmless, "'" + text))


def _as_numbers(column: pl.Series) -> pl.Series:
    """A text file's column as numbers if that loses nothing, else unchanged."""
    if not column.head(100).str.contains(PLAIN_NUMBER).any():
        return column
    odd = column.filter(~column.str.contains(PLAIN_NUMBER))
    if numbers.interpret(odd)["text"].count():
        return column
    values, whole = column.cast(pl.Float64, strict=False), column.cast(pl.Int64, strict=False)
    return whole if whole.count() == values.count() else values


def _write_sheet(file: IO[bytes], header: list[str], table: pl.DataFrame, *, from_text: bool) -> None:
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
            columns = [_sheet_cells(column, from_text) for column in part]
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
