"""Tables in text: delimited, separated by spaces, or JSON."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from whichk.data import layout
from whichk.data.limits import check_shape
from whichk.data.source import Source, cells_of
from whichk.data.wording import counted

SPACE = " "
SEPARATORS = ("\t", ";", "|", ",", SPACE)  # the rarer one is in ordinary text, the more its presence tells
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACE}
ONE_COLUMN = "\x1f"
HEAD_CELLS = 20_000


def read_text(text: str, name: str, separator: str | None, header_row: int | None) -> Source:
    text = text.lstrip("\ufeff")
    if not text or text.isspace():
        raise ValueError(f"{name} is empty.")
    if "\0" in text[:4096]:
        raise ValueError(
            f"{name} is not a table that can be read: give CSV, TSV, JSON Lines, Excel, Parquet or .npy."
        )
    if "\n" not in text[: 2**20]:  # the line ends of classic Mac OS
        text = text.replace("\r", "\n")
    if separator is None and re.match(r'\s*(\{\s*["}]|\[\s*([\[{]|[-\d][^\]\n]*\]\s*(\n|$)))', text):
        return Source(cells_of(_json(text, name)))
    separator = SEPARATOR_NAMES.get(separator, separator) if separator else _separator(text)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise ValueError(f'separator must be one plain character, "tab" or "space", not {separator!r}.')
    return _delimited(text, name, separator, header_row)


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r"[^\n]*\n|[^\n]+", text))


def _records(text: str, separator: str) -> Any:
    """The standard reader, which is slower than Polars but forgives stray quotes and knows its line."""
    lines = _lines(text)
    if separator == SPACE:
        lines = (line.replace("\t", SPACE).strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _head(text: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each starts (from 0), with one more for the end."""
    records, rows, lines, n_cells = _records(text, separator), [], [0], 0
    try:
        for row in islice(records, layout.HEAD_ROWS):
            rows.append(row)
            lines.append(records.line_num)
            if (n_cells := n_cells + len(row)) > HEAD_CELLS and (
                len(rows) >= 20 or n_cells > 20 * HEAD_CELLS
            ):
                break
    except csv.Error:  # a very long cell, which the full reading will accept or explain
        pass
    return rows, lines


def _separator(text: str) -> str:
    """The one that gives rows of equal length and leaves the numbers whole."""
    merits = {ONE_COLUMN: 0.0}
    for separator in SEPARATORS:
        if separator not in text[: 2**20]:
            continue
        rows = [row for row in _head(text, separator)[0] if "".join(row).strip()]
        body = rows[len(rows) // 2 :][:40]
        if not body or (widths := Counter(len(row) for row in body if len(row) > 1)).total() < len(body) / 2:
            continue
        values, _ = layout.cell_numbers(body)
        in_numbers = sum(len(body[i][j]) for i, j in zip(*np.nonzero(~np.isnan(values)), strict=True))
        share = in_numbers / sum(len(cell) for row in body for cell in row)
        merits[separator] = (
            (max(widths.values()) / len(body)) ** 0.5 * (share + 0.02) * (0.8 if separator == SPACE else 1)
        )
    best = max(merits, key=merits.__getitem__)
    if best in (",", SPACE) and (rows := [row for row in _head(text, ONE_COLUMN)[0] if row]):
        # One name above cells such as 1,5 or 12 000 is one column.
        values, words = layout.cell_numbers(rows)
        if (
            words[0, 0]
            and not words[1:].any()
            and ("," not in rows[0][0] if best == "," else len(rows[0][0].split()) != 2)
        ):
            return ONE_COLUMN
    return best


def _delimited(text: str, name: str, separator: str, header_row: int | None) -> Source:
    rows, lines = _head(text, separator)
    if not any("".join(row).strip() for row in rows):
        raise ValueError(
            f"{name} has no table in its first lines, or a cell of over {csv.field_size_limit():,} characters."
        )
    if header_row:
        header_row = int(np.searchsorted(lines, header_row - 1, side="right"))
    found = layout.find_layout(rows, header_row)
    header = None if found.header is None else _header(rows[found.header], rows[found.start :], found.width)
    width = max(found.width, len(header or ()))
    check_shape(1, width)
    first_line = lines[found.start]
    rest = text[sum(map(len, islice(_lines(text), first_line))) :]
    body = _quickly(rest, separator, width)
    if body is None:
        body = _carefully(rest, separator, width, name, first_line)
    keep, notes = layout.data_rows(body, header)
    # A blank line is no row at all, unless there is one column. A row of empty cells keeps its place.
    if width > 1 and (blank := layout.blank_rows(body)).any():
        has_empty_rows = re.search(rf'(?m)^[ "]*{re.escape(separator)}[{re.escape(separator)} "]*\r?$', rest)
        keep &= ~blank if separator == SPACE or not has_empty_rows else True
    frame, typed = layout.named(body if keep.all() else body.filter(keep), header)
    check_shape(*frame.shape)
    return Source(frame, (*layout.layout_notes(found, rows), *notes), header=typed, separator=separator)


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
                if np.isnan(layout.cell_numbers([row])[0]).all():  # a footnote
                    row = [separator.join(row)]
                else:
                    raise ValueError(
                        f"{where} has {counted(len(row), 'cell')}, but the table has {counted(width, 'column')}. "
                        "Put quotes round a cell that holds the separator, or give --separator or --header-row."
                    )
            rows.append([cell or None for cell in row[:width]] + [None] * (width - len(row)))
    except csv.Error as error:
        raise ValueError(
            f"Line {line:,} of {name} cannot be read ({error}). Look for a quote that is never closed."
        ) from error
    return pl.DataFrame(rows, schema=dict.fromkeys(map(str, range(width)), pl.String), orient="row")


def _json(text: str, name: str) -> Any:
    """JSON Lines, or one JSON array, of objects or of rows."""
    if re.match(r"\s*\{", text):
        try:
            return pl.read_ndjson(text.encode(), infer_schema_length=None)
        except pl.exceptions.PolarsError:
            pass  # NaN, Infinity and objects over several lines are left to the standard reader
    decoder, gap, items, at = json.JSONDecoder(), re.compile(r"[\s,]*"), [], 0
    try:
        while (at := gap.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            item, at = decoder.raw_decode(text, at)
            items.append(item)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"Line {error.lineno:,} of {name} is not valid JSON: {error.msg}. Mend or remove it."
        ) from error
    except RecursionError as error:
        raise ValueError(f"{name} is nested too deeply to be a table.") from error
    items = items[0] if len(items) == 1 and isinstance(items[0], list) else items
    if len({isinstance(item, dict) for item in items}) > 1:
        raise ValueError(f"{name} mixes JSON objects with other values. Give one object for each row.")
    return items
