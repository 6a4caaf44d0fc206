"""How far two clusterings of the same rows agree, for every k at once."""

import numpy as np

from whichk.fitting.stack import Stack


class Overlaps:
    """The non-empty cells of the contingency table at each k, from two (K, rows) arrays of labels."""

    def __init__(self, ours: np.ndarray, theirs: np.ndarray) -> None:
        self._k_max, self._n_rows = ours.shape
        self._width = width = max(self._k_max, int(ours.max()) + 1, int(theirs.max()) + 1)
        first_cluster = width * np.arange(self._k_max)[:, None]
        cells, self._counts = np.unique((first_cluster + ours) * width + theirs, return_counts=True)
        self._ours = cells // width
        self._theirs = self._ours // width * width + cells % width
        self._our_sizes = self._by_cluster(self._ours, self._counts)
        self._their_sizes = self._by_cluster(self._theirs, self._counts)
        self._kept_pairs = self._by_cluster(self._ours, _pairs(self._counts))

    def strength(self) -> np.ndarray:
        """The least share, over our clusters, of pairs that stay together in theirs. Singletons score 1."""
        pairs = _pairs(self._our_sizes)
        return np.divide(self._kept_pairs, pairs, out=np.ones(pairs.shape), where=pairs > 0).min(axis=1)

    def fowlkes_mallows(self) -> np.ndarray:
        both, ours, theirs = self._pair_counts()
        return both / np.sqrt(np.maximum(ours * theirs, 1))

    def pair_jaccard(self) -> np.ndarray:
        both, ours, theirs = self._pair_counts()
        return both / np.maximum(ours + theirs - both, 1)

    def disagreement(self) -> np.ndarray:
        """The share of ordered pairs that one clustering joins and the other parts."""
        both, ours, theirs = self._pair_counts()
        return 2 * (ours + theirs - 2 * both) / self._n_rows**2

    def _by_cluster(self, clusters: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.bincount(clusters, values, self._k_max * self._width).reshape(self._k_max, self._width)

    def _pair_counts(self) -> list[np.ndarray]:
        """Pairs that are together in both clusterings, in ours, and in theirs."""
        return [
            pairs.sum(axis=1)
            for pairs in (self._kept_pairs, _pairs(self._our_sizes), _pairs(self._their_sizes))
        ]


def best_matches(labels: np.ndarray, others: np.ndarray, k: int) -> np.ndarray:
    """(2, k): each cluster's highest Jaccard index with a cluster of `others`, and the most rows shared."""
    return Stack([labels], [k]).matches(others)


def _pairs(counts: np.ndarray) -> np.ndarray:
    return counts * (counts - 1) / 2
