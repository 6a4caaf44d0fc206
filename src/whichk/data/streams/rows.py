"""The rows of a stream as numbers. How to read each column is settled once, so every block is read alike."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from whichk.data.columns.arrays import as_floats, take_columns
from whichk.data.columns.features import all_but, with_categories, without_codes
from whichk.data.columns.missing import Missing, Words, empty_rows
from whichk.data.columns.weights import checked_weights, refuse_weight, refuse_weightless, unusable
from whichk.data.source import Source, is_sparse
from whichk.data.streams.stream import Stream, as_source
from whichk.engines.rows import Block, Merge, Outcome
from whichk.engines.threads import Workers
from whichk.wording import listed

if TYPE_CHECKING:
    from whichk.data.columns.frames import Settled
    from whichk.data.columns.schema import Schema

BLOCK_CELLS, MIN_BLOCK_ROWS = 2**19, 256
UNSTEADY = "The table's rows differ from one pass to the next. Persist or save it first."
WEIGHTS = " weights"  # no tidy name starts with a space


@dataclass
class Audit:
    """What a pass saw in some rows. Row numbers count from the first of them."""

    n_rows: int = 0
    lacks: Missing = field(default_factory=Missing)
    notes: tuple[str, ...] = ()
    bad_weight: tuple[int, float] | None = None
    has_weight: bool = False

    def extend(self, later: "Audit") -> None:
        if later.bad_weight and not self.bad_weight:
            self.bad_weight = (self.n_rows + later.bad_weight[0], later.bad_weight[1])
        self.lacks = self.lacks.followed_by(later.lacks, self.n_rows)
        self.notes = tuple(dict.fromkeys(self.notes + later.notes))
        self.n_rows += later.n_rows
        self.has_weight |= later.has_weight


@dataclass(frozen=True)
class Reader:
    """Turns a part into blocks of features. This is all that a worker needs to know of the table."""

    schema: "Schema"
    names: tuple[str, ...]  # what the stream calls the schema's columns
    settled: "Settled | None"
    weight_column: str | None

    def blocks(self, part: Source, first_row: int = 0, weights: Any = None) -> Iterator[tuple[Block, Audit]]:
        place = {name: j for j, name in enumerate(part.names)}
        if absent := [name for name in self.needed if name not in place]:
            raise ValueError(f"A part of the table lacks {listed(absent)}. Give all parts the same columns.")
        places, n_rows = [place[name] for name in self.needed], part.table.shape[0]
        width = part.table.size / n_rows if is_sparse(part.table) else len(self.schema.features)
        step = max(MIN_BLOCK_ROWS, int(BLOCK_CELLS / max(width, 8)))
        cells_at, column, words = self._parsed(part, places)
        for start in range(0, n_rows, step):
            rows = slice(start, start + step)
            values, missing = without_codes(*as_floats(cells_at(rows)), self.schema)
            own = None if column is None else np.array(column[rows], np.float64)
            empty = empty_rows(values, missing)
            lacks = Missing(missing, int(empty.sum()), {} if start else words)
            audit = Audit(values.shape[0], lacks, part.notes, None, True)
            if weights is not None:
                own = weights[rows] if np.ndim(weights) else np.full(audit.n_rows, weights)
            elif own is not None:
                own[empty] = 0
                if len(bad := unusable(own)):
                    audit.bad_weight, own[bad] = (int(bad[0]), float(own[bad[0]])), 0
                audit.has_weight = bool(own.any())
            yield Block(first_row + start, values, own), audit

    @property
    def needed(self) -> tuple[str, ...]:
        return self.names if self.weight_column is None else (*self.names, self.weight_column)

    def _parsed(
        self, part: Source, places: list[int]
    ) -> tuple[Callable[[slice], Any], Any, dict[str, Words]]:
        """A function for the features of a few rows at a time; the weights; and any words."""
        table, width = part.table, len(self.names)
        if self.settled is None:
            column = table[:, places[-1]] if self.weight_column else None
            column = column.toarray() if column is not None and is_sparse(column) else column
            return lambda rows: take_columns(table[rows], places[:width]), column, {}
        from whichk.data.columns.frames import features, pick, read_settled

        frame, levels = pick(part, places, [*self.schema.columns, WEIGHTS][: len(places)]), self.schema.levels
        reading = read_settled(all_but(frame, levels), self.settled)
        parsed = reading.numbers
        column, frame = parsed.pop(WEIGHTS, None), with_categories(all_but(frame, [WEIGHTS]), self.schema)

        def cells_at(rows: slice) -> np.ndarray:
            return features(frame[rows], {name: cells[rows] for name, cells in parsed.items()}, levels, "F")

        return cells_at, column, reading.words


class StreamRows:
    """`Rows` over a stream. Every pass counts the rows and what they lack, so notes cost no pass."""

    def __init__(
        self, stream: Stream, schema: "Schema", sample_weight: Any = None, workers: Workers | None = None
    ) -> None:
        """`sample_weight` is the name of a column, or a number for each row."""
        self.stream, self.lengths, self.audit = stream, stream.lengths, Audit()
        self._workers = workers or Workers()
        column = sample_weight if isinstance(sample_weight, str) else None
        places = schema.places(stream.names)
        self.reader = Reader(schema, tuple(stream.names[j] for j in places), None, column)
        if stream.is_frame or schema.levels:
            from whichk.data.columns.frames import pick, settle

            places += [] if column is None else [stream.names.index(column)]
            frame = all_but(pick(stream, places, [*schema.columns, WEIGHTS][: len(places)]), schema.levels)
            self.reader = replace(self.reader, settled=settle(frame, stream, schema))
        self._weights = None if sample_weight is None or column else self._cut(sample_weight)

    @property
    def n_rows(self) -> int:
        return int(self._ends()[-1])

    def read_as(self, schema: "Schema") -> "StreamRows":
        """The same rows, under a schema that differs only in its kinds and codes."""
        rows = copy(self)
        rows.reader = replace(self.reader, schema=schema)
        return rows

    def notes(self) -> list[str]:
        """What the last whole pass skipped, or found missing."""
        return [*self.audit.notes, *self.audit.lacks.notes(self.reader.schema, is_sparse(self.stream.cells))]

    def map(
        self, function: Callable[[Block], Outcome], workers: Workers, merge: Merge[Outcome] = None
    ) -> Iterator[Outcome]:
        n_rows, parts, whole = self.n_rows, self.stream.opened(self.reader.needed), Audit()
        for outcomes, audit in parts.map(self._tasks(len(parts), _each_block, function, merge), workers):
            whole.extend(audit)
            if whole.bad_weight:
                refuse_weight(*whole.bad_weight)
            yield from outcomes
        if not whole.has_weight:
            refuse_weightless()
        if whole.n_rows != n_rows:
            raise ValueError(UNSTEADY)
        self.audit = whole

    def take(self, positions: np.ndarray, workers: Workers) -> list[Block]:
        parts, ends = self.stream.opened(self.reader.needed), self._ends()
        own = np.split(positions, np.searchsorted(positions, ends[:-1]))
        starts = np.r_[0, ends]
        tasks = self._tasks(len(parts), _taken)
        tasks = {i: partial(tasks[i], rows - starts[i]) for i, rows in enumerate(own) if len(rows)}
        return [block for blocks in parts.map(tasks, workers) for block in blocks]

    def per_row(self, function: Callable[[Block], np.ndarray], workers: Workers) -> Any:
        parts = self.stream.opened(self.reader.needed)
        dtype = _each_row(self.reader, 0, None, function, None, Source(self.stream.table[:1])).dtype
        return parts.joined(self._tasks(len(parts), _each_row, function, dtype), self.lengths, dtype, workers)

    def beside_cells(
        self, functions: Sequence[Callable[[Block], np.ndarray]], workers: Workers
    ) -> Iterator[tuple[Source, list[np.ndarray]]]:
        """Each part with all of its columns as they were given, and each function's values for its rows."""

        def measured(part: Source) -> tuple[Source, list[list[np.ndarray]], Audit]:
            return part, *_each_block(self.reader, 0, None, lambda b: [f(b) for f in functions], None, part)

        self.audit = Audit()
        for part, found, audit in self.stream.map(measured, workers):
            self.audit.extend(audit)
            yield part, [np.concatenate(values) for values in zip(*found, strict=True)]

    def _ends(self) -> np.ndarray:
        if self.lengths is None:
            parts = self.stream.opened(self.reader.names[:1])
            self.lengths = tuple(parts.map(dict.fromkeys(range(len(parts)), _length), self._workers))
        return np.cumsum(self.lengths)

    def _tasks(self, count: int, run: Callable[..., Any], *arguments: Any) -> dict[int, Callable[..., Any]]:
        weights = self._weights or [None] * count
        starts = np.cumsum([0, *(self.lengths or [0] * count)]).tolist()
        return {i: partial(run, self.reader, starts[i], weights[i], *arguments) for i in range(count)}

    def _cut(self, weights: Any) -> list[Any]:
        """The weights of each part."""
        if np.ndim(weights) == 0:
            return [checked_weights(weights, 1)[0]] * len(self.stream.parts(None))
        return np.split(checked_weights(weights, self.n_rows), self._ends()[:-1])


