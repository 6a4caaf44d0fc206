"""Tables in delimited text. The first lines settle the layout for every row, streamed or not."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain, compress, islice, pairwise

import numpy as np
import polars as pl

from whichk.data.dialect import COMMA, ONE_COLUMN, SPACE, Dialect
from whichk.data.errors import OptionError
from whichk.data.formats import extent, splitting
from whichk.data.formats.marks import glance_at, with_decimal
from whichk.data.formats.ragged import first_shifted, first_split
from whichk.data.limits import check_memory, check_shape
from whichk.data.source import Source
from whichk.wording import counted

# The rarer one is in ordinary text, the more its presence tells.
SEPARATORS = {"\t": 8.0, ";": 4.0, "|": 4.0, COMMA: 1.0, SPACE: 0.5}
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACE}
HEAD_CELLS, HEAD_LINES, HEAD_LETTERS = 5_000, 600, 2**18
CELL_MEMORY = 32  # bytes: its text, its number and its place in the matrix
UNEVEN = "Some rows are short. Their numbers fit the first columns, so the last ones count as empty."


@dataclass(frozen=True)
class TextTable:
    name: str
    dialect: Dialect
    header: list[str] | None
    width: int
    first_line: int  # of the data, from 0
    notes: tuple[str, ...]

    def below_header(self, text: str) -> str:
        return text[sum(map(len, splitting.lines_of(text, self.first_line))) :]

    def rows(self, text: str, first_line: int, *, is_last: bool = True) -> tuple[pl.DataFrame, list[str]]:
        """The rows of data in some whole lines, and notes on the others."""
        body = splitting.split(text, self.dialect, self.width, self.name, first_line)
        cells, lengths = body.cells, body.lengths
        keep, notes = extent.data_rows(cells, self.header, lengths < self.width, is_last=is_last)
        if self.width > 1:
            keep &= lengths > 0  # with one column, a blank line is a missing value
            uneven = np.flatnonzero(keep & (lengths != self.width))
            if len(comments := uneven[splitting.are_comments(cells[:, 0].gather(uneven))]):
                keep[comments] = False
                notes.append("Skipped lines that start with #.")
        rows = np.flatnonzero(keep)
        cells, lengths = cells if keep.all() else cells.filter(keep), lengths[rows]
        if (shifted := self._first_shifted(cells, lengths, first_line == self.first_line)) is not None:
            length, width = int(lengths[shifted]), self.width
            line = first_line + body.line_of(int(rows[shifted])) + 1
            raise splitting.ragged(
                line, self.name, length, len(self.header or ()) if length == width else width
            )
        if ((lengths < self.width) & (lengths > 1)).any():
            if (split := first_split(cells, lengths, self.dialect)) is not None:
                raise ValueError(
                    f"Line {first_line + body.line_of(int(rows[split])) + 1:,} of {self.name} is longer than "
                    "others, and seems to hold a number such as 1,250 without quotes. Put quotes round such "
                    "numbers, or give the short rows a comma for each empty cell."
                )
            notes.append(UNEVEN)
        return cells, [*body.notes, *notes]

    def _first_shifted(self, cells: pl.DataFrame, lengths: np.ndarray, is_first: bool) -> int | None:
        if self.header and len(self.header) < self.width:  # only empty cells may lie beyond the names
            beyond = np.flatnonzero(~extent.blank_rows(cells[:, _n_named(self.header) :]).to_numpy())
            if len(beyond):
                return int(beyond[0])
        if self.width == 1 or (lengths == self.width).all():
            return None
        if is_first and self.header and lengths.max() < _n_named(self.header):
            return 0  # no row shows where each column's cells belong
        return first_shifted(cells, lengths, with_decimal(self.dialect, glance_at(cells)))


def read_text(text: str, name: str, given: Dialect, header_row: int | None) -> Source:
    table = find_table(text, name, given, header_row)
    n_lines = text.count("\n", 0, 2**20) * max(1, len(text) / 2**20)
    check_memory(int(CELL_MEMORY * table.width * n_lines), f"Reading {name}", "Save it as Parquet or .npy.")
    cells, notes = table.rows(table.below_header(text), table.first_line)
    return extent.source_of_rows(cells, table.header, table.dialect, (*table.notes, *notes))


def checked_separator(separator: str | None) -> str | None:
    separator = SEPARATOR_NAMES.get(separator, separator) if separator else None
    if separator and (len(separator.encode()) != 1 or separator in '"\r\n'):
        problem = f'A separator is one plain character, "tab" or "space", not {separator!r}.'
        raise OptionError(problem, "Choose the separator", "separator", (COMMA, ";", "|", "tab", "space"))
    return separator


def find_table(text: str, name: str, given: Dialect, header_row: int | None) -> TextTable:
    """Where the table starts, and its dialect but for the decimal mark. `given` is the user's part."""
    start = splitting.lines_of(text[: max(HEAD_LETTERS, 40 * text.find("\n"))], HEAD_LINES)
    if len(start) < HEAD_LINES and sum(map(len, start)) < len(text):  # long lines, the last of which was cut
        start = splitting.lines_of(text, max(len(start), 40))
    separator = given.separator or _separator(start)
    dialect = replace(given, separator=separator, quotes=_quotes(start, separator))
    rows, lines = _head(start, dialect, name)
    if not any("".join(row).strip() for row in rows):
        raise ValueError(f"{name} has no table: its first {counted(len(rows), 'row')} are empty.")
    if header_row and header_row <= lines[-1]:
        header_row = int(np.searchsorted(lines, header_row - 1, side="right"))
    found, header = extent.find_layout(rows, header_row), None
    if found.header is not None:
        is_split = separator == COMMA and not start[lines[found.header]].startswith('"')
        header = _header(rows[found.header], rows[found.start :], found.width, may_be_split=is_split)
    check_shape(1, width := max(found.width, len(header or ())))
    return TextTable(
        name, dialect, header, width, lines[found.start], tuple(extent.layout_notes(found, rows))
    )


