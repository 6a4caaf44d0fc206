"""Several partitions of the same rows, with their clusters numbered end to end.

One call then measures them all, so that threads spend their time in kernels and not in Python.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from whichk.kernels.partitions import match_clusters
from whichk.kernels.sums import add_rows


class Stack:
    """`labelings` is (partitions, rows). The reductions turn a value for each cluster into one for each k."""

    def __init__(self, labelings: Any, ks: Any) -> None:
        self.labelings, self.ks = np.require(labelings, np.int32, ["C", "W"]), np.array(ks, np.int64)
        self.edges = np.concatenate([[0], self.ks.cumsum()])
        self.starts, self.n_clusters, self.n_rows = self.edges[:-1], self.edges[-1], self.labelings.shape[1]

    @cached_property
    def owners(self) -> np.ndarray:
        """The partition of each cluster."""
        return np.arange(len(self.ks)).repeat(self.ks)

    @cached_property
    def counts(self) -> np.ndarray:
        return self.totals(None)

    @cached_property
    def sizes(self) -> np.ndarray:
        """`counts`, but 1 for an empty cluster, so that they can be divided by."""
        return np.maximum(self.counts, 1)

    def totals(self, values: np.ndarray | None) -> np.ndarray:
        """Each cluster's sum of a value for each partition and row; without values, its rows."""
        clusters = (self.labelings + self.starts[:, None]).ravel()
        return np.bincount(clusters, None if values is None else values.ravel(), self.n_clusters)

    def means(self, rows: np.ndarray) -> np.ndarray:
        """(clusters, columns)"""
        sums = np.zeros((self.n_clusters, rows.shape[1]))
        add_rows(np.require(rows, None, ["C", "W"]), self.labelings, self.starts, np.ones(len(rows)), sums)
        return sums / self.sizes[:, None]

    def matches(self, others: Any) -> np.ndarray:
        """(2, clusters): the highest Jaccard index with a cluster of `others`, and the most rows shared.

        `others` has a labeling for each partition, or one for all. One of -1 throughout gives NaN.
        """
        others = np.require(np.atleast_2d(others), np.int32, ["C", "W"])
        found, table = (
            np.zeros((2, self.n_clusters)),
            np.zeros((self.ks.max() + 1, others.max() + 2), np.int32),
        )
        match_clusters(self.labelings, self.edges, others, table, found)
        return found

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        return [values[start : start + k] for start, k in zip(self.starts, self.ks, strict=True)]

    def parts(self, n_clusters: int) -> Iterator["Stack"]:
        """Runs of partitions with about so many clusters in all."""
        for own in np.split(
            np.arange(len(self.ks)), np.flatnonzero(np.diff(self.edges[1:] // n_clusters)) + 1
        ):
            yield Stack(self.labelings[own[0] : own[-1] + 1], self.ks[own])

    def sum(self, values: np.ndarray, axis: int = -1) -> np.ndarray:
        return np.add.reduceat(values, self.starts, axis)

    def mean(self, values: np.ndarray) -> np.ndarray:
        return self.sum(values) / self.ks

    def by_rows(self, values: np.ndarray) -> np.ndarray:
        """The mean, with each cluster counting by its size."""
        return self.sum(values * self.sizes) / self.n_rows

    def least(self, values: np.ndarray, axis: int = -1) -> np.ndarray:
        return np.minimum.reduceat(values, self.starts, axis)

    def most(self, values: np.ndarray, axis: int = -1) -> np.ndarray:
        return np.maximum.reduceat(values, self.starts, axis)
