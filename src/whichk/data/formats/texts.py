"""Tables in text: delimited, separated by spaces, or JSON."""

import csv
import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from whichk.data.formats import extent
from whichk.data.formats.records import is_json, read_json
from whichk.data.limits import MAX_CELL_BYTES, check_memory, check_shape
from whichk.data.source import Source, cells_of
from whichk.wording import counted

SPACE = " "
# The rarer one is in ordinary text, the more its presence tells.
SEPARATORS = {"\t": 8.0, ";": 4.0, "|": 4.0, ",": 1.0, SPACE: 0.5}
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACE}
ONE_COLUMN = "\x1f"
HEAD_CELLS = 5_000
CELL_MEMORY = 32  # bytes: its text, its number and its place in the matrix


_cell_limit = threading.RLock()


class Dialect(NamedTuple):
    separator: str
    header: list[str] | None
    width: int
    first_line: int  # of the data, from 0
    notes: tuple[str, ...]


def read_text(text: str, name: str, separator: str | None, header_row: int | None) -> Source:
    text = checked_text(text, name)
    if separator is None and is_json(text):
        return Source(cells_of(read_json(text, name)))
    dialect, rest = find_dialect(text, name, separator, header_row)
    check_memory(
        CELL_MEMORY * dialect.width * text.count("\n"), f"Reading {name}", "Save it as Parquet or .npy."
    )
    body = read_body(rest, dialect, name, dialect.first_line)
    keep, notes = extent.data_rows(body, dialect.header)
    frame, typed = extent.named(without_blank_lines(body, keep, rest, dialect), dialect.header)
    check_shape(*frame.shape)
    return Source(frame, (*dialect.notes, *notes), header=typed, separator=dialect.separator)


def checked_text(text: str, name: str) -> str:
    text = text.lstrip("\ufeff")
    if not text or text.isspace():
        raise ValueError(f"{name} is empty.")
    if len(re.findall(r"[\0-\x08\x0e-\x19]", text[:4096])) > len(text[:4096]) / 50:
        raise ValueError(
            f"{name} is not CSV, TSV, JSON Lines, Excel, Parquet or .npy. If it is text, give its --encoding."
        )
    return text if "\n" in text[: 2**20] else text.replace("\r", "\n")  # the line ends of classic Mac OS


def find_dialect(text: str, name: str, separator: str | None, header_row: int | None) -> tuple[Dialect, str]:
    """How the table is laid out, and the text from its first row of data."""
    separator = SEPARATOR_NAMES.get(separator, separator) if separator else None
    if separator and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise ValueError(f'separator must be one plain character, "tab" or "space", not {separator!r}.')
    with _long_cells():
        separator = separator or _separator(text)
        rows, lines = _head(text, separator, name)
    if not any("".join(row).strip() for row in rows):
        raise ValueError(f"{name} has no table: its first {counted(len(rows), 'row')} are empty.")
    if header_row and header_row <= lines[-1]:
        header_row = int(np.searchsorted(lines, header_row - 1, side="right"))
    found = extent.find_layout(rows, header_row)
    header = None if found.header is None else _header(rows[found.header], rows[found.start :], found.width)
    width = max(found.width, len(header or ()))
    check_shape(1, width)
    dialect = Dialect(separator, header, width, lines[found.start], tuple(extent.layout_notes(found, rows)))
    return dialect, text[sum(map(len, islice(_lines(text), dialect.first_line))) :]


def read_body(text: str, dialect: Dialect, name: str, first_line: int) -> pl.DataFrame:
    """The cells of rows of data, as text."""
    if (body := _quickly(text, dialect.separator, dialect.width)) is not None:
        return body
    with _long_cells():
        return _carefully(text, dialect.separator, dialect.width, name, first_line)


def without_blank_lines(body: pl.DataFrame, keep: np.ndarray, text: str, dialect: Dialect) -> pl.DataFrame:
    """The rows to `keep`. A blank line is none, unless there is one column; a row of empty cells is one."""
    if dialect.width > 1 and (blank := extent.blank_rows(body).to_numpy()).any():
        mark = re.escape(dialect.separator)
        if dialect.separator == SPACE or not re.search(rf'(?m)^[ "]*{mark}[{mark} "]*\r?$', text):
            keep = keep & ~blank
    return body if keep.all() else body.filter(keep)


@contextmanager
def _long_cells() -> Iterator[None]:
    """The standard reader's limit belongs to the whole process, so it is raised only while in use."""
    with _cell_limit:
        usual = csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_BYTES))
        try:
            yield
        finally:
            csv.field_size_limit(usual)


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r"[^\n]*\n|[^\n]+", text))