def _head(lines: list[str], dialect: Dialect, name: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each starts (from 0), with one more for the end."""
    records, rows, starts, n_cells = splitting.Records(lines, dialect, name), [], [0], 0
    with splitting.long_cells():
        for row in islice(records, extent.HEAD_ROWS):
            rows.append(row)
            starts.append(records.end)
            n_cells += len(row)
            if n_cells > HEAD_CELLS and (len(rows) >= 20 or n_cells > 20 * HEAD_CELLS):
                break
    return rows, starts


def _quotes(lines: list[str], separator: str) -> bool:
    """Whether quotes are a habit, or some cell has them for a reason: it holds the separator or a quote."""
    text, mark = "".join(lines), re.escape(separator)
    if '"' not in text:
        return False
    opening = rf'(?m)(?:^|{mark})"'
    needed = rf'{opening}[^"\n{mark}]++(?:{mark}|"")(?:[^"\n]|"")*+"(?:{mark}|\r?$)'
    return bool(re.search(needed, text)) or 3 * len(re.findall(rf'{opening}[^"\r\n{mark}]', text)) > len(
        lines
    )


def _separator(lines: list[str]) -> str:
    """The one that gives rows of equal length, as long as their header, and leaves the numbers whole."""
    best, best_merit, best_has_header = ONE_COLUMN, 0.0, False
    text = "".join(lines)
    for separator, prior in SEPARATORS.items():
        if separator not in text or best_merit > 10.1 * prior:  # more than this one could reach
            continue
        try:
            rows = [row for row in _head(lines, Dialect(separator), "")[0] if "".join(row).strip()]
        except ValueError:  # a whole line became one cell
            continue
        top, body = rows[: len(rows) // 2][:20], rows[len(rows) // 2 :][:40]
        widths = Counter(len(row) for row in body if len(row) > 1)
        if not body or widths.total() < len(body) / 2:
            continue
        width, n_regular = widths.most_common(1)[0]
        is_number = ~np.isnan(extent.cell_numbers(top + body)[0])
        numbers = map(compress, body, is_number[len(top) :].tolist())
        share = len("".join(chain(*numbers))) / len("".join(chain(*body)))
        has_header = any(len(row) == width and not is_number[i].any() for i, row in enumerate(top))
        if not has_header and separator in (COMMA, SPACE) and _one_named_column(lines):
            continue
        if separator == SPACE and best_has_header and not has_header and len(rows[0]) != width:
            continue  # the spaces are inside cells such as "12 bushels"
        merit = prior * n_regular / len(body) * (share + 0.01) * (10 if has_header else 1)
        if merit > best_merit:
            best, best_merit, best_has_header = separator, merit, has_header
    return best


def _one_named_column(lines: list[str]) -> bool:
    """Whether it is a name above cells such as 1,5 or 12 000."""
    head = list(islice(filter(str.strip, lines), extent.HEAD_ROWS))
    words = extent.cell_numbers([[line] for line in head])[1]
    are_names = re.search(r'[^\W\d],[^\W\d]|","', head[0])  # age,spend,remark, but not: Price, net
    return bool(words[0, 0] and not words[1:].any() and not are_names)


def _n_named(header: list[str]) -> int:
    return max((j + 1 for j, name in enumerate(header) if name.strip()), default=1)


def _header(names: list[str], below: list[list[str]], width: int, *, may_be_split: bool) -> list[str]:
    if names[0].startswith("#") and len(names) == width + 1:  # NumPy writes its header as a comment
        return names[1:]
    rows = [row for row in below if len(row) == width]
    if (
        len(names) == width - 1
        and any(row[-1].strip() for row in rows)
        and _has_row_names(rows, may_be_split)
    ):
        return ["", *names]
    return [names[0].removeprefix("# "), *names[1:]]


def _has_row_names(rows: list[list[str]], may_be_split: bool) -> bool:
    """R gives its column of row names no name. A comma in 1,250 or 7,5 makes one cell too many as well."""
    columns = list(zip(*rows, strict=True))
    halves = (zip(left, right, strict=True) for left, right in pairwise(columns))
    is_split = may_be_split and any(
        2 * sum(bool(re.fullmatch(r"\D*\d+,(\d+|\d{3}\.\d+)\D*", f"{a},{b}")) for a, b in pairs) > len(rows)
        for pairs in halves
    )
    return len(set(columns[0])) == len(rows) and not is_split
