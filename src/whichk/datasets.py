"""Tables to try things on: generated points whose true clusters are known, and one real table.

Every generator takes the same arguments, and gives the same points for the same arguments.

Parameters
----------
n_clusters : int, from 1 to 10
n_rows : int, at least `n_clusters`
spread : float, default 1
    Multiplies the width of every cluster. Their places stay as they are.
random_state : int, default 0

Examples
--------
>>> points, labels = blobs(3, n_rows=90)
>>> points.shape, np.bincount(labels).tolist()
((90, 2), [30, 30, 30])
"""

from collections.abc import Callable
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from whichk.engines.forks import check_polars
from whichk.fitting.kmeans import checked_seed
from whichk.methods.rules import check_count

MAX_CLUSTERS = 10
# The first two lie 7 apart, and any other two at least 14.
CLOSE_PAIR = ((17, 0), (24, 0), (0, 0), (0, 14), (14, 15), (30, 16), (6, 29), (23, 30), (40, 2), (41, 28))


class Dataset(NamedTuple):
    """Points in the plane, shape (rows, 2), and the cluster that each was drawn from."""

    X: np.ndarray
    labels: np.ndarray

    @property
    def k(self) -> int:
        """The true number of clusters."""
        return int(self.labels.max()) + 1


def blobs(n_clusters: int = 4, n_rows: int = 600, *, spread: float = 1, random_state: Any = 0) -> Dataset:
    """Round clusters of one size, well apart: the case that k-means is made for."""
    rng, labels = _start(n_clusters, n_rows, spread, random_state)
    return _around(_places(n_clusters, 9, rng), labels, spread, rng)


def close_pair(
    n_clusters: int = 5, n_rows: int = 2000, *, spread: float = 1, random_state: Any = 0
) -> Dataset:
    """Round clusters of which two lie close together. The elbow tends to count the pair as one."""
    rng, labels = _start(n_clusters, n_rows, spread, random_state)
    return _around(np.array(CLOSE_PAIR), labels, spread, rng)


def unequal_sizes(
    n_clusters: int = 4, n_rows: int = 1000, *, spread: float = 1, random_state: Any = 0
) -> Dataset:
    """Clusters from large and wide to small and tight. The small ones are easily missed."""
    rng, labels = _start(n_clusters, n_rows, spread, random_state, smallest=1 / 15)
    widths = spread * np.geomspace(1.7, 0.6, n_clusters)
    return _around(_places(n_clusters, 9, rng), labels, widths[labels, None], rng)


def stretched(n_clusters: int = 3, n_rows: int = 600, *, spread: float = 1, random_state: Any = 0) -> Dataset:
    """Long, tilted clusters. Methods that expect round ones tend to cut them into pieces."""
    rng, labels = _start(n_clusters, n_rows, spread, random_state)
    points = _around(_places(n_clusters, 8, rng) * (0.6, 1), labels, spread * np.array([0.7, 1]), rng).X
    return Dataset(points @ np.array([[0.7, -0.7], [1.7, 1.7]]), labels)


def overlapping(
    n_clusters: int = 3, n_rows: int = 900, *, spread: float = 1, random_state: Any = 0
) -> Dataset:
    """Round clusters whose edges run into each other, so that many rows could belong to either."""
    rng, labels = _start(n_clusters, n_rows, spread, random_state)
    return _around(_places(n_clusters, 3.6, rng), labels, spread, rng)


def nested(n_clusters: int = 6, n_rows: int = 900, *, spread: float = 1, random_state: Any = 0) -> Dataset:
    """Groups of two or three clusters. Counting the groups is as right as counting the clusters."""
    rng, labels = _start(n_clusters, n_rows, spread, random_state)
    n_groups = count_groups(n_clusters)
    groups, ranks = np.arange(n_clusters) % n_groups, np.arange(n_clusters) // n_groups
    angles = rng.uniform(0, 2 * np.pi, n_groups)[groups] + 2 * np.pi * ranks / np.bincount(groups)[groups]
    return _around(_places(n_groups, 30, rng)[groups] + 4.2 * _directions(angles), labels, spread, rng)


