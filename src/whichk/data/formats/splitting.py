"""Delimited text cut into rows and cells: by Polars if its quotes are regular, else line by line."""

import csv
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np
import polars as pl

from whichk.data.dialect import SPACE, Dialect
from whichk.data.errors import OptionError
from whichk.data.limits import MAX_CELL_BYTES
from whichk.wording import counted

LONE_QUOTES = 'Some quotes do not enclose a cell, as in 24", and were read as part of the text.'
NUMBER = r"\W{0,3}\d[\d.,' ]*\W{0,3}"  # enough to tell a row of data from a line of prose
COMMENT = re.compile(r"#(?!\d|N/A)")
QUOTE, NEWLINE = b'"\n'
SCAN_BYTES = 2**17  # so that the work stays in the cache
LINES_JUDGED = 50

_cell_limit = threading.RLock()


class Body(NamedTuple):
    cells: pl.DataFrame  # text, null where empty
    lengths: np.ndarray  # how many cells each row was written with: 0 for a blank line
    notes: tuple[str, ...] = ()

    def line_of(self, row: int) -> int:
        """How many lines lie above a row."""
        return row + sum(column.str.count_matches("\n", literal=True).sum() for column in self.cells[:row])  # type: ignore[return-value]


def split(text: str, dialect: Dialect, width: int, name: str, first_line: int) -> Body:
    """Rows of data. `first_line` counts the lines of the file above `text`."""
    if body := _quickly(text, str(dialect.separator), width):
        return body
    records = Records(lines_of(text), dialect, name, first_line, width)
    rows, lengths = [], []
    with long_cells():
        for row in records:
            if len(row) > width and "".join(row[width:]).strip():
                if not COMMENT.match(row[0]) and any(re.fullmatch(NUMBER, cell) for cell in row):
                    raise ragged(first_line + records.start + 1, name, len(row), width)
                row = [records.separator.join(row)]  # a footnote
            lengths.append(len(row) if len(row) != 1 or row[0].strip() else 0)
            rows.append([cell or None for cell in row[:width]] + [None] * (width - len(row)))
    cells = pl.DataFrame(rows, schema=_schema(width), orient="row")
    return Body(cells, np.array(lengths, dtype=int), (LONE_QUOTES,) * records.has_lone_quotes)


def are_comments(first_cells: pl.Series) -> np.ndarray:
    return np.array([bool(COMMENT.match(cell or "")) for cell in first_cells], dtype=bool)


def ragged(line: int, name: str, length: int, width: int) -> ValueError:
    cells, columns = counted(length, "cell"), counted(width, "column")
    problem = f"Line {line:,} of {name} has {cells}, but the table has {columns}."
    if length < width:
        return ValueError(f"{problem} Add a separator for each empty cell, to show which are missing.")
    request = "Put quotes round any cell that holds the separator, such as 1,250, or choose the row of names"
    return OptionError(problem, request, "header_row")


def lines_of(text: str, most: int | None = None) -> list[str]:
    """Not `splitlines`, which also breaks at letters that a cell may hold."""
    return [line[0] for line in islice(re.finditer(r"[^\n]*\n|[^\n]+", text), most)]


@contextmanager
def long_cells() -> Iterator[None]:
    """The standard reader's limit belongs to the whole process, so it is raised only while in use."""
    with _cell_limit:
        usual = csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_BYTES))
        try:
            yield
        finally:
            csv.field_size_limit(usual)


