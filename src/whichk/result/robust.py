"""Weighted statistics by cluster that skip missing values, and that a few extreme values cannot sway."""

from typing import Any

import numpy as np

from whichk.data.columns.space import moments
from whichk.result.members import dense_columns

EXTREME = 0.01  # the share of a cluster's values at either end that is drawn in
FEWEST_TO_TRIM = 4


def groups(labels: np.ndarray, k: int) -> list[np.ndarray]:
    """The rows of each label."""
    return np.split(np.argsort(labels, kind="stable"), np.bincount(labels, minlength=k).cumsum()[:-1])


def medians(values: Any, weights: np.ndarray, labels: np.ndarray, k: int) -> np.ndarray:
    """(k, features), of dense or sparse rows. NaN where a cluster has no value."""
    found = np.full((k, values.shape[1]), np.nan)
    for label, rows in enumerate(groups(labels, k)):
        own, own_weights = values[rows], weights[rows]
        if len(rows) and isinstance(own, np.ndarray):
            found[label] = _medians(own, own_weights)
        elif len(rows):
            mostly_filled = np.flatnonzero(own_weights @ (own != 0) >= 0.499 * own_weights.sum())
            found[label] = 0
            found[label, mostly_filled] = _medians(dense_columns(own, mostly_filled), own_weights)
    return found


def _medians(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Halfway between the two middle values, if half of the weight lies on either side."""
    columns = np.ascontiguousarray(values.T)
    order = columns.argsort()
    columns = np.take_along_axis(columns, order, 1)
    below = (weights[order] * ~np.isnan(columns)).cumsum(axis=1)
    middles = [(below < share * below[:, -1:]).sum(axis=1) for share in (0.5 - 1e-12, 0.5 + 1e-12)]
    return np.take_along_axis(columns, np.transpose(middles), 1).mean(axis=1, dtype=np.float64)


def drawn_in(values: np.ndarray, labels: np.ndarray, counts: np.ndarray, k: int) -> np.ndarray:
    """`values`, winsorised within each cluster. Only the rows that `counts` marks set the limits."""
    calm = values.copy()
    for rows in groups(labels, k):
        if counts[rows].sum() < FEWEST_TO_TRIM:
            continue
        columns = np.ascontiguousarray(values[rows[counts[rows]]].T)
        columns.sort()
        n_values = (~np.isnan(columns)).sum(axis=1)
        cut = np.ceil(EXTREME * n_values).astype(np.intp) * (n_values >= FEWEST_TO_TRIM)
        low, high = np.take_along_axis(columns, np.c_[cut, n_values - 1 - cut], 1).T
        calm[rows] = np.clip(values[rows], low, high)
    return calm


def spreads(values: Any, weights: np.ndarray) -> np.ndarray:
    """Each column's standard deviation, over the values that it has."""
    if not isinstance(values, np.ndarray):
        return moments(values, weights)[1]
    values, weights = values[weights > 0], weights[weights > 0]
    if not len(values):
        return np.zeros(values.shape[1])
    low, high = np.fmin.reduce(values).astype(np.float64), np.fmax.reduce(values)
    span = np.where(high - low > 1e-12 * np.abs(low), high - low, np.inf)  # less is only rounding
    scaled, counts = (values - low) / span, weights.sum()  # from 0 to 1, which keeps squares in range
    if (missing := np.isnan(scaled)).any():
        scaled[missing], counts = 0, np.maximum(weights @ ~missing, 1e-300)
    variance = weights @ np.square(scaled) / counts - np.square(weights @ scaled / counts)
    return np.sqrt(np.maximum(variance, 0)) * np.where(np.isfinite(span), span, 0)
