"""Tables in Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from whichk.data.dialect import COMMA, Dialect
from whichk.data.errors import OptionError
from whichk.data.formats import extent
from whichk.data.limits import check_memory, check_unpacked
from whichk.data.source import Source
from whichk.wording import listed, shown

CELL_MEMORY = 100  # bytes at the peak, for each cell of a sheet's rectangle
# How the reader spells a numeric cell. Anything else, such as 007 or 3.750, was stored as text.
STORED_NUMBER = r"^-?(0|[1-9]\d*)(\.\d*[1-9])?$"
EARLY_MOMENT = r"^(1899|190[0-4])-\d\d-\d\d \d"
SUMMARY_ROWS = 1000  # a table that is no longer may only sum up a later sheet


class _Candidate(NamedTuple):
    is_visible: bool
    n_numeric: int  # rows with a number, among the first
    title: str
    text: pl.DataFrame

    @property
    def is_table(self) -> bool:
        return self.is_visible and self.n_numeric >= 10


def read_workbook(
    content: bytes, name: str, sheet: str | int | None, given: Dialect, header_row: int | None
) -> Source:
    try:
        import fastexcel
    except ImportError as error:
        raise ImportError('Reading a workbook needs an extra: pip install "whichk[excel]".') from error
    try:
        if content.startswith(b"PK"):
            _check_size(content, name)
        book = fastexcel.read_excel(content)
        title, text = _sheet(book, name, sheet)
        precise = _load(book, title, "float")
        # Beside text such as 2,5, a 1.234 may be text with thousands. Only stored numbers load as Booleans.
        if (
            given.decimal == COMMA
            or text.select(pl.any_horizontal(pl.all().str.contains(r"\d,\d").any())).item()
        ):
            stored = _load(book, title, "boolean")
            precise = pl.DataFrame([a.set(b.is_null(), None) for a, b in zip(precise, stored, strict=True)])
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"{name} cannot be opened as a workbook: it is damaged, locked with a password, or "
            "another kind of archive. Unpack it, or save it again as .xlsx or CSV."
        ) from error
    rows = _head(text)
    found = extent.find_layout(rows, header_row)
    header = None if found.header is None else rows[found.header]
    text, precise = text[found.start :], precise[found.start :]
    keep, notes = extent.data_rows(text, header, np.zeros(len(text), dtype=bool))
    clocks = _clocks(book, title, text, precise, found.start)
    columns = [
        clocks[j].filter(keep) if j in clocks else _typed(text[:, j].filter(keep), precise[:, j].filter(keep))
        for j in range(text.width)
    ]
    notes, titles = [*extent.layout_notes(found, rows), *notes], tuple(book.sheet_names)
    if sheet is None and len(titles) > 1:
        notes.insert(0, f"Read the sheet {shown(title)}, one of {len(titles)}. Set --sheet for another.")
    source = extent.source_of_rows(pl.DataFrame(columns), header, replace(given, is_untyped=True), notes)
    return replace(source, sheets=titles, sheet=title)


def _check_size(content: bytes, name: str) -> None:
    """The reader fills the whole rectangle round a sheet's values."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_unpacked(sum(part.file_size for part in archive.infolist()), len(content), name)
        for part in archive.infolist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename):
                continue
            with archive.open(part) as xml:
                corners = re.findall(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', xml.read(4096))
            if (
                corners and _n_cells(*corners[0]) > part.file_size
            ):  # formatted cells without a value count too
                corners = re.findall(
                    rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>]*(?<!/)>\s*<[vif]', archive.read(part)
                )
            if corners:
                column = max((letters for letters, _ in corners), key=lambda letters: (len(letters), letters))
                row = max(int(digits) for _, digits in corners)
                check_memory(
                    CELL_MEMORY * _n_cells(column, row),
                    f"A sheet of {name}, which reaches to {column.decode()}{row},",
                    "Delete the cells far off, or save the table as CSV.",
                )


def _n_cells(column: bytes, row: bytes | int) -> int:
    return int(row) * sum(26**i * (letter - 64) for i, letter in enumerate(column[::-1]))


def _load(book: Any, title: str, dtype: str) -> pl.DataFrame:
    return book.load_sheet(title, header_row=None, skip_rows=0, dtypes=dtype).to_polars()


def _head(text: pl.DataFrame) -> list[list[str]]:
    return [[cell or "" for cell in row] for row in text.head(extent.HEAD_ROWS).rows()]