def _records(text: str, separator: str) -> Any:
    """The standard reader, which is slower than Polars but forgives lone quotes and knows its line."""
    lines = _lines(text)
    if separator == SPACE:
        lines = (line.replace("\t", SPACE).strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _head(text: str, separator: str, name: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each starts (from 0), with one more for the end."""
    records, rows, lines, n_cells = _records(text, separator), [], [0], 0
    try:
        for row in islice(records, extent.HEAD_ROWS):
            rows.append(row)
            lines.append(records.line_num)
            n_cells += len(row)
            if n_cells > HEAD_CELLS and (len(rows) >= 20 or n_cells > 20 * HEAD_CELLS):
                break
    except csv.Error as error:
        raise _unreadable(lines[-1] + 1, name, error) from error
    return rows, lines


def _unreadable(line: int, name: str, error: csv.Error) -> ValueError:
    if "limit" in str(error):
        return ValueError(
            f"Line {line:,} of {name} starts a cell beyond the limit of {MAX_CELL_BYTES:,} bytes. "
            "Look for a quote that is never closed, or remove the column."
        )
    return ValueError(
        f"Line {line:,} of {name} has a line break inside a cell. Put quotes round the cell that holds it."
    )


def _separator(text: str) -> str:
    """The one that gives rows of equal length, as long as their header, and leaves the numbers whole."""
    best, best_merit, best_has_header = ONE_COLUMN, 0.0, False
    for separator, prior in SEPARATORS.items():
        if separator not in text[: 2**20]:
            continue
        try:
            rows = [row for row in _head(text, separator, "")[0] if "".join(row).strip()]
        except ValueError:  # a whole line became one cell
            continue
        top, body = rows[: len(rows) // 2][:20], rows[len(rows) // 2 :][:40]
        widths = Counter(len(row) for row in body if len(row) > 1)
        if not body or widths.total() < len(body) / 2:
            continue
        width, n_regular = widths.most_common(1)[0]
        is_number = ~np.isnan(extent.cell_numbers(top + body)[0])
        in_numbers = sum(len(body[i][j]) for i, j in zip(*np.nonzero(is_number[len(top) :]), strict=True))
        share = in_numbers / sum(len(cell) for row in body for cell in row)
        has_header = any(len(row) == width and not is_number[i].any() for i, row in enumerate(top))
        if not has_header and separator in (",", SPACE) and _one_named_column(text):
            continue
        if separator == SPACE and best_has_header and not has_header and len(rows[0]) != width:
            continue  # the spaces are inside cells such as "12 bushels"
        merit = prior * n_regular / len(body) * (share + 0.01) * (10 if has_header else 1)
        if merit > best_merit:
            best, best_merit, best_has_header = separator, merit, has_header
    return best


def _one_named_column(text: str) -> bool:
    """Whether it is a name above cells such as 1,5 or 12 000."""
    words = extent.cell_numbers([[line] for line in islice(_lines(text.lstrip()), extent.HEAD_ROWS)])[1]
    return bool(words[0, 0] and not words[1:].any())


def _header(names: list[str], below: list[list[str]], width: int) -> list[str]:
    if names[0].startswith("#") and len(names) == width + 1:  # NumPy writes its header as a comment
        return names[1:]
    if len(names) == width - 1 and any(row[-1].strip() for row in below if len(row) == width):
        return ["", *names]  # R gives the column of row names no name
    return [names[0].removeprefix("# "), *names[1:]]


def _quickly(text: str, separator: str, width: int) -> pl.DataFrame | None:
    """All cells as text, or None if the file is not regular enough for Polars."""
    if separator == SPACE:
        if '"' in text:
            return None
        lines = pl.Series([text.rstrip()]).str.split("\n").explode()
        fields = lines.str.extract_all(r"\S+")
        if not fields.list.len().is_in([0, width]).all():
            return None
        return pl.DataFrame({str(j): fields.list.get(j, null_on_oob=True) for j in range(width)})
    if f'{separator} "' in text[: 2**20]:
        return None
    try:
        return pl.read_csv(
            text.encode(),
            has_header=False,
            separator=separator,
            schema=dict.fromkeys(map(str, range(width)), pl.String),
            missing_columns="insert",
        )
    except pl.exceptions.PolarsError:
        return None


def _carefully(text: str, separator: str, width: int, name: str, first_line: int) -> pl.DataFrame:
    records, rows, line = _records(text, separator), [], first_line + 1
    try:
        for row in records:
            where = f"Line {line:,} of {name}"
            if (
                records.line_num + first_line > line
                and "\n" in row[-1]
                and row[-1].count(separator) >= width > 1
            ):
                raise ValueError(f"{where} opens a quote that is never closed. Close it or remove it.")
            line = first_line + records.line_num + 1
            if row and row[0].startswith("#") and len(row) != width:
                continue
            # Between spaces, a short row does not show which of its cells is missing.
            if "".join(row[width:]).strip() or (separator == SPACE and 0 < len(row) < width):
                if np.isnan(extent.cell_numbers([row])[0]).all():  # a footnote
                    row = [separator.join(row)]
                else:
                    raise ValueError(
                        f"{where} has {counted(len(row), 'cell')}, but the table has "
                        f"{counted(width, 'column')}. Put quotes round a cell that holds the separator, "
                        "or give --separator or --header-row."
                    )
            rows.append([cell or None for cell in row[:width]] + [None] * (width - len(row)))
    except csv.Error as error:
        raise _unreadable(line, name, error) from error
    return pl.DataFrame(rows, schema=dict.fromkeys(map(str, range(width)), pl.String), orient="row")
