"""What a glance at a stream cannot tell: whether a column is constant, and all of a column's categories.

Columns of numbers keep clear of Polars' threads, which a forked process lacks.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np
import polars as pl

from whichk.data.columns.frames import categories, pick
from whichk.data.limits import MAX_CATEGORIES, check_memory
from whichk.data.source import Source, is_sparse, nameless
from whichk.data.streams.stream import Stream, stacked
from whichk.engines.threads import Workers

CELL_MEMORY = 48  # bytes, with the copies that reading a column makes
NUMPY_TYPES = [pl.Boolean, pl.Float16, pl.Float32, pl.Float64, pl.Int8, pl.Int16, pl.Int32, pl.Int64]
NUMPY_TYPES += [pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64]


def with_rare_values(stream: Stream, names: Sequence[str], workers: Workers) -> Source:
    """The glance, plus the values that it missed in any of these columns that looks constant or empty."""
    glance = Source(stream.cells, dialect=stream.dialect)
    if is_sparse(stream.cells):
        return glance
    flat = [column.name for column in _distinct(glance, names, 2) if len(column) < 2]
    if not flat or not (rare := [column for column in distinct(stream, flat, 8, workers) if len(column)]):
        return glance
    more, height = {column.name: nameless(column) for column in rare}, max(map(len, rare))
    columns = {}
    for column in pick(glance, range(len(glance.names)), glance.names).get_columns():
        own = more.get(column.name, pl.Series([], dtype=column.dtype))
        columns[column.name] = _below(
            nameless(column), own, pl.Series([None] * (height - len(own)), dtype=own.dtype)
        )
    return replace(glance, cells=pl.DataFrame(columns))


def categories_of(stream: Stream, names: Sequence[str], workers: Workers) -> list[pl.Series]:
    """Every value of these columns, or enough of them to show that there are too many."""
    return distinct(stream, names, MAX_CATEGORIES + 1, workers)


def distinct(stream: Stream, names: Sequence[str], most: int, workers: Workers) -> list[pl.Series]:
    """Up to `most` different values of each of these columns, in one pass."""
    workers.report("Checking the columns")
    found: list[pl.Series] = []
    for columns in stream.map(partial(_distinct, names=names, most=most), workers, names):
        both = zip(found or columns, columns, strict=True)
        found = [_first(_below(old, new), most) for old, new in both]
    return found


def whole_column(stream: Stream, name: str) -> pl.DataFrame:
    check_memory(
        CELL_MEMORY * stream.n_rows, f"Describing {stream.n_rows:,} rows", "Write the labels instead."
    )
    return stacked(list(stream.map(partial(_named, names=[name]), Workers(), [name])))


def _below(first: pl.Series, *others: pl.Series) -> pl.Series:
    if any(other.dtype != first.dtype for other in others):
        return stacked([column.alias(first.name).to_frame() for column in (first, *others)]).to_series()
    return reduce(pl.Series.append, others, first.clone())


def _named(part: Source, names: Sequence[str]) -> pl.DataFrame:
    place = {name: j for j, name in enumerate(part.names)}
    return pick(part, [place[name] for name in names], names)


def _distinct(part: Source, names: Sequence[str], most: int) -> list[pl.Series]:
    return [_first(_present(column.alias("cell")), most).alias(column.name) for column in _named(part, names)]


def _present(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return pl.Series((values := column.to_numpy())[np.isfinite(values)])
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Duration):
        return column.drop_nulls() if column.null_count() else column
    return (
        categories(column if column.dtype == pl.Object else column.unique()).drop_nulls().alias(column.name)
    )


def _first(column: pl.Series, most: int) -> pl.Series:
    if column.dtype in NUMPY_TYPES:
        return pl.Series(column.name, np.unique(column.to_numpy())[:most])
    return nameless(column).unique().sort().head(most).alias(column.name)
