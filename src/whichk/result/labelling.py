"""The columns that a labels file adds to the rows that were clustered."""

from collections.abc import Iterable, Iterator

from whichk.data import Source
from whichk.data.labelled import Piece, named_pieces, pieces_of
from whichk.data.streams.rows import StreamRows
from whichk.data.streams.stream import Stream
from whichk.engines.threads import Workers
from whichk.fitting.outliers import flagger
from whichk.result.distances import own_distance
from whichk.result.names import NAME_HEADER, names_of
from whichk.result.result import Result
from whichk.result.silhouettes import block_measure


def found_pieces(
    source: Source, found: Result, workers: Workers, *, marks_outliers: bool, distance: bool
) -> Iterable[Piece]:
    """With labels, silhouettes and any names that were given. A stream is measured as it is consumed."""
    fits, k = found.fits, found.k
    to_center = own_distance(fits.space, fits[k].centers)
    if isinstance(source, Stream) and not found.sample.is_whole:
        measures = {"cluster": fits.labeller(k), "silhouette": block_measure(fits, found.sample, k)}
        measures |= {"distance": to_center} if distance else {}
        measures |= {"outlier": flagger(fits.space, fits.fence)} if marks_outliers else {}
        workers.report("Writing the labels")
        measured = StreamRows(source, found.data.schema).beside_cells(list(measures.values()), workers)
        pieces = named_pieces(measures, measured)
    else:
        more = {
            "distance": fits.rows.per_row(to_center, workers) if distance else None,
            "outlier": found.outliers if marks_outliers else None,
        }
        pieces = pieces_of(source, found.labels, found.silhouettes, more)
    return with_names(pieces, found.names) if k in found.names_by_k else pieces


def with_names(pieces: Iterable[Piece], names: list[str]) -> Iterator[Piece]:
    for part, added in pieces:
        yield part, {"cluster": added["cluster"], NAME_HEADER: names_of(added["cluster"], names), **added}
