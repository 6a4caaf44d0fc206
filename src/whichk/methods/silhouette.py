"""The silhouette (Rousseeuw 1987) and its macro-averaged and simplified forms."""

from typing import Any

import numpy as np

from whichk.engines.threads import Workers
from whichk.methods import distances


def silhouettes(
    points: Any, labelings: Any, weights: np.ndarray | None = None, *, cosine: bool = False, workers: Workers
) -> np.ndarray:
    """Every row's exact silhouette under each labeling, from one pass over the distances.

    Parameters
    ----------
    points : (n, d) array
        Finite. Euclidean distances are taken in float32 if the points are, else in float64.
    labelings : (m, n) integers from 0
    weights : (n,) array, optional
        Repeat counts. A row leaves itself, `min(weight, 1)`, out of its own cluster; so divide the
        weights of a sample by their largest, since a sampled row has no copies at distance 0.

    Returns
    -------
    (m, n) float64 array; 0 for a row that is alone in its cluster, or has no other cluster.
    """
    labelings = np.asarray(labelings, np.int32)
    weights = np.ones(labelings.shape[1]) if weights is None else np.asarray(weights, np.float64)
    sizes = cluster_sums(labelings, weights)
    measure = distances.cosine if cosine else distances.euclidean
    return compare(*measure(points, labelings, weights, sizes, workers), labelings, weights, sizes)


def cluster_sums(labelings: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(labelings, clusters) sums of one value for each row, or for each labeling and row."""
    m, k = len(labelings), labelings.max() + 1
    slots = labelings + k * np.arange(m)[:, None]
    return np.bincount(slots.ravel(), np.broadcast_to(values, slots.shape).ravel(), m * k).reshape(m, k)


def compare(
    own: np.ndarray, nearest: np.ndarray, labelings: np.ndarray, weights: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Silhouettes from the summed distance to the own cluster and the mean distance to the nearest."""
    others = sizes[np.arange(len(sizes))[:, None], labelings] - np.minimum(weights, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        within = own / others
        values = (nearest - within) / np.maximum(within, nearest)
    values[np.isnan(values) | (others <= 0)] = 0
    return values
