"""The checks on `sample_weight`."""

from typing import Any, NoReturn

import numpy as np

from whichk.wording import counted


def checked_weights(given: Any, n_rows: int, empty: np.ndarray | bool = False) -> np.ndarray:
    """A weight for each row. An `empty` row needs none."""
    try:
        weights = np.array(given, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise TypeError("sample_weight must be one number for each row, or the name of a column.") from error
    weights = np.full(n_rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {counted(n_rows, 'row')}.")
    weights[empty & np.isnan(weights)] = 0
    if len(bad := unusable(weights)):
        refuse_weight(bad[0], weights[bad[0]])
    if not weights.any(where=np.logical_not(empty)):
        refuse_weightless()
    return weights


def unusable(weights: np.ndarray) -> np.ndarray:
    return np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))


def refuse_weight(row: int, weight: float) -> NoReturn:
    value = "missing" if np.isnan(weight) else f"{weight:g}"
    raise ValueError(f"The weight of data row {row + 1:,} is {value}. A sample_weight must be at least 0.")


def refuse_weightless() -> NoReturn:
    raise ValueError("Every sample_weight is zero. Give at least one row a weight above zero.")
