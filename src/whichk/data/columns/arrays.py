"""Numeric arrays as floats with NaN for what is missing, copied only where they have to be."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from whichk.data.limits import check_memory
from whichk.data.source import is_sparse

SCAN_CELLS = 2**18


def as_floats(cells: Any) -> tuple[Any, np.ndarray]:
    """float32 or float64 values, and how many cells of each column are missing or infinite.

    Those are NaN in an array. In a sparse array, where an absent cell is 0, they are 0.
    """
    dtype = np.float32 if cells.dtype.kind == "f" and cells.dtype.itemsize <= 4 else np.float64
    if cells.dtype != dtype:
        check_memory(cells.size * np.dtype(dtype).itemsize, f"Turning X from {cells.dtype} into floats")
    with np.errstate(over="ignore"):  # a long double beyond float64 is infinite
        values = cells.astype(dtype, copy=False)
    if is_sparse(values):
        return _finite_sparse(values)
    missing, infinite = np.zeros(values.shape[1], dtype=np.int64), False
    step = max(1, SCAN_CELLS // max(1, values.shape[1]))
    for start in range(0, len(values), step):
        block = values[start : start + step]
        if not (finite := np.isfinite(block)).all():
            missing += np.bincount(np.flatnonzero(~finite) % len(missing), minlength=len(missing))
            infinite = infinite or bool(np.isinf(block).any())
    if infinite:
        check_memory(values.nbytes, "A copy of X without its infinite cells", "Replace them with NaN.")
        values = np.where(np.isinf(values), np.nan, values)
    return values, missing


def _finite_sparse(values: Any) -> tuple[Any, np.ndarray]:
    if not values.has_canonical_format or not np.isfinite(values.data).all():
        values = values.copy()  # SciPy would otherwise sort the caller's indices in place
        values.sum_duplicates()
    bad = ~np.isfinite(values.data)
    if bad.any():
        values.data[bad] = 0
    return values, np.bincount(values.indices[bad], minlength=values.shape[1])


def take_columns(cells: Any, places: Sequence[int]) -> Any:
    """`cells[:, places]`, as a view where the columns are neighbours."""
    if list(places) == list(range(places[0], places[0] + len(places))):
        return cells if len(places) == cells.shape[1] else cells[:, places[0] : places[-1] + 1]
    if is_sparse(cells):
        return cells[:, places]
    check_memory(len(cells) * len(places) * cells.itemsize, "A copy of the columns in use")
    return cells.take(places, axis=1)
