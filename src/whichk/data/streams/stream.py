"""A table that is too large to hold, or lies on a cluster. It is read in parts, once for each pass."""

import mmap
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from whichk.data.limits import check_shape
from whichk.data.source import Source, cells_of, stacked, unique_names
from whichk.engines.parts import Outcome, Parts
from whichk.engines.threads import Workers

STREAMED_BYTES = 2**27  # of a file, or of its cells as float64: anything larger is streamed
PART_CELLS = 2**23
GLANCE_PARTS, GLANCE_RUNS = 8, 32
GLANCE_ROWS, MIN_GLANCE_ROWS, GLANCE_CELLS = 2**15, 2**10, 2**21

# The parts of a table, with at least the named columns. None stands for all of them.
Cutter = Callable[[Collection[str] | None], Parts]


@dataclass(frozen=True, eq=False, kw_only=True)
class Stream(Source):
    """A source whose `cells` are only a glance: runs of rows from all over the table."""

    parts: Cutter
    lengths: tuple[int, ...] | None  # of the parts, if they are known without a pass
    n_rows: int  # an estimate, if they are not
    stamps: dict[Path, tuple[int, int]] = field(default_factory=dict)

    def map(
        self, function: Callable[[Source], Outcome], workers: Workers, names: Collection[str] | None = None
    ) -> Iterator[Outcome]:
        """`function` of each part that has rows, in order."""
        parts = self.opened(names)
        outcomes = parts.map(dict.fromkeys(range(len(parts)), partial(_unless_empty, function)), workers)
        return (outcome for outcome in outcomes if outcome is not None)

    def on_this_machine(self) -> "Stream":
        """The same files, read here even if a cluster has read them so far."""
        return replace(self, parts=lambda names: Parts(self.parts(names).loaders))

    def opened(self, names: Collection[str] | None) -> Parts:
        for path, stamp in self.stamps.items():
            if not path.exists() or _stamp(path) != stamp:
                raise ValueError(f"{path} has changed since it was first read. Run again on the new file.")
        return self.parts(names)


def open_stream(
    parts: Cutter,
    lengths: Sequence[int] | None = None,
    files: Sequence[Path] = (),
    notes: tuple[str, ...] = (),
) -> Stream:
    """Take the glance. `lengths` are those of the parts, and `files` must not change from now on."""
    stamps, whole = {path: _stamp(path) for path in files}, parts(None)
    numbers = np.flatnonzero(np.ones(len(whole)) if lengths is None else lengths)
    for count in (GLANCE_PARTS, len(numbers)):  # a filter may have emptied the first choice
        chosen = np.unique(numbers[np.linspace(0, len(numbers) - 1, min(count, len(numbers))).astype(int)])
        glance = partial(_unless_empty, partial(_runs, n_parts=len(chosen)))
        seen = list(filter(None, whole.map(dict.fromkeys(chosen.tolist(), glance), Workers())))
        if len(chosen) == len(numbers) or sum(length for length, _ in seen) >= MIN_GLANCE_ROWS:
            break
    check_shape(len(seen), 1)
    n_rows = sum(lengths) if lengths else sum(length for length, _ in seen) * len(whole) // len(chosen)
    lengths = None if lengths is None else tuple(lengths)
    cells = stacked([runs for _, runs in seen])
    return Stream(cells, notes, parts=parts, lengths=lengths, n_rows=n_rows, stamps=stamps)


def is_streamed(n_bytes: int, engine: type[Parts] = Parts) -> bool:
    return engine is not Parts or n_bytes > STREAMED_BYTES


def stream_of(X: Any) -> Stream | None:
    """A Dask collection or a large memory map as a stream."""
    if hasattr(X, "to_delayed") and hasattr(X, "ndim"):
        known = hasattr(X, "chunks") and X.ndim and not np.isnan(X.shape[0])
        return open_stream(partial(_partitions, X), X.chunks[0] if known else None)
    if isinstance(X, np.memmap) and X.ndim in (1, 2) and is_streamed(8 * X.size):
        return array_stream(X.shape, partial(_mapped_rows, X))
    return None


def array_stream(
    shape: tuple[int, ...],
    load: Callable[[slice], Any],
    engine: type[Parts] = Parts,
    files: Sequence[Path] = (),
) -> Stream:
    spans = part_spans(shape[0], int(np.prod(shape[1:])))
    parts = engine([partial(load, slice(start, start + length)) for start, length in spans])
    return open_stream(partial(all_columns, parts), [length for _, length in spans], files)


def all_columns(parts: Parts, names: Collection[str] | None) -> Parts:
    """The cutter of a table whose columns cannot be read one without another."""
    return parts


def part_spans(n_rows: int, cells_per_row: float) -> list[tuple[int, int]]:
    """The first row and the length of each part: a power of two, as Parquet's row groups mostly are."""
    step = 2 ** int(np.clip(np.log2(PART_CELLS / max(cells_per_row, 1)).round(), 6, 20))
    return [(start, min(step, n_rows - start)) for start in range(0, n_rows, step)]


def holders(columns: Sequence[Any], names: Collection[str]) -> list[Any]:
    """Those of a frame's `columns` that are among the tidy `names`, or are spread over some of them."""
    stems = {name[:at] for name in names for at, letter in enumerate(name) if letter in ".["}.union(names)
    return [column for column, name in zip(columns, unique_names(columns), strict=True) if name in stems]


def as_source(part: Any) -> Source | None:
    """A loaded part, or None if it has no rows."""
    cells = part.cells if isinstance(part, Source) else part
    if np.shape(cells)[:1] == (0,):
        return None
    return part if isinstance(part, Source) else Source(cells_of(part))


def _unless_empty(function: Callable[[Source], Outcome], part: Any) -> Outcome | None:
    return None if (source := as_source(part)) is None else function(source)


def _runs(part: Source, n_parts: int) -> tuple[int, Any]:
    """The part's length, and its share of the glance. Runs, unlike lone rows, show a column that counts."""
    n_rows, n_runs = part.cells.shape[0], max(GLANCE_RUNS // n_parts, 1)
    run = np.clip(GLANCE_CELLS // len(part.names), MIN_GLANCE_ROWS, GLANCE_ROWS) // n_parts // n_runs
    run = max(run, MIN_GLANCE_ROWS // GLANCE_RUNS)
    starts = np.linspace(0, n_rows - run, n_runs).astype(int)
    rows = np.arange(n_rows) if n_rows <= run * n_runs else (starts[:, None] + np.arange(run)).ravel()
    return n_rows, part.cells[rows]


def _partitions(X: Any, names: Collection[str] | None) -> Parts:
    from whichk.engines.dask import partitions

    if names is not None and X.ndim == 2 and hasattr(X, "iloc") and X.columns.nlevels == 1:
        return partitions(X, holders(list(X.columns), names))
    return partitions(X)


def _mapped_rows(X: np.memmap, rows: slice) -> np.ndarray:
    """A copy of the rows, after which the pages that were read no longer count as this process's memory."""
    values, mapping = np.array(X[rows]), X.base
    while isinstance(mapping, np.ndarray):
        mapping = mapping.base
    # In a copy-on-write map, the pages hold the caller's changes.
    if isinstance(mapping, mmap.mmap) and X.mode != "c" and hasattr(mmap, "MADV_DONTNEED"):
        mapping.madvise(mmap.MADV_DONTNEED)
    return values


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
