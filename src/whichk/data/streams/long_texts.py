"""A large delimited file in parts, cut between rows. Its first lines settle the layout for all of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from whichk.data.formats import extent
from whichk.data.formats.records import is_json
from whichk.data.formats.texts import Dialect, checked_text, find_dialect, read_body, without_blank_lines
from whichk.data.limits import MAX_CELL_BYTES
from whichk.data.source import Source
from whichk.data.streams import stream as streams
from whichk.engines.parts import Parts

PART_BYTES = 2**23


@dataclass(frozen=True)
class _Text:
    path: Path
    name: str
    decode: Callable[[bytes], tuple[str, tuple[str, ...]]]
    dialect: Dialect
    inside: slice  # the columns between any empty margins

    def load(self, start: int, size: int, line: int, is_last: bool) -> Source:
        with self.path.open("rb") as file:
            file.seek(start)
            text, notes = self.decode(file.read(size))
        body, header = read_body(text, self.dialect, self.name, line), self.dialect.header
        keep = ~extent.header_repeats(body, header)
        notes += () if keep.all() else ("Skipped repeats of the header.",)
        if is_last:
            end, below = extent.table_end(body)
            keep[end:], notes = False, (*notes, *below)
        elif len(body) and _is_cut_short(text, body.row(-1)):
            raise ValueError(
                f"A quote above line {line + text.count(chr(10)):,} of {self.name} is never closed, "
                "or stands inside a cell without quotes. Mend it, or save the table as Parquet."
            )
        body = without_blank_lines(body, keep, text, self.dialect)
        columns = body.get_columns()
        if any(column.count() for column in columns[: self.inside.start] + columns[self.inside.stop :]):
            raise ValueError(
                f"Below line {line:,}, {self.name} has cells in a column without a name that is empty above. "
                "Give each column a name."
            )
        frame, typed = extent.named(body, header, self.inside)
        return Source(frame, notes, header=typed, separator=self.dialect.separator)


def stream_text(
    path: Path,
    name: str,
    decode: Callable[[bytes], tuple[str, tuple[str, ...]]],
    separator: str | None,
    header_row: int | None,
    engine: type[Parts],
) -> Source | None:
    """None for text that cannot be cut at its newline bytes: JSON, UTF-16, or lines that end in a return."""
    with path.open("rb") as file:
        head = _rows(file)
        if b"\n" not in head[: 2**20] or b"\0" in head[:4096]:
            return None
        text = checked_text(decode(head)[0], name)
        if separator is None and is_json(text):
            return None
        dialect, rest = find_dialect(text, name, separator, header_row)
        first = read_body(rest, dialect, name, dialect.first_line)
        whole = _Text(path.absolute(), name, decode, dialect, extent.margins(first, dialect.header))
        file.seek(0)
        for _ in range(dialect.first_line):
            file.readline()
        parts = engine([partial(whole.load, *span) for span in _spans(file, dialect.first_line)])
    stream = streams.open_stream(partial(streams.all_columns, parts), files=[whole.path], notes=dialect.notes)
    return replace(stream, header=extent.named(first, dialect.header)[1], separator=dialect.separator)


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
    if b'"' not in rows or rows.count(b'"') % 2 == 0:
        return rows
    end, more = file.tell(), bytearray()
    while len(more) < MAX_CELL_BYTES and (line := file.readline(PART_BYTES * 8)):
        more += line
        if line.count(b'"') % 2:
            return rows + more
    file.seek(end)  # the odd quote was a lone one, such as an inch mark
    return rows


def _is_cut_short(text: str, last_row: tuple[str | None, ...]) -> bool:
    """Whether the part ends between quotes, which a lone quote further up can bring about."""
    cells = [cell for cell in last_row if cell]
    return bool(cells) and cells[-1].endswith("\n") and not text[-200:].rstrip(" \t\r\n,;|").endswith('"')
