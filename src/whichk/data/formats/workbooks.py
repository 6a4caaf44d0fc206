"""Tables in Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from typing import Any

import polars as pl

from whichk.data.errors import OptionError
from whichk.data.formats import extent
from whichk.data.limits import check_memory, check_shape, check_unpacked
from whichk.data.source import Source
from whichk.wording import listed, shown

CELL_MEMORY = 100  # bytes at the peak, for each cell of a sheet's rectangle
# How the reader spells a numeric cell. Anything else, such as 007 or 3.750, was stored as text.
STORED_NUMBER = r"^-?(0|[1-9]\d*)(\.\d*[1-9])?$"


def read_workbook(content: bytes, name: str, sheet: str | int | None, header_row: int | None) -> Source:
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
        if text.select(pl.any_horizontal(pl.all().str.contains(r"\d,\d").any())).item():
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
    keep, notes = extent.data_rows(text[found.start :], header)
    text, precise = text[found.start :].filter(keep), precise[found.start :].filter(keep)
    cells, typed = extent.named(pl.DataFrame(list(map(_typed, text, precise))), header)
    check_shape(*cells.shape)
    notes = [*extent.layout_notes(found, rows), *notes]
    if sheet is None and len(book.sheet_names) > 1:
        notes.insert(
            0, f"Read the sheet {shown(title)}, one of {len(book.sheet_names)}; --sheet picks another."
        )
    return Source(cells, tuple(notes), header=typed)


def _check_size(content: bytes, name: str) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_unpacked(sum(part.file_size for part in archive.infolist()), len(content), name)
        for part in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part):
                with archive.open(part) as xml:
                    corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', xml.read(4096))
                if corner:
                    width = sum(26**i * (letter - 64) for i, letter in enumerate(corner[1][::-1]))
                    check_memory(
                        CELL_MEMORY * width * int(corner[2]),
                        f"A sheet of {name}, which reaches to {corner[1].decode()}{int(corner[2])},",
                        "Delete the cells far off, or save the table as CSV.",
                    )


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
    candidates: list[tuple[bool, int, int, str, pl.DataFrame]] = []
    for title in titles:
        loaded = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
        rows = _head(text := loaded.to_polars())
        if any("".join(row).strip() for row in rows):
            n_numeric = int((extent.cell_numbers(rows)[0] > -float("inf")).any(axis=1).sum())
            candidates.append((loaded.visible == "visible", n_numeric, -len(candidates), title, text))
            if loaded.visible == "visible" and n_numeric >= 10:
                break
    if not candidates:
        raise ValueError(f"{name} has no table{'' if sheet is None else f' in the sheet {sheet!r}'}.")
    return max(candidates)[-2:]


def _typed(text: pl.Series, precise: pl.Series) -> pl.Series:
    """A column in its own type if it has one, else as text. The reader's text rounds to nine places."""
    stored = text.str.contains(STORED_NUMBER) & precise.is_not_null()
    # A whole number of over 15 digits is a code, whose last digits a float would change.
    exact = stored & (precise.abs() < 1e15)
    whole = precise == precise.floor()
    if exact.sum() == text.count():
        return precise.cast(pl.Int64) if whole.all() else precise
    if text.is_in(["true", "false"]).all():
        return text == "true"
    if text.str.contains(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$").all():
        moments = text.str.to_datetime("%F %T", strict=False)
        if moments.count() == text.count():
            return moments.dt.date() if text.str.ends_with("00:00:00").all() else moments
    # A fourth place keeps a stored 1.234 from being taken for thousands.
    spelled = precise.cast(pl.String).str.replace(r"^(-?\d{1,3}\.\d{3})$", "${1}0")
    return spelled.zip_with((exact & ~whole).fill_null(False), text).alias(text.name)