class Records:
    """The rows of `lines`. A quote joins lines into one row only if they are not whole rows already."""

    def __init__(
        self, lines: Sequence[str], dialect: Dialect, name: str, first_line: int = 0, width: int | None = None
    ) -> None:
        self.separator, self.quotes = str(dialect.separator), dialect.quotes
        if self.separator == SPACE:
            lines = [line.replace("\t", SPACE).strip() + "\n" for line in lines]
        self.lines, self.name, self.first_line, self.width = lines, name, first_line, width
        self.start = self.end = 0  # the lines of the latest row
        self.has_lone_quotes = False
        mark = re.escape(self.separator)
        self._cell = re.compile(rf'(?:^|{mark}) *(?:"((?:""|\\"|[^"])*)"(?= *{mark}| *$)|([^{mark}]*))')

    def __iter__(self) -> Iterator[list[str]]:
        row: list[str] = []
        while self.end < len(self.lines):
            self.start = offset = self.end
            rest = map(self.lines.__getitem__, range(offset, len(self.lines)))
            reader = csv.reader(rest, delimiter=self.separator, skipinitialspace=True, strict=True)
            try:
                for following in reader:
                    self.end = offset + reader.line_num
                    if self.end > self.start + 1 and self._joins_whole_rows(self.width or len(row)):
                        break
                    yield (row := following)
                    self.start = self.end
                else:
                    return
            except csv.Error:
                self.end = offset + reader.line_num
                self._check_irregular(self.width or len(row))
            self.end = self.start + 1
            yield (row := self._cells(self.lines[self.start]))

    def _cells(self, line: str) -> list[str]:
        """One line, where a quote that does not enclose a cell is a letter like any other."""
        found = self._cell.findall(line.rstrip("\r\n"))
        return [plain or quoted.replace('""', '"').replace('\\"', '"') for quoted, plain in found]

    def _are_rows(self, lines: Iterable[str], width: int) -> bool:
        rows = [self._cells(line) for line in lines if line.strip()]
        whole = [len(row) == width and any(re.fullmatch(NUMBER, cell) for cell in row) for row in rows]
        return 2 * sum(whole) > len(whole)

    def _joins_whole_rows(self, width: int) -> bool:
        """Whether two lone quotes, such as inch marks, only happen to look like a cell of several lines."""
        lines = self.lines[self.start : min(self.end, self.start + LINES_JUDGED)]
        if len(lines) == 2 and self.quotes:  # the standard reading is likelier
            return False
        if lines[0].count(self.separator) < width - 1 or not self._are_rows(lines[1:], width):
            return False
        if self.quotes:
            raise ValueError(
                f"{self._where} opens a quote that runs on over {counted(self.end - self.start - 1, 'line')} "
                'that look like rows. Remove it, or write it twice inside quotes, as in "24"" screen".'
            )
        self.has_lone_quotes = True
        return True

    def _check_irregular(self, width: int) -> None:
        """Raise unless the first line of a row with irregular quotes is a row by itself."""
        line = self.lines[self.start]
        if len(line) > MAX_CELL_BYTES and max(map(len, self._cells(line))) > MAX_CELL_BYTES:
            raise ValueError(
                f"{self._where} has a cell beyond the limit of {MAX_CELL_BYTES:,} bytes. Remove the column."
            )
        if "\r" in line.rstrip("\r\n"):
            raise ValueError(f"{self._where} has a line break inside a cell. Put quotes round that cell.")
        following = list(takewhile(str.strip, self.lines[self.start + 1 : min(self.end, self.start + 4)]))
        is_row = len(self._cells(line)) >= width and self._are_rows(following, width)
        if following and self.width and not is_row:
            raise ValueError(f"{self._where} opens a quote that is never closed. Close it or remove it.")
        self.has_lone_quotes |= any(cell.startswith('"') for cell in self._cells(line))

    @property
    def _where(self) -> str:
        return f"Line {self.first_line + self.start + 1:,} of {self.name}"


def _schema(width: int) -> dict[str, type[pl.String]]:
    return dict.fromkeys(map(str, range(width)), pl.String)


