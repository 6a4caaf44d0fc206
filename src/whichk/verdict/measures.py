"""What can be measured about a core, and about its partitions into k clusters."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from whichk.engines.threads import Workers
from whichk.fitting.neighbours import components
from whichk.fitting.passes import group_means, nearest_centers
from whichk.fitting.valleys import Valleys, squares_between, valleys_between
from whichk.kernels.partitions import add_moments, count_links, follow_neighbours
from whichk.methods.agreement import best_matches
from whichk.methods.silhouette import silhouettes
from whichk.verdict.core import Core
from whichk.verdict.graph import spanned_share

Curves = dict[str, np.ndarray]
SHAPE_AXES = 5  # the leading axes on which a cluster's covariance is taken
SCALES = ("near", "usual", "far", "tidied")  # of the graph; the last after rows have joined their neighbours
NO_LINK, NO_IMBALANCE = 0.002, 0.05  # smaller ones are all alike
REFERENCE_ROWS, REFERENCE_PER_CLUSTER = 800, 12  # that silhouettes are measured against
TASK_CELLS = 2**22


class Partition(NamedTuple):
    labels: np.ndarray  # int32
    k: int
    others: Mapping[str, np.ndarray]  # labels to compare with, by name


class Gauge:
    """Measures partitions of one core. `sharp` are its sharpened points."""

    def __init__(self, core: Core, sharp: np.ndarray, workers: Workers) -> None:
        self._core, self._sharp, self._workers = core, sharp, workers
        self._columns = np.ascontiguousarray(core.points.T)
        self._axes = min(SHAPE_AXES, len(self._columns))
        self.variances = np.maximum(self._columns.var(axis=1, dtype=np.float64), 1e-30)

    def overall(self) -> dict[str, float]:
        core, shares = self._core, self.variances / self.variances.sum()
        n, lead = len(core.points), self._columns[: self._axes].astype(np.float64)
        lead = (lead - lead.mean(axis=1, keepdims=True)) / np.sqrt(self.variances[: self._axes, None])
        squares, reach = lead * lead, np.log(core.graph.distances[:, -1])
        figures = {
            "rows": n,
            "columns": len(shares),
            "dimension": core.graph.dimension,
            "spanned": 1 / (shares @ shares),
            "first_axis": shares[0],
            "set_aside": len(core.aside) / (n + len(core.aside)),
            "boost": core.weights.max(),
            "skew": abs(squares[0] @ lead[0]) / n,
            "kurtosis": squares[0] @ squares[0] / n,
            "mean_kurtosis": np.mean(squares * squares),
            "density_spread": reach.std(),
            "hubs": np.bincount(core.graph.index.ravel(), minlength=n).std() / core.graph.index.shape[1],
            "sharpened": self._sharp.var(axis=0, dtype=np.float64).sum() / self.variances.sum(),
        }
        for level, hills in enumerate(core.graph.hills):
            sizes = np.bincount(hills)
            real = np.flatnonzero(sizes >= min(10, n // 8, sizes.max()))
            # A ring or a chain has many rows that lie nearer to another hill's centre than to their own.
            centers = group_means(core.points, hills, len(sizes))[real]
            figures |= {
                f"hills_{level}": len(real),
                f"largest_hill_{level}": sizes.max() / n,
                f"misplaced_{level}": np.mean(real[nearest_centers(core.points, [centers])[0]] != hills),
            }
        return {name: float(value) for name, value in figures.items()}

    def measure(self, partitions: Sequence[Partition], vectors: np.ndarray) -> tuple[Curves, list[Valleys]]:
        """A value of each figure for each partition into two or more, and its valleys."""
        ks = np.array([partition.k for partition in partitions])
        batches = np.flatnonzero(np.diff(ks.cumsum() * self._core.points.size // TASK_CELLS)) + 1
        tasks = [[partitions[i] for i in batch] for batch in np.split(np.arange(len(ks)), batches)]
        found = self._workers.map(lambda task: [self._by_cluster(each, vectors) for each in task], tasks)
        parts, valleys = zip(*(pair for batch in found for pair in batch), strict=True)
        flat = {name: np.concatenate([part[name] for part in parts], axis=-1) for name in parts[0]}
        clusters = _Clusters(ks, np.maximum(flat["sizes"], 1), len(self._core.points))
        curves = self._shapes(clusters, flat) | _links(clusters, flat) | _valleys(clusters, valleys)
        curves |= _balance(clusters, flat["size_logs"])
        curves |= _matches(clusters, flat) | self._silhouettes(clusters, partitions)
        return curves | {name: flat[name] for name in _WHOLE}, list(valleys)

    def measure_one(self) -> Curves:
        """The figures of the whole core as one cluster."""
        n = len(self._core.points)
        moments = self._moments(np.zeros(n, np.int32), 1)[1]
        return self._shapes(_Clusters(np.ones(1, int), np.array([n]), n), moments)

    def _moments(self, labels: np.ndarray, k: int) -> tuple[np.ndarray, Curves]:
        (sums, sharp), scatter = np.zeros((2, k, 2)), np.zeros((k, self._axes, self._axes))
        centers = group_means(self._core.points, labels, k)
        add_moments(self._core.points, labels, centers, sums, scatter)
        add_moments(self._sharp, labels, group_means(self._sharp, labels, k), sharp, np.zeros((k, 0, 0)))
        return centers, {"sums": sums.T, "scatter": scatter.T, "sharp": sharp[:, 0]}

    def _by_cluster(self, partition: Partition, vectors: np.ndarray) -> tuple[Curves, Valleys]:
        """Arrays whose last axis runs over the clusters or, for those in `_WHOLE`, has one entry."""
        (labels, k, others), graph = partition, self._core.graph
        (centers, found), sizes = self._moments(labels, k), np.bincount(labels, minlength=k)
        tidied, table, links = labels.copy(), np.zeros((k, k), np.int32), np.zeros((len(SCALES), 4, k))
        follow_neighbours(graph.index, graph.counts[1], tidied, np.zeros(k, np.int32))
        for count, own, out in zip(
            (*graph.counts, graph.counts[1]), (*[labels] * 3, tidied), links, strict=True
        ):
            count_links(graph.index, count, own, table, out)
        for name, other in {**others, "tidied": tidied}.items():
            found[f"match_{name}"] = best_matches(labels, other, k) if len(other) else np.full((2, k), np.nan)
        found |= {
            "sizes": sizes,
            "links": links,
            "spectral_match": np.array([spanned_share(vectors, labels, k)]),
        }
        every_row = (
            sizes + np.bincount(nearest_centers(aside, [centers])[0], minlength=k)
            if len(aside := self._core.aside)
            else sizes
        )
        found["size_logs"] = np.log(np.maximum(every_row, 1))
        return found | _geometry(centers, sizes), valleys_between(centers, self._columns, labels)

    def _shapes(self, clusters: "_Clusters", flat: Curves) -> Curves:
        """How well k Gaussians describe the clusters: alike, each round with its own radius, or each free."""
        (ks, sizes, n), d, axes = clusters, len(self._columns), self._axes
        (squares, fourths), floor = flat["sums"], 1e-14 * self.variances.sum()
        within = np.maximum(clusters.sum(squares) / n, floor)
        # One more row of average spread keeps tiny clusters from looking infinitely tight.
        usual = within.repeat(ks)
        radii = (squares + usual) / sizes
        spreads = np.maximum(np.linalg.eigvalsh(flat["scatter"].T), 0) + (2 * usual / d)[:, None]
        spreads /= sizes[:, None]
        entropy, penalty = -clusters.by_rows(np.log(sizes / n)), ks * np.log(n) / n
        free = clusters.by_rows(np.log(spreads).sum(axis=1))
        return {
            "log_wcss": np.log(within),
            "log_sharp_wcss": np.log(np.maximum(clusters.sum(flat["sharp"]) / n, floor)),
            "beyond_gaussian": _gaussian_distortion(self.variances, ks) - np.log(within),
            "alike_fit": -d * np.log(within) - 2 * entropy - (d + 1) * penalty,
            "round_fit": -d * clusters.by_rows(np.log(radii)) - 2 * entropy - (d + 2) * penalty,
            "free_fit": -free - 2 * entropy - (axes + 1) * (axes + 2) / 2 * penalty,
            "radius_ratio": np.log(clusters.most(radii) / clusters.least(radii)),
            "widest": np.log(clusters.most(radii) / within),
            "stretch": clusters.by_rows(np.log(spreads[:, -1] / spreads.mean(axis=1))),
            "flatness": clusters.by_rows(np.log(spreads[:, -1] / spreads[:, -min(2, axes)])),
            "tails": clusters.sum(fourths / radii**2) / n,
            "smallest": clusters.least(sizes),
            "evenness": clusters.least(sizes) * ks / n,
            "largest": clusters.most(sizes) * ks / n,
            "guided": np.zeros(len(ks)),
        }

    def _silhouettes(self, clusters: "_Clusters", partitions: Sequence[Partition]) -> Curves:
        core, labelings = self._core, np.array([partition.labels for partition in partitions])
        size = max(REFERENCE_ROWS, REFERENCE_PER_CLUSTER * int(clusters.ks.max()))
        is_reference = (np.arange(clusters.n) < size) | (core.weights > 1)
        widths = silhouettes(core.points, labelings, is_reference, workers=self._workers)
        slots = labelings + clusters.starts[:, None]
        means = np.bincount(slots.ravel(), widths.ravel(), len(clusters.sizes)) / clusters.sizes
        return {
            "silhouette": widths.mean(axis=1),
            "macro_silhouette": clusters.mean(means),
            "worst_silhouette": clusters.least(means),
        }


class _Clusters(NamedTuple):
    """The clusters of several partitions end to end, with ways to make one figure of each partition's."""

    ks: np.ndarray
    sizes: np.ndarray
    n: int

    @property
    def starts(self) -> np.ndarray:
        return self.ks.cumsum() - self.ks

    def sum(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts, axis=-1)

    def mean(self, values: np.ndarray) -> np.ndarray:
        return self.sum(values) / self.ks

    def by_rows(self, values: np.ndarray) -> np.ndarray:
        return self.sum(values * self.sizes) / self.n

    def least(self, values: np.ndarray) -> np.ndarray:
        return np.minimum.reduceat(values, self.starts, axis=-1)

    def most(self, values: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(values, self.starts, axis=-1)


_WHOLE = ("spectral_match", "closest", "closest_merge", "alignment")


def _geometry(centers: np.ndarray, sizes: np.ndarray) -> Curves:
    """Parts of one class lie closer to each other, and more nearly in one direction, than classes do."""
    between, sizes = squares_between(centers) + 1e-30, np.maximum(sizes, 1)
    merges = (between * sizes * sizes[:, None] / (sizes + sizes[:, None])).min(axis=1)
    offsets = centers - sizes @ centers / sizes.sum()
    lengths = np.einsum("ij,ij->i", offsets, offsets) + 1e-30
    cosines = (lengths + lengths[:, None] - between) / (2 * np.sqrt(lengths * lengths[:, None]))
    return {
        "closest": np.log([between.min() / lengths.mean()]),
        "closest_merge": np.log([merges.min() / merges.mean()]),
        "alignment": np.array([cosines.max()]),
    }


def _balance(clusters: _Clusters, logs: np.ndarray) -> Curves:
    """How alike in size the clusters are. Classes often are, and their parts seldom."""
    scatter = np.sqrt(np.maximum(clusters.mean(logs**2) - clusters.mean(logs) ** 2, 0))
    return {
        "balance": -np.log(clusters.most(logs) - clusters.least(logs) + NO_IMBALANCE),
        "mean_balance": -np.log(scatter + NO_IMBALANCE / 2),
    }


def _links(clusters: _Clusters, flat: Curves) -> Curves:
    """How few edges join the clusters. All are turned so that higher means better parted."""
    shares, leaks, strongest, excess = flat["links"].transpose(1, 0, 2)
    figures = {
        "sealed": -np.log(NO_LINK + clusters.sum(shares * leaks)),
        "worst_sealed": -np.log(NO_LINK + clusters.most(leaks)),
        "unlinked": -np.log(NO_LINK + clusters.most(strongest)),
        "mean_unlinked": clusters.mean(-np.log(NO_LINK + strongest)),
        "below_chance": -np.log(NO_LINK * clusters.ks + clusters.most(excess)),
        "modularity": clusters.sum(shares * (1 - leaks - shares)),
    }
    return {
        f"{scale}_{name}": row
        for name, rows in figures.items()
        for scale, row in zip(SCALES, rows, strict=True)
    }


def _matches(clusters: _Clusters, flat: Curves) -> Curves:
    stability = (flat["match_half_0"][0] + flat["match_half_1"][0]) / 2
    curves = {
        "stability": clusters.mean(stability),
        "worst_stability": clusters.least(stability),
        "kept": clusters.sum(flat["match_tidied"][1]) / clusters.n,
        "worst_kept": clusters.least(flat["match_tidied"][0]),
        "nested": clusters.sum(flat["match_coarser"][1]) / clusters.n,
        "worst_nested": clusters.least(flat["match_coarser"][1] / clusters.sizes),
    }
    return curves | {
        f"hill_match_{level}": clusters.mean(flat[f"match_hills_{level}"][0]) for level in range(3)
    }


def _valleys(clusters: _Clusters, found: Sequence[Valleys]) -> Curves:
    pairs = np.concatenate([each.pairs + start for each, start in zip(found, clusters.starts, strict=True)])
    depth, surprise, separation, parted = (
        np.concatenate(part) for part in list(zip(*found, strict=True))[1:]
    )
    values = np.c_[depth, surprise, np.log(np.clip(separation, 0.5, 100))]
    n_clusters = len(clusters.sizes)
    curves: Curves = {}
    weakest = np.full((n_clusters, values.shape[1]), np.inf)
    np.minimum.at(weakest, pairs, values[:, None])
    for name, own in zip(
        ("depth", "own_depth", "surprise", "own_surprise", "separation"), weakest.T, strict=True
    ):
        curves |= {
            name: clusters.least(own),
            f"mean_{name}": clusters.mean(own),
            f"best_{name}": clusters.most(own),
        }
    tests = {
        "islands": parted,
        "faint_islands": (surprise[:, 0] > 1.8) | (separation > 3.6),
        "own_islands": (surprise[:, 1] > 2.5) & (depth[:, 1] > 0.6),
    }
    touching = np.concatenate([pairs[~apart] + i * n_clusters for i, apart in enumerate(tests.values())])
    islands = components(len(tests) * n_clusters, *touching.T)
    is_first = np.zeros(len(islands))
    is_first[np.unique(islands, return_index=True)[1]] = 1
    return curves | dict(zip(tests, clusters.sum(is_first.reshape(len(tests), -1)), strict=True))


def _gaussian_distortion(variances: np.ndarray, ks: np.ndarray) -> np.ndarray:
    """The log of the least WCSS per row that k centres leave on one Gaussian (reverse water-filling)."""
    variances = np.sort(variances)[::-1]
    levels = (np.log(variances).cumsum() - 2 * np.log(ks[:, None])) / np.arange(1, len(variances) + 1)
    return np.log(np.minimum(variances, np.exp(levels.max(axis=1, keepdims=True))).sum(axis=1))
