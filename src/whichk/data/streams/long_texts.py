"""A large delimited file in parts, cut between rows. Its first lines settle the layout for all of them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from whichk.data.dialect import Dialect
from whichk.data.formats import extent
from whichk.data.formats.decoding import Decoded, checked_text
from whichk.data.formats.marks import glance_at, with_decimal
from whichk.data.formats.records import is_json
from whichk.data.formats.texts import TextTable, find_table
from whichk.data.formats.totals import total_rows
from whichk.data.limits import MAX_CELL_BYTES
from whichk.data.source import Source
from whichk.data.streams.stream import Stream, all_columns, open_stream
from whichk.engines.parts import Parts

PART_BYTES = 2**23
OPENS_QUOTE = re.compile(rb'(?:^|[,;|\t ])"[^",;|\t \r\n][^"]*$')


@dataclass(frozen=True)
class _Part:
    path: Path
    decode: Callable[[bytes], Decoded]
    table: TextTable
    inside: slice  # the columns between any empty margins
    start: int
    size: int
    line: int
    is_last: bool
    totals: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))

    def __call__(self) -> Source:
        with self.path.open("rb") as file:
            file.seek(self.start)
            decoded = self.decode(file.read(self.size))
        text, name = decoded.text, self.table.name
        cells, notes = self.table.rows(text, self.line, is_last=self.is_last)
        columns = cells.get_columns()
        if any(column.count() for column in columns[: self.inside.start] + columns[self.inside.stop :]):
            raise ValueError(
                f"Below line {self.line:,}, {name} has cells in a column without a name that is empty above. "
                "Give each column a name."
            )
        frame, typed = extent.named(extent.without_rows(cells, self.totals), self.table.header, self.inside)
        return Source(frame, (*decoded.notes, *notes), header=typed)


def stream_text(
    path: Path,
    name: str,
    decode: Callable[[bytes], Decoded],
    given: Dialect,
    header_row: int | None,
    engine: type[Parts],
) -> Stream | None:
    """None for text that cannot be cut at its newline bytes: JSON, UTF-16, or lines that end in a return."""
    path = path.absolute()
    with path.open("rb") as file:
        head = _rows(file)
        if b"\n" not in head[: 2**20] or b"\0" in head[:4096]:
            return None
        decoded = decode(head)
        text = checked_text(decoded.text, name)
        if given.separator is None and is_json(text):
            return None
        table = find_table(text, name, replace(given, is_plain_utf8=decoded.is_plain_utf8), header_row)
        first = table.rows(table.below_header(text), table.first_line, is_last=not file.read(1))[0]
        inside = extent.margins(first, table.header)
        file.seek(0)
        for _ in range(table.first_line):
            file.readline()
        parts = [_Part(path, decode, table, inside, *span) for span in _spans(file, table.first_line)]
    stream = open_stream(partial(all_columns, engine(parts)), files=[path])
    dialect, lengths = with_decimal(table.dialect, signs := glance_at(stream.cells)), {}

    def cells_of_part(i: int) -> pl.DataFrame:
        lengths[i] = len(cells := parts[i]().cells)
        return cells

    totals, notes = total_rows(
        stream.cells, signs, [partial(cells_of_part, i) for i in range(len(parts))], dialect
    )
    if len(totals):
        starts = np.cumsum([0, *(lengths[i] for i in range(len(parts)))])
        own = np.split(totals, np.searchsorted(totals, starts[1:-1]))
        parts = [
            replace(part, totals=rows - start) for part, rows, start in zip(parts, own, starts, strict=False)
        ]
        kept = [lengths[i] - len(rows) for i, rows in enumerate(own)]
        stream = open_stream(partial(all_columns, engine(parts)), kept, [path])
    typed = extent.named(first, table.header)[1]
    return replace(stream, notes=(*table.notes, *notes), header=typed, dialect=dialect)


def _spans(file: BinaryIO, line: int) -> Iterator[tuple[int, int, int, bool]]:
    """Each part's first byte, size and first line, and whether it is the last."""
    start, rows = file.tell(), _rows(file)
    while rows:
        following = _rows(file)
        if len(following) < PART_BYTES // 8:  # so that a table's totals are not alone in a part
            rows, following = rows + following, b""
        yield start, len(rows), line, not following
        start, line, rows = start + len(rows), line + rows.count(b"\n"), following


def _rows(file: BinaryIO) -> bytes:
    """About `PART_BYTES` of whole rows. A line break between quotes does not end a row."""
    rows = file.read(PART_BYTES) + file.readline(PART_BYTES * 8)
    if b'"' not in rows:
        return rows
    if rows.count(b'"') % 2:
        end, more = file.tell(), bytearray()
        while len(more) < MAX_CELL_BYTES and (line := file.readline(PART_BYTES * 8)):
            more += line
            if line.count(b'"') % 2:
                rows += more
                break
        else:
            file.seek(end)  # the odd quote was a lone one, such as an inch mark
    # Lone quotes upset the count, so a part must hold the line that shows what its last quote does.
    line, more = rows[rows.rfind(b"\n", 0, -1) + 1 :], bytearray()
    while len(more) < MAX_CELL_BYTES and OPENS_QUOTE.search(line):
        more += (line := file.readline(PART_BYTES * 8))
    return rows + more