def _length(part: Any) -> int:
    return 0 if (source := as_source(part)) is None else int(source.cells.shape[0])


def _taken(reader: Reader, first_row: int, weights: Any, rows: np.ndarray, part: Any) -> list[Block]:
    if (source := as_source(part)) is None or rows[-1] >= source.table.shape[0]:
        raise ValueError(UNSTEADY)
    few = Source(source.table[rows])
    return [block for block, _ in reader.blocks(few, 0, weights[rows] if np.ndim(weights) else weights)]


def _each_block(
    reader: Reader,
    first_row: int,
    weights: Any,
    function: Callable[[Block], Outcome],
    merge: Merge[Outcome],
    part: Any,
) -> tuple[list[Outcome], Audit]:
    outcomes, whole, source = [], Audit(), as_source(part)
    for block, audit in reader.blocks(source, first_row, weights) if source else ():
        outcomes.append(function(block))
        whole.extend(audit)
    return [merge(outcomes)] if merge and len(outcomes) > 1 else outcomes, whole


def _each_row(
    reader: Reader,
    first_row: int,
    weights: Any,
    function: Callable[[Block], np.ndarray],
    dtype: Any,
    part: Any,
) -> np.ndarray:
    outcomes = _each_block(reader, first_row, weights, function, None, part)[0]
    return np.concatenate(outcomes) if outcomes else np.empty(0, dtype)
