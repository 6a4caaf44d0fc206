"""What can be measured about a core, and about its partitions into k clusters."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from whichk.engines.threads import Workers
from whichk.fitting.neighbours import components
from whichk.fitting.passes import group_means, nearest_centers
from whichk.fitting.stack import Stack
from whichk.fitting.valleys import Valleys, nearest_others, squares_between, valleys_between
from whichk.kernels.partitions import add_moments, count_links, follow_neighbours
from whichk.methods.silhouette import silhouettes
from whichk.verdict.contrasts import Contrasts, Curves
from whichk.verdict.core import Core
from whichk.verdict.graph import spanned_shares

SHAPE_AXES = 5  # the leading axes on which a cluster's covariance is taken
SCALES = ("near", "usual", "far", "tidied")  # of the graph; the last after rows have joined their neighbours
NO_LINK, NO_IMBALANCE = 0.002, 0.05  # smaller ones are all alike
REFERENCE_ROWS, REFERENCE_PER_CLUSTER = 800, 12  # that silhouettes are measured against
TASK_CLUSTERS = 100


class Gauge:
    """Measures partitions of one core. `sharp` are its sharpened points."""

    def __init__(self, core: Core, sharp: np.ndarray, workers: Workers) -> None:
        self._core, self._sharp, self._workers = core, sharp, workers
        self._columns = np.ascontiguousarray(core.points.T)
        self._axes = min(SHAPE_AXES, len(self._columns))
        self.variances = np.maximum(self._columns.var(axis=1, dtype=np.float64), 1e-30)
        self._contrasts = Contrasts(core.columns)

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
            "is_reduced": core.is_reduced,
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

    def measure(
        self, stack: Stack, others: Mapping[str, np.ndarray], vectors: np.ndarray
    ) -> tuple[Curves, list[Valleys]]:
        """A value of each figure for each partition into two or more, and its valleys.

        `others` are labelings to compare with, as `Stack.matches` takes them.
        """
        tasks = [partial(self._silhouettes, stack)]
        tasks += [partial(self._part, part, vectors) for part in stack.parts(TASK_CLUSTERS)]
        (curves, _), *parts = self._workers.each(*tasks)
        flat = {name: np.concatenate([part[name] for part, _ in parts], axis=-1) for name in parts[0][0]}
        valleys = [each for _, own in parts for each in own]
        by_cluster = {name: flat.pop(name) for name in _BY_CLUSTER}
        curves |= self._shapes(stack, by_cluster) | _links(stack, by_cluster) | _valleys(stack, valleys)
        curves |= _balance(stack, by_cluster["size_logs"]) | _matches(stack, by_cluster["tidied"], others)
        return curves | flat, valleys

    def measure_one(self) -> Curves:
        """The figures of the whole core as one cluster."""
        stack = Stack(np.zeros((1, len(self._core.points))), [1])
        return self._shapes(stack, self._moments(stack)[1]) | self._contrasts.of_one(stack)

    def _moments(self, stack: Stack) -> tuple[np.ndarray, Curves]:
        total, points, labels = stack.n_clusters, self._core.points, (stack.labelings, stack.edges)
        (sums, sharp), scatter = np.zeros((2, total, 2)), np.zeros((total, self._axes, self._axes))
        add_moments(points, *labels, centers := stack.means(points), sums, scatter)
        add_moments(self._sharp, *labels, stack.means(self._sharp), sharp, np.zeros((total, 0, 0)))
        return centers, {"sums": sums.T, "scatter": scatter.T, "sharp": sharp[:, 0]}

    def _part(self, stack: Stack, vectors: np.ndarray) -> tuple[Curves, list[Valleys]]:
        """Arrays whose last axis runs over the partitions or, for those in `_BY_CLUSTER`, their clusters."""
        graph, aside, top = self._core.graph, self._core.aside, stack.ks.max()
        (centers, found), tidied, counts = (
            self._moments(stack),
            stack.labelings.copy(),
            np.array(graph.counts),
        )
        table, links = np.zeros((top, top), np.int32), np.zeros((len(SCALES), 4, stack.n_clusters))
        follow_neighbours(graph.index, counts[1], tidied, np.zeros(top, np.int32))
        count_links(graph.index, counts, stack.labelings, stack.edges, table, links[:-1])
        count_links(graph.index, counts[1:2], tidied, stack.edges, table, links[-1:])
        strays = Stack(nearest_centers(aside, stack.split(centers)), stack.ks).counts if len(aside) else 0
        nearest = nearest_others(stack, centers)
        valleys = valleys_between(stack, centers, nearest, self._columns)
        found |= {
            "links": links,
            "tidied": stack.matches(tidied),
            "size_logs": np.log(np.maximum(stack.counts + strays, 1)),
            "spectral_match": spanned_shares(vectors, stack),
        }
        found |= _geometry(stack, centers) | self._contrasts.of_several(stack, nearest, valleys.pairs)
        return found, valleys.split(stack)

    def _shapes(self, clusters: Stack, flat: Curves) -> Curves:
        """How well k Gaussians describe the clusters: alike, each round with its own radius, or each free."""
        ks, sizes, n, d, axes = clusters.ks, clusters.sizes, clusters.n_rows, len(self._columns), self._axes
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

    def _silhouettes(self, stack: Stack) -> tuple[Curves, list[Valleys]]:
        core, size = self._core, max(REFERENCE_ROWS, REFERENCE_PER_CLUSTER * int(stack.ks.max()))
        is_reference = (np.arange(stack.n_rows) < size) | (core.weights > 1)
        widths = silhouettes(core.points, stack.labelings, is_reference, workers=self._workers)
        means = stack.totals(widths) / stack.sizes
        return {
            "silhouette": widths.mean(axis=1),
            "macro_silhouette": stack.mean(means),
            "worst_silhouette": stack.least(means),
        }, []


_BY_CLUSTER = ("sums", "scatter", "sharp", "links", "tidied", "size_logs")


def _geometry(stack: Stack, centers: np.ndarray) -> Curves:
    """Parts of one class lie closer to each other, and more nearly in one direction, than classes do."""
    is_pair, sizes = (stack.owners[:, None] == stack.owners) & ~np.eye(len(centers), dtype=bool), stack.sizes
    between = np.where(is_pair, squares_between(centers) + 1e-30, np.inf)
    merges = (between / (1 / sizes + 1 / sizes[:, None])).min(axis=1)
    lengths = np.square(centers - stack.by_rows(centers.T)[:, 0]).sum(axis=1) + 1e-30
    cosines = (lengths + lengths[:, None] - between) / (2 * np.sqrt(lengths) * np.sqrt(lengths)[:, None])
    return {
        "closest": np.log(stack.least(between.min(axis=1)) / stack.mean(lengths)),
        "closest_merge": np.log(stack.least(merges) / stack.mean(merges)),
        "alignment": stack.most(cosines.max(axis=1)),
    }


def _balance(clusters: Stack, logs: np.ndarray) -> Curves:
    """How alike in size the clusters are. Classes often are, and their parts seldom."""
    scatter = np.sqrt(np.maximum(clusters.mean(logs**2) - clusters.mean(logs) ** 2, 0))
    return {
        "balance": -np.log(clusters.most(logs) - clusters.least(logs) + NO_IMBALANCE),
        "mean_balance": -np.log(scatter + NO_IMBALANCE / 2),
    }


def _links(clusters: Stack, flat: Curves) -> Curves:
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


def _matches(clusters: Stack, tidied: np.ndarray, others: Mapping[str, np.ndarray]) -> Curves:
    found = {name: clusters.matches(labelings) for name, labelings in others.items()}
    stability = (found["half_0"][0] + found["half_1"][0]) / 2
    curves = {
        "stability": clusters.mean(stability),
        "worst_stability": clusters.least(stability),
        "kept": clusters.sum(tidied[1]) / clusters.n_rows,
        "worst_kept": clusters.least(tidied[0]),
        "nested": clusters.sum(found["coarser"][1]) / clusters.n_rows,
        "worst_nested": clusters.least(found["coarser"][1] / clusters.sizes),
    }
    return curves | {f"hill_match_{level}": clusters.mean(found[f"hills_{level}"][0]) for level in range(3)}


def _valleys(clusters: Stack, found: Sequence[Valleys]) -> Curves:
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
