"""Writing the input's rows with their clusters. A stream is labelled and written part by part."""

import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from whichk.cli.terminal import interruptible
from whichk.clusters.silhouettes import block_measure
from whichk.data import Schema, Source, atomic_write
from whichk.data.labelled import Piece, pieces_of, write_pieces
from whichk.data.stream_rows import StreamRows
from whichk.data.streams import Stream
from whichk.engines.rows import Block
from whichk.engines.threads import Workers, single_threaded_blas
from whichk.findings import Findings
from whichk.fitting.passes import labeller
from whichk.model import Model


def write_found(path: Path, source: Source, found: Findings, workers: Workers) -> None:
    """The rows that were clustered, with their labels and silhouettes."""
    fits, k = found.fits, found.k
    source = source.on_this_machine() if isinstance(source, Stream) else source
    if isinstance(source, Stream) and not found.sample.is_whole:
        measures = labeller(fits.space, fits[k].centers), block_measure(fits, found.sample, k)
        pieces = _streamed(source, found.data.schema, measures, workers)
    else:
        pieces = pieces_of(source, *interruptible(lambda: (found.labels, found.silhouettes)))
    _write(path, source, pieces)


def write_predicted(path: Path | None, source: Source, model: Model, workers: Workers) -> tuple[int, int]:
    """To standard output if there is no `path`. Returns how many rows got a label, and of how many."""
    if isinstance(source, Stream):
        pieces = _streamed(source, model.schema, [labeller(model.space, model.by_k[model.k])], workers)
    else:
        pieces = pieces_of(source, interruptible(lambda: model.predict(source)))
    counts = [0, 0]

    def counted() -> Iterator[Piece]:
        for part, values in pieces:
            counts[0] += int((values[0] >= 0).sum())
            counts[1] += len(values[0])
            yield part, values

    _write(path, source, counted())
    return counts[0], counts[1]


def _streamed(
    stream: Stream, schema: Schema, measures: Iterable[Callable[[Block], np.ndarray]], workers: Workers
) -> Iterator[Piece]:
    workers.report("Writing the labels")
    return StreamRows(stream, schema).beside_cells(list(measures), workers)


def _write(path: Path | None, source: Source, pieces: Iterable[Piece]) -> None:
    with single_threaded_blas():
        if path is None:
            write_pieces(sys.stdout.buffer, source, pieces, ".csv")
            return
        with atomic_write(path, inputs=[source.path]) as draft, draft.open("wb") as file:
            write_pieces(file, source, pieces, path.suffix)
