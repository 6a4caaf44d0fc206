"""Large Parquet and Arrow files in parts, of which only the columns in use are read."""

from collections.abc import Collection
from functools import partial

import polars as pl

from whichk.data.formats.columnar import Columnar, File
from whichk.data.streams.stream import Stream, holders, open_stream, part_spans
from whichk.engines.parts import Parts


def stream_columnar(table: Columnar, engine: type[Parts]) -> Stream:
    cells_per_row = table.n_bytes / 8 / max(sum(table.lengths), 1)
    spans = [
        (file, *span)
        for file, length in zip(table.files, table.lengths, strict=True)
        for span in part_spans(length, cells_per_row)
    ]
    cutter = partial(_parts, spans, table.types, engine)
    return open_stream(cutter, [length for _, _, length in spans], table.paths, notes=table.notes)


def _parts(
    spans: list[tuple[File, int, int]],
    types: dict[str, pl.DataType],
    engine: type[Parts],
    names: Collection[str] | None,
) -> Parts:
    if names is not None:
        types = {column: types[column] for column in holders(list(types), names)}
    return engine([partial(file.load, start, length, types) for file, start, length in spans])