def _sheet(book: Any, name: str, sheet: str | int | None) -> tuple[str, pl.DataFrame]:
    """The sheet asked for, or else the first that is more than a cover page."""
    titles = book.sheet_names
    if sheet is not None:
        by_number = {str(i): title for i, title in enumerate(titles, 1)}
        asked = (by_number | {title.lower(): title for title in titles}).get(str(sheet).lower())
        if asked is None:
            problem = f"{name} has no sheet {sheet!r}. Its sheets are {listed(titles)}."
            raise OptionError(problem, "Choose one", "sheet", titles)
        titles = [asked]
    candidates: list[_Candidate] = []
    for title in titles:
        loaded = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
        rows = _head(text := loaded.to_polars())
        if any("".join(row).strip() for row in rows):
            if len(titles) == 1:
                return title, text
            n_numeric = int((extent.cell_numbers(rows)[0] > -float("inf")).any(axis=1).sum())
            candidates.append(_Candidate(loaded.visible == "visible", n_numeric, title, text))
            if candidates[-1].is_table and len(text) > SUMMARY_ROWS:
                break
    if not candidates:
        raise ValueError(f"{name} has no table{'' if sheet is None else f' in the sheet {sheet!r}'}.")
    tables = [candidate for candidate in candidates if candidate.is_table]
    first = tables[0] if tables else max(candidates, key=lambda candidate: candidate[:2])
    if longer := [table for table in tables if len(table.text) >= 2 * len(first.text)]:
        raise OptionError(
            f"In {name}, the sheet {shown(first.title)} comes first with {len(first.text):,} rows, but "
            f"{shown(longer[0].title)} has {len(longer[0].text):,}.",
            "Choose the sheet",
            "sheet",
            book.sheet_names,
        )
    return first.title, first.text


def _clocks(
    book: Any, title: str, text: pl.DataFrame, precise: pl.DataFrame, start: int
) -> dict[int, pl.Series]:
    """The columns of times and of durations, which the reader spells as moments around 1900 or 1904."""
    others = [j for j, column in enumerate(precise) if column.count() < text[:, j].count()]
    early = [j for j in others if text[:, j].str.contains(EARLY_MOMENT).any()]
    if not early:
        return {}
    spans, clocks = _load(book, title, "duration")[start:], {}
    formats = book.load_sheet(title, header_row=None, skip_rows=start).available_columns()
    for j in early:
        span, is_duration = spans[:, j], j < len(formats) and formats[j].dtype == "duration"
        days = span.dt.total_milliseconds() / 86_400_000
        if not is_duration and not days.is_between(0, 1, closed="left").any():
            continue
        if not is_duration and days.is_between(0, 1, closed="left").all():
            span = span.dt.total_nanoseconds().cast(pl.Time)
        elif not is_duration and days.abs().median() > 1000:  # type: ignore[operator]
            continue  # dates, with a 0 for "none"
        if span.count() < text[:, j].count():  # among words
            spelled = (
                span.cast(pl.String)
                if span.dtype == pl.Time
                else (span.dt.total_milliseconds() / 1e3).cast(pl.String)
            )
            span = spelled.str.replace(r"(\.\d{3})$", "${1}0").fill_null(text[:, j])
        clocks[j] = span
    return clocks


def _typed(text: pl.Series, precise: pl.Series) -> pl.Series:
    """A column in its own type if it has one, else as text. The reader's text rounds to nine places."""
    if text.count() and not precise.count() and not text.str.contains(r"^\d").any():
        return text  # words
    stored = text.str.contains(STORED_NUMBER) & precise.is_not_null()
    # A whole number of over 15 digits is a code, whose last digits a float would change.
    exact = stored & (precise.abs() < 1e15)
    whole = precise == precise.floor()
    if exact.sum() == text.count():
        return precise.cast(pl.Int64) if whole.all() else precise
    if text.is_in(["true", "false"]).all():
        return text == "true"
    if text.str.contains(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?$").all():
        moments = text.str.to_datetime("%F %T%.f", time_unit="us", strict=False)
        if moments.count() == text.count():
            # Before 1900 the reader is a day late, since it allows for a 29 February 1900.
            moments = (moments - timedelta(days=1)).zip_with(moments < datetime(1899, 12, 31), moments)
            return moments.dt.date() if text.str.ends_with("00:00:00").all() else moments
    # A fourth place keeps a stored 1.234 from being taken for thousands.
    spelled = precise.cast(pl.String).str.replace(r"^(-?\d{1,3}\.\d{3})$", "${1}0")
    return spelled.zip_with((exact & ~whole).fill_null(False), text).alias(text.name)
