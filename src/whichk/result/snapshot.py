"""A result labels rows on demand, so it must not be misled if the caller alters X in the meantime."""

import zlib
from dataclasses import replace
from typing import Any

import numpy as np

from whichk.data import Table
from whichk.engines.rows import MIN_BLOCK_ROWS, ArrayRows, Rows

COPIED_CELLS = 2**23
CHECKED_ROWS = 4096


def detached(table: Table) -> Table:
    """`table` with rows of its own, unless they are so many that a copy would be felt."""
    if not isinstance(rows := table.rows, ArrayRows) or _is_large(rows):
        return table
    values = np.array(rows.values, order="C") if isinstance(rows.values, np.ndarray) else rows.values.copy()
    return replace(table, rows=replace(rows, values=values))


def fingerprint(rows: Rows) -> int | None:
    """A checksum of evenly spread rows, for those in memory that `detached` does not copy."""
    if not isinstance(rows, ArrayRows) or not _is_large(rows):
        return None
    cells: Any = rows.values if isinstance(rows.values, np.ndarray) else rows.values.data
    rows_apart = max(len(cells) // CHECKED_ROWS, cells.size // COPIED_CELLS) + 1
    return zlib.crc32(cells[::rows_apart].tobytes())


def _is_large(rows: ArrayRows) -> bool:
    """A few very wide rows are not: they are one block, of which the sample would be a view."""
    return rows.values.size > COPIED_CELLS and rows.n_rows > MIN_BLOCK_ROWS
