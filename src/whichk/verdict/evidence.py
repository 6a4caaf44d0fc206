"""What can be measured about the clusterings of one core, for k = 1, 2, 3, ..."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from whichk.engines.threads import Workers
from whichk.fitting.ladder import CAREFUL, PLAIN, QUICK, SEARCH_TOLERANCE, Ladder
from whichk.fitting.neighbours import components
from whichk.fitting.passes import group_means, nearest_centers
from whichk.fitting.valleys import Valleys, find_valleys
from whichk.methods.agreement import best_jaccard
from whichk.methods.silhouette import silhouettes
from whichk.verdict.core import HILL_DEPTHS, MIN_GROUP_ROWS, Core

Figures = dict[str, float]
MAX_PROPOSALS = 4
CAREFUL_UP_TO = 64  # beyond, a second round costs more than it finds
SHAPE_AXES = 5  # the leading axes on which a cluster's covariance is taken


class Evidence:
    """Fits on a core and on its two halves. `curves` have a figure for each k; `overall` is on the core."""

    def __init__(self, core: Core, rng: np.random.Generator, workers: Workers) -> None:
        self.core, self._workers = core, workers
        points, weights = core.points, core.weights
        self._ladder = Ladder(points, weights, rng, workers)
        self._halves = [Ladder(points[i::2], weights[i::2], rng.spawn(1)[0], workers) for i in (0, 1)]
        self._lead = points[:, :SHAPE_AXES].astype(np.float64)
        self._products = (self._lead[:, :, None] * self._lead[:, None, :]).reshape(len(points), -1)
        self._variances = np.maximum(points.var(axis=0, dtype=np.float64), 1e-30)
        self.labels = np.zeros((0, len(points)), np.int32)
        self.curves: dict[str, np.ndarray] = {}
        self.overall = self._describe()

    @property
    def top(self) -> int:
        return len(self.labels)

    def extend(self, k_max: int) -> None:
        self._ladder.climb(k_max, CAREFUL if k_max <= CAREFUL_UP_TO else PLAIN)
        self._workers.map(lambda half: half.climb(k_max, QUICK), self._halves)
        points, ks = self.core.points, range(1, min(k_max, self._ladder.top) + 1)
        labels = nearest_centers(points, [self._ladder.centers(k) for k in ks])
        # A longer ladder also improves a few of the fits below its old top.
        stale = [k for k in ks if k > self.top or (labels[k - 1] != self.labels[k - 1]).any()]
        if not stale:
            return
        self.labels, figures = labels, self._judge(stale, labels[np.array(stale) - 1])
        curves: dict[str, np.ndarray] = defaultdict(lambda: np.full(self.top, np.nan))
        for name, old in self.curves.items():
            curves[name][: len(old)] = old
        for k, found in zip(stale, figures, strict=True):
            for name, value in found.items():
                curves[name][k - 1] = value
        self.curves = dict(curves)
        for groups in self._proposals():
            self._consider(groups)

    def _proposals(self) -> Iterator[np.ndarray]:
        """Groupings that follow the gaps: the density's hills, and finer clusters joined if they touch."""
        yield from self.core.hills[1:]
        if self.top > 2:
            islands = self.curves["islands"][1:].astype(int)
            counts, first, times = np.unique(islands, return_index=True, return_counts=True)
            for i in np.argsort(-times, kind="stable")[:MAX_PROPOSALS]:
                if 1 < counts[i] < (k := first[i] + 2):
                    labels = self.labels[k - 1].astype(np.intp)
                    valleys = find_valleys(self.core.points, labels, k)
                    yield components(k, *valleys.pairs[~valleys.parted].T)[labels]

    def _consider(self, groups: np.ndarray) -> None:
        """Start k-means from these groups, and take its result if that respects the gaps better.

        Among groups of unlike extent, the lowest WCSS halves a wide one rather than part two small ones.
        """
        points, sizes = self.core.points, np.bincount(groups)
        start = group_means(points, groups, len(sizes))[sizes >= MIN_GROUP_ROWS]
        if not 1 < (k := len(start)) <= self.top or self.curves["islands"][k - 1] == k:
            return
        labels = nearest_centers(points, self._ladder.settle([start], SEARCH_TOLERANCE))
        if best_jaccard(labels[0].astype(np.intp), self.labels[k - 1], k).min() > 0.8:
            return
        [figures] = self._judge([k], labels)
        if figures["islands"] > self.curves["islands"][k - 1]:
            figures["guided"] = max(figures.pop("log_wcss") - self.curves["log_wcss"][k - 1], 1e-6)
            del figures["gap"]  # this and the WCSS stay on the smooth curve of the best fits
            self.labels[k - 1] = labels[0]
            for name, value in figures.items():
                self.curves[name][k - 1] = value

    def _judge(self, ks: list[int], labelings: np.ndarray) -> list[Figures]:
        points = self.core.points
        widths = silhouettes(points, labelings, workers=self._workers)
        rivals = [
            nearest_centers(points, [half.centers(min(k, half.top)) for k in ks]) for half in self._halves
        ]
        tasks = zip(ks, labelings, widths, zip(*rivals, strict=True), strict=True)
        return self._workers.map(lambda task: self._measure(*task), tasks)

    def _measure(
        self, k: int, labels: np.ndarray, widths: np.ndarray, rivals: Sequence[np.ndarray]
    ) -> Figures:
        core, labels = self.core, labels.astype(np.intp)
        n, sizes = len(labels), np.maximum(np.bincount(labels, minlength=k), 1)
        figures = self._shapes(labels, sizes) | {"guided": 0.0}
        if k == 1:
            return figures
        by_cluster = np.bincount(labels, widths, k) / sizes
        leaks = np.bincount(labels, (labels[core.neighbours] != labels[:, None]).mean(axis=1), k)
        overlaps = np.mean([best_jaccard(labels, rival, k) for rival in rivals], axis=0)
        figures |= {
            "silhouette": widths.mean(),
            "macro_silhouette": by_cluster.mean(),
            "worst_silhouette": by_cluster.min(),
            "smallest": sizes.min(),
            "evenness": sizes.min() * k / n,
            "largest": sizes.max() * k / n,
            "leak": leaks.sum() / n,
            "worst_leak": (leaks / sizes).max(),
            "stability": overlaps.mean(),
            "worst_stability": overlaps.min(),
        }
        for level, hills in enumerate(core.hills):
            figures[f"hill_match_{level}"] = best_jaccard(labels, hills, k).mean()
        return figures | _gaps(find_valleys(core.points, labels, k), k)

    def _shapes(self, labels: np.ndarray, sizes: np.ndarray) -> Figures:
        """How well k Gaussians describe the clusters: alike, each round with its own radius, or each free."""
        points, k = self.core.points, len(sizes)
        (n, d), axes = points.shape, self._lead.shape[1]
        centers = group_means(points, labels, k)
        residuals = points - centers.astype(np.float32)[labels]
        squares = np.einsum("ij,ij->i", residuals, residuals).astype(np.float64)
        within = max(squares.mean(), 1e-14 * self._variances.sum())
        # One more row of average spread keeps tiny clusters from looking infinitely tight.
        radii = (np.bincount(labels, squares, k) + within) / sizes
        scatter = group_means(self._products, labels, k).reshape(k, axes, axes)
        scatter -= centers[:, :axes, None] * centers[:, None, :axes]
        spreads = np.maximum(np.linalg.eigvalsh(scatter), 0) + (2 * within / d / sizes)[:, None]
        shares = sizes / n
        entropy, penalty = -shares @ np.log(shares), k * np.log(n) / n
        return {
            "log_wcss": np.log(within),
            "gap": _gaussian_distortion(self._variances, k) - np.log(within),
            "alike_fit": -d * np.log(within) - 2 * entropy - (d + 1) * penalty,
            "round_fit": -d * shares @ np.log(radii) - 2 * entropy - (d + 2) * penalty,
            "free_fit": -shares @ np.log(spreads).sum(axis=1)
            - 2 * entropy
            - (axes + 1) * (axes + 2) / 2 * penalty,
            "radius_ratio": np.log(radii.max() / radii.min()),
            "stretch": shares @ np.log(spreads[:, -1] / spreads.mean(axis=1)),
            "flatness": shares @ np.log(spreads[:, -1] / spreads[:, -min(2, axes)]),
            "tails": np.mean(np.square(squares / radii[labels])),
        }

    def _describe(self) -> Figures:
        core, lead = self.core, self._lead / np.sqrt(self._variances[:SHAPE_AXES])
        n, lead = len(lead), lead - lead.mean(axis=0)
        shares = self._variances / self._variances.sum()
        figures = {
            "rows": n,
            "columns": core.points.shape[1],
            "dimension": core.dimension,
            "spanned": 1 / (shares @ shares),
            "first_axis": shares[0],
            "set_aside": core.set_aside,
            "boost": core.weights.max(),
            "skew": abs(np.mean(lead[:, 0] ** 3)),
            "kurtosis": np.mean(lead[:, 0] ** 4),
        }
        for level in range(len(HILL_DEPTHS)):
            hills, sizes = core.hills[level], np.bincount(core.hills[level])
            real = np.flatnonzero(sizes >= min(10, n // 8))
            # A ring or a chain has many rows that lie nearer to another hill's centre than to their own.
            centers = group_means(core.points, hills, len(sizes))[real]
            misplaced = (
                np.bincount(hills, real[nearest_centers(core.points, [centers])[0]] != hills)
                if len(real)
                else sizes
            )
            figures |= {
                f"hills_{level}": len(real),
                f"largest_hill_{level}": sizes.max() / n,
                f"misplaced_{level}": misplaced.sum() / n,
            }
        return figures


def _gaps(valleys: Valleys, k: int) -> Figures:
    figures: Figures = {}
    for name, values in {
        "depth": valleys.depth[:, 0],
        "own_depth": valleys.depth[:, 1],
        "surprise": valleys.surprise[:, 0],
        "own_surprise": valleys.surprise[:, 1],
        "separation": np.log(np.clip(valleys.separation, 0.5, 100)),
    }.items():
        weakest = np.full(k, np.inf)
        np.minimum.at(weakest, valleys.pairs, values[:, None])
        figures |= {name: weakest.min(), f"mean_{name}": weakest.mean(), f"best_{name}": weakest.max()}
    for name, parted in {
        "islands": valleys.parted,
        "faint_islands": (valleys.surprise[:, 0] > 1.8) | (valleys.separation > 3.6),
        "own_islands": (valleys.surprise[:, 1] > 2.5) & (valleys.depth[:, 1] > 0.6),
    }.items():
        figures[name] = len(set(components(k, *valleys.pairs[~parted].T).tolist()))
    return figures


def _gaussian_distortion(variances: np.ndarray, k: int) -> float:
    """The log of the least WCSS per row that k centres leave on one Gaussian (reverse water-filling)."""
    variances = np.sort(variances)[::-1]
    levels = np.exp((np.log(variances).cumsum() - 2 * np.log(k)) / np.arange(1, len(variances) + 1))
    return float(np.log(np.minimum(variances, levels.max()).sum()))
