"""How far rows lie from centres: km along the ground for places, else in the space that was clustered."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from whichk.data.columns.space import Space
from whichk.data.columns.sphere import along_surface
from whichk.engines.rows import Block
from whichk.fitting.passes import nearest_centers, squares_to


def to_every_center(block: Block, space: Space, centers: np.ndarray) -> np.ndarray:
    """(rows, centres) straight lines in `space`, over the cells that a row has. NaN for a row without any."""
    values = space.apply(block.values)
    labelings = (np.full(values.shape[0], label) for label in range(len(centers)))
    return np.column_stack([_between(values, space, centers, labels) for labels in labelings])


def own_distance(space: Space, centers: np.ndarray) -> Callable[[Block], np.ndarray]:
    """A function, which pickles, for the distance from each of a block's rows to its centre."""
    return partial(_to_own_center, space=space, centers=centers)


def to_nearest(values: Any, space: Space, centers: np.ndarray) -> np.ndarray:
    """For `values` that are already in `space`."""
    distances = _between(values, space, centers, nearest_centers(values, [centers])[0])
    return along_surface(distances) if space.in_km else distances


def _to_own_center(block: Block, space: Space, centers: np.ndarray) -> np.ndarray:
    return to_nearest(space.apply(block.values), space, centers)


def _between(values: Any, space: Space, centers: np.ndarray, labels: np.ndarray) -> np.ndarray:
    distances = np.sqrt(squares_to(values, centers, labels))
    if isinstance(values, np.ndarray):
        distances[np.delete(np.isnan(values), space.muted, axis=1).all(axis=1)] = np.nan
    return distances
