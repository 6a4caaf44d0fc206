"""One clustering of some rows, and the indices that follow from its centres."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from whichk.data.columns.space import unit_rows
from whichk.fitting.passes import group_means
from whichk.methods.distances import BLOCK_CELLS


@dataclass(frozen=True, eq=False)
class Partition:
    points: Any  # (n, d) float64, dense or CSR
    labels: np.ndarray  # from 0, with none unused
    weights: np.ndarray  # positive repeat counts
    cosine: bool  # if so, the points have unit length

    @classmethod
    def of(
        cls, points: Any, labels: np.ndarray, weights: np.ndarray | None = None, cosine: bool = False
    ) -> "Partition":
        labels = (np.cumsum(np.bincount(labels) > 0) - 1)[labels]
        return cls(points, labels, np.ones(len(labels)) if weights is None else weights, cosine)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.labels, self.weights)

    @cached_property
    def centres(self) -> np.ndarray:
        by_cluster = self.labels, len(self.sizes), self.weights
        centres = group_means(self.points, *by_cluster)
        if isinstance(self.points, np.ndarray):  # a second pass puts the centre of equal rows exactly on them
            centres += group_means(self.points - centres[self.labels], *by_cluster)
        return centres

    @cached_property
    def mean(self) -> np.ndarray:
        return np.average(self.centres, axis=0, weights=self.sizes)

    @cached_property
    def radii(self) -> np.ndarray:
        """Each row's distance to its own centre."""
        return np.hstack(
            [np.linalg.norm(rows - self.centres[labels], axis=1) for rows, labels in self.blocks()]
        )

    @cached_property
    def wcss(self) -> np.float64:
        return self.weights @ self.radii**2

    @cached_property
    def separations(self) -> np.ndarray:
        """(k, k) distances between centres, NaN on the diagonal."""
        separations = np.array([np.linalg.norm(self.centres - centre, axis=1) for centre in self.centres])
        np.fill_diagonal(separations, np.nan)
        return separations

    def blocks(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Dense rows and their labels, a few at a time."""
        step = max(1, BLOCK_CELLS // max(self.centres.shape))
        for start in range(0, len(self.labels), step):
            rows = self.points[start : start + step]
            yield rows if isinstance(rows, np.ndarray) else rows.toarray(), self.labels[start : start + step]


def calinski_harabasz(p: Partition) -> float:
    k, n = len(p.sizes), p.sizes.sum()
    between = p.sizes @ ((p.centres - p.mean) ** 2).sum(axis=1)
    return between / (k - 1) / (p.wcss / (n - k)) if n > k else np.nan


def davies_bouldin(p: Partition) -> float:
    spreads = np.bincount(p.labels, p.weights * p.radii) / p.sizes
    ratios = np.where(p.separations == 0, np.inf, (spreads + spreads[:, None]) / p.separations)
    return np.nanmax(ratios, axis=1).mean()


def pbm(p: Partition) -> float:
    from_mean = np.hstack([np.linalg.norm(rows - p.mean, axis=1) for rows, _ in p.blocks()])
    return (p.weights @ from_mean / (p.weights @ p.radii) * np.nanmax(p.separations) / len(p.sizes)) ** 2


def ray_turi(p: Partition) -> float:
    return p.wcss / (p.sizes.sum() * np.nanmin(p.separations) ** 2)


def simplified_silhouette(p: Partition) -> float:
    from scipy.spatial.distance import cdist

    parts = []
    for rows, labels in p.blocks():
        distances = np.maximum(1 - rows @ unit_rows(p.centres).T, 0) if p.cosine else cdist(rows, p.centres)
        home = np.arange(len(labels)), labels
        own, distances[home] = distances[home], np.inf
        nearest = distances.min(axis=1)
        parts.append(np.nan_to_num((nearest - own) / np.maximum(own, nearest)))
    alone = (np.bincount(p.labels) == 1) & (p.sizes <= 1)  # at its own centre, it would score a perfect 1
    return float(np.average(np.where(alone[p.labels], 0, np.hstack(parts)), weights=p.weights))