def _quickly(text: str, separator: str, width: int) -> Body | None:
    """None if the text is not regular enough for Polars, which forgives too much."""
    if separator == SPACE:
        return None if '"' in text else _between_spaces(text, width)
    content = text.encode()
    letters, has_quotes = np.frombuffer(content, np.uint8), b'"' in content
    try:
        cells = pl.read_csv(
            content,
            has_header=False,
            separator=separator,
            schema=_schema(width),
            missing_columns="insert",
            null_values=[""] if has_quotes else None,
        )
    except pl.exceptions.PolarsError:
        return None
    if has_quotes:
        n_lines, has_inner_quote = _scan(letters, ord(separator))
        if (has_inner_quote or n_lines != len(cells)) and not _are_regular(letters, ord(separator)):
            return None
        if n_lines != len(cells) and any(_may_hold_rows(column, separator, width) for column in cells):
            return None
    lengths = np.full(len(cells), width)
    if cells[:, -1].has_nulls():  # Polars fills a short row up without a word
        is_separator = letters == ord(separator)
        if has_quotes or np.count_nonzero(is_separator) != (width - 1) * len(cells) or width == 1:
            quotes = np.flatnonzero(letters == QUOTE)
            separators, ends = (_unquoted(found, quotes) for found in (is_separator, letters[:-1] == NEWLINE))
            if len(ends) + 1 != len(cells):
                return None
            lengths = np.diff(np.searchsorted(separators, ends), prepend=0, append=len(separators)) + 1
            lone = np.flatnonzero(lengths == 1)
            lengths[lone] = (cells[:, 0].gather(lone).str.strip_chars() != "").fill_null(False).to_numpy()
    return Body(cells, lengths)


def _scan(letters: np.ndarray, separator: int) -> tuple[int, bool]:
    """The number of lines, and whether any quote stands away from the edges of cells."""
    n_lines, has_inner_quote = 1, False
    for start in range(0, len(letters), SCAN_BYTES):
        block = letters[start : start + SCAN_BYTES + 2]
        is_quote, is_newline = block == QUOTE, block == NEWLINE
        is_edge = is_quote | is_newline | (block == separator) | (block == ord("\r"))
        has_inner_quote |= bool((is_quote[1:-1] > (is_edge[:-2] | is_edge[2:])).any())
        n_lines += int(np.count_nonzero(is_newline[:SCAN_BYTES]))
    return int(n_lines - (letters[-1] == NEWLINE)), has_inner_quote


def _are_regular(letters: np.ndarray, separator: int) -> bool:
    """Whether each pair of quotes encloses a whole cell, or lies within one, as in: the "best" shop."""
    if len(quotes := np.flatnonzero(letters == QUOTE)) % 2:
        return False
    is_edge = np.isin(np.arange(256), [separator, QUOTE, NEWLINE, ord("\r")])
    opening, closing = quotes[::2], quotes[1::2]
    opens_cell = is_edge[letters[opening - 1]] | (opening == 0)
    closes_cell = is_edge[letters.take(closing + 1, mode="clip")]
    if (opens_cell & ~closes_cell).any():
        return False
    start, end = opening[~opens_cell], closing[~opens_cell]
    if not len(start):
        return True
    breaks = np.flatnonzero((letters == separator) | (letters == NEWLINE))
    follows_space = (letters[start - 1] == ord(" ")) & np.isin(letters[start - 2], [separator, ord(" ")])
    return not (follows_space | (np.searchsorted(breaks, start) != np.searchsorted(breaks, end))).any()


def _unquoted(is_found: np.ndarray, quotes: np.ndarray) -> np.ndarray:
    places = np.flatnonzero(is_found)
    return places[np.searchsorted(quotes, places) % 2 == 0] if len(quotes) else places


def _may_hold_rows(column: pl.Series, separator: str, width: int) -> bool:
    several_lines = column.filter(column.str.contains("\n", literal=True))
    return bool((several_lines.str.count_matches(separator, literal=True) >= width - 1).any())


def _between_spaces(text: str, width: int) -> Body | None:
    fields = pl.Series([text.rstrip()]).str.split("\n").explode().str.extract_all(r"\S+")
    if not (lengths := fields.list.len()).is_in([0, width]).all():
        return None
    cells = pl.DataFrame({str(j): fields.list.get(j, null_on_oob=True) for j in range(width)})
    return Body(cells, lengths.to_numpy())