def count_groups(n_clusters: int) -> int:
    """How many groups `nested` makes of its clusters."""
    return -(-n_clusters // 3)


def rings(n_clusters: int = 2, n_rows: int = 800, *, spread: float = 1, random_state: Any = 0) -> Dataset:
    """Rings round one centre. They are plain to the eye, and k-means cannot follow them at any k."""
    rng, labels = _start(n_clusters, n_rows, spread, random_state)
    radii = 3 + 5 * labels + 0.35 * spread * rng.normal(size=n_rows)
    return Dataset(radii[:, None] * _directions(rng.uniform(0, 2 * np.pi, n_rows)), labels)


def no_clusters(
    n_clusters: int = 1, n_rows: int = 600, *, spread: float = 1, random_state: Any = 0
) -> Dataset:
    """Points scattered evenly over a square. The true k is 1, however many clusters are asked for."""
    rng, labels = _start(n_clusters, n_rows, spread, random_state)
    return Dataset(10 * spread * rng.uniform(-1, 1, (n_rows, 2)), np.zeros_like(labels))


GENERATORS: dict[str, Callable[..., Dataset]] = {
    make.__name__: make
    for make in (blobs, close_pair, unequal_sizes, stretched, overlapping, nested, rings, no_clusters)
}


def penguins() -> Any:
    """344 penguins of three species: four body measurements, with species, island, sex and year.

    A Polars data frame. The data are Kristen Gorman's and Palmer Station LTER's, as published under CC0 by
    Horst, Hill and Gorman (2020).
    """
    check_polars("Reading the penguins")
    import polars as pl

    return pl.read_csv((Path(__file__).parent / "examples" / "penguins.csv").read_bytes(), null_values="NA")


def _start(
    n_clusters: int, n_rows: int, spread: float, random_state: Any, smallest: float = 1
) -> tuple[np.random.Generator, np.ndarray]:
    """A random stream, and shuffled labels whose last count is `smallest` times the first."""
    check_count("n_clusters", n_clusters, 1)
    if n_clusters > MAX_CLUSTERS:
        raise ValueError(f"n_clusters={n_clusters} is too many. The generators make up to {MAX_CLUSTERS}.")
    check_count("n_rows", n_rows, n_clusters)
    if not isinstance(spread, Real) or not 0 < float(spread) < np.inf:
        raise ValueError(f"spread={spread!r} must be a number above 0, such as 1.")
    rng = np.random.default_rng(checked_seed(random_state))
    shares = np.geomspace(1, smallest, n_clusters).cumsum()
    sizes = 1 + np.diff(np.rint(shares / shares[-1] * (n_rows - n_clusters)).astype(int), prepend=0)
    # A stream of its own, so that the number of rows does not move the clusters.
    return rng, rng.spawn(1)[0].permutation(np.repeat(np.arange(n_clusters), sizes))


def _places(n_places: int, gap: float, rng: np.random.Generator) -> np.ndarray:
    """Random places in a compact patch, each at least `gap` from all the others and near to one of them."""
    places = np.zeros((1, 2))
    while len(places) < n_places:
        steps = rng.uniform(gap, 1.2 * gap, (5, 1)) * _directions(rng.uniform(0, 2 * np.pi, 5))
        offers = places[rng.integers(len(places), size=5)] + steps
        distances = np.linalg.norm(offers[:, None] - places, axis=2)
        if (free := distances.min(axis=1) >= gap).any():
            places = np.vstack([places, offers[free][distances[free].sum(axis=1).argmin()]])
    return places - places.mean(axis=0)


def _directions(angles: np.ndarray) -> np.ndarray:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _around(places: np.ndarray, labels: np.ndarray, widths: Any, rng: np.random.Generator) -> Dataset:
    return Dataset(places[labels] + widths * rng.normal(size=(len(labels), 2)), labels)
