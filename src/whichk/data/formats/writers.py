"""Tables to bytes: delimited text, Parquet and Excel. A spreadsheet never runs their text."""

import codecs
import datetime
import io
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryDirectory
from typing import IO, Any

import polars as pl

from whichk.data.dialect import COMMA, Dialect
from whichk.data.formats import numbers
from whichk.data.formats.retyping import PLAIN_NUMBER, as_text
from whichk.data.source import nameless

WRITTEN_CELLS, SHEET_BATCH_ROWS = 2**21, 10_000
FORMULA = r"^[\t\r]|^\s*[=+\-@\uff1d\uff0b\uff0d\uff20]"
FIRST_SHEET_DAY = datetime.date(1900, 3, 1)  # before it, spreadsheets disagree or have no dates at all
SHEET_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def write_text(file: IO[bytes], header: list[str], tables: Iterable[pl.DataFrame], dialect: Dialect) -> None:
    def write(rows: pl.DataFrame) -> None:  # through Python, which tells a closed pipe from other faults
        options = {"separator": dialect.separator, "decimal_comma": dialect.decimal == COMMA}
        file.write(rows.write_csv(include_header=False, **options).encode())  # type: ignore[call-overload]

    if not dialect.is_plain_utf8:  # without the mark, Excel would go back to the code page
        file.write(codecs.BOM_UTF8)
    write(pl.DataFrame([_inert(pl.Series(header)).replace("", None).to_list()], orient="row"))
    for table in tables:
        for rows in table.iter_slices(WRITTEN_CELLS // table.width + 1):
            write(pl.DataFrame([_inert(column) for column in rows]))


def _inert(column: pl.Series) -> pl.Series:
    """The column for a text file, with an apostrophe before any cell that a spreadsheet would run."""
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Date):
        return column
    column = as_text(column)
    text = nameless(column)
    suspects = (text.str.contains(FORMULA) & ~text.str.contains(r"^[+-]?[\d.,:]*$")).arg_true()
    if suspects.is_empty():
        return column
    text = text.gather(suspects)
    cells = numbers.interpret(text)
    is_number = cells["number"].is_not_null() & numbers.units(cells).is_null()
    harmless = (cells["text"].is_null() | is_number) & ~text.str.contains("=", literal=True)
    return column.clone().scatter(suspects, text.zip_with(harmless, "'" + text))


class _Watched:
    """A file that keeps its own failure, which the libraries would bury in an error of theirs."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.failures = file, list[Exception]()

    def write(self, content: bytes) -> int:
        try:
            return self.file.write(content)
        except OSError as error:
            self.failures.append(error)
            raise

    def __getattr__(self, name: str) -> Any:
        if name == "fileno":  # with it, Polars would write past this object
            raise AttributeError(name)
        return getattr(self.file, name)


def write_parquet(file: IO[bytes], tables: Iterator[pl.DataFrame], schema: pl.Schema) -> None:
    from polars.io.plugins import register_io_source

    watched: Any = _Watched(file)

    def supply(*_: Any) -> Iterator[pl.DataFrame]:
        try:
            yield from tables
        except Exception as error:
            watched.failures.append(error)

    # On a thread of its own, since a signal is not heard while Polars has the main one.
    sink = ThreadPoolExecutor(1)
    try:
        sink.submit(register_io_source(supply, schema=schema).sink_parquet, watched).result()
    except Exception:
        if not watched.failures:
            raise
    finally:
        sink.shutdown(wait=False)
    if watched.failures:
        raise watched.failures[0]


def write_sheet(file: IO[bytes], header: list[str], table: pl.DataFrame, numeric: Collection[str]) -> None:
    """In the text columns named `numeric`, plain numbers become numeric cells."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    options = {"constant_memory": True, "use_zip64": True, "remove_timezone": True}
    # Not `with Workbook`, which would go on to pack the whole sheet after Ctrl-C.
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        book = Workbook(packed := io.BytesIO(), options | {"tmpdir": scratch})
        sheet = book.add_worksheet("clusters")
        styles = {kind: book.add_format({"num_format": pattern}) for kind, pattern in SHEET_FORMATS.items()}
        sheet.freeze_panes(1, 0)
        for j, name in enumerate(header):
            sheet.write_string(0, j, name)
        for start in range(0, len(table), SHEET_BATCH_ROWS):
            batch = table[start : start + SHEET_BATCH_ROWS]
            columns = [_sheet_cells(nameless(column), column.name in numeric) for column in batch]
            for i, row in enumerate(zip(*columns, strict=True), start + 1):
                for j, cell in enumerate(row):
                    if isinstance(cell, str):  # never a formula or a link
                        sheet.write_string(i, j, cell)
                    elif cell is not None:
                        sheet.write(i, j, cell, styles.get(type(cell)))
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from error
    file.write(packed.getbuffer())


def _sheet_cells(column: pl.Series, is_numeric: bool) -> list[Any]:
    if column.dtype in (pl.Boolean, pl.Time):
        return column.to_list()
    text = as_text(column.fill_nan(None) if column.dtype.is_float() else column)
    if column.dtype in (pl.Date, pl.Datetime):
        values, fits = column, column.dt.date().is_between(FIRST_SHEET_DAY, datetime.date.max)
    elif column.dtype == pl.Duration:
        values, fits = column, column >= datetime.timedelta(0)
    elif is_numeric or column.dtype.is_numeric():
        values = text.cast(pl.Float64, strict=False)
        fits = values.is_finite() & (text.str.contains(PLAIN_NUMBER) | column.dtype.is_float())
    else:
        return text.to_list()
    values = values.set(~fits.fill_null(False), None)
    return [cell if value is None else value for value, cell in zip(values, text, strict=True)]
