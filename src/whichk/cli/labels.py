"""Writing the input's rows with their clusters. A stream is labelled and written part by part."""

import sys
from collections.abc import Iterable
from pathlib import Path

from whichk.cli.terminal import interruptible
from whichk.data import Source
from whichk.data.columns.features import read_features
from whichk.data.columns.missing import Missing
from whichk.data.labelled import Piece, as_predicted, named_pieces, write_file, write_pieces
from whichk.data.streams.rows import StreamRows
from whichk.data.streams.stream import Stream
from whichk.engines.rows import ArrayRows
from whichk.engines.threads import Workers, single_threaded_blas
from whichk.fitting.passes import labeller
from whichk.result import drift
from whichk.result.distances import own_distance
from whichk.result.labelling import found_pieces, with_names
from whichk.result.model import Model
from whichk.result.result import Result


def write_found(path: Path, source: Source, found: Result, workers: Workers, **extras: bool) -> None:
    source = source.on_this_machine() if isinstance(source, Stream) else source
    _write(path, source, interruptible(lambda: found_pieces(source, found, workers, **extras)))


def write_predicted(
    path: Path | None, source: Source, model: Model, workers: Workers, *, distance: bool
) -> list[str]:
    """To standard output if there is no `path`. Returns what to tell the user."""
    counts = [0, 0]

    def write(pieces: Iterable[Piece]) -> None:
        pieces = with_names(pieces, model.names) if model.given_names else pieces
        _write(path, as_predicted(source, model.schema), map(counted, pieces))

    def counted(piece: Piece) -> Piece:
        labels = piece[1]["cluster"]
        counts[0] += int((labels >= 0).sum())
        counts[1] += len(labels)
        return piece

    centers = model.by_k[model.n_labels]
    measures = {"cluster": labeller(model.space, centers)}
    measures |= {"distance": own_distance(model.space, centers)} if distance else {}
    if isinstance(source, Stream):
        stream = StreamRows(source, model.schema)
        drift.warn(interruptible(lambda: model.drift_of(stream)))
        write(named_pieces(measures, stream.beside_cells(list(measures.values()), workers)))
        words = stream.audit.lacks.words
    else:
        values, words = interruptible(lambda: read_features(model.schema, source))
        drift.warn(model.drift_of(rows := ArrayRows(values)))
        with single_threaded_blas():
            found = interruptible(
                lambda: {name: rows.per_row(each, workers) for name, each in measures.items()}
            )
        write([(source, found)])
    wrote = [f"Wrote {path}: {counts[0]:,} of {counts[1]:,} rows have a cluster."] * (path is not None)
    return [*Missing(words=words).notes(model.schema, sparse=False), *wrote]


def _write(path: Path | None, source: Source, pieces: Iterable[Piece]) -> None:
    with single_threaded_blas():
        if path is None:
            write_pieces(sys.stdout.buffer, source, pieces, ".csv")
        else:
            write_file(path, source, pieces)
