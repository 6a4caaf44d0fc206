"""The partitions of one core at each k that is worth judging, and their figures."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from whichk.engines.threads import Workers
from whichk.fitting.ladder import BRISK, QUICK, SEARCH_TOLERANCE, Ladder
from whichk.fitting.neighbours import components
from whichk.fitting.passes import group_means, nearest_centers
from whichk.fitting.routes import strided
from whichk.fitting.stack import Stack
from whichk.fitting.valleys import Valleys
from whichk.methods.agreement import best_matches
from whichk.verdict.core import Core
from whichk.verdict.measures import Gauge
from whichk.verdict.view import MIN_GROUP_ROWS, View

EVERY_K, EVERY_K_AMONG_MANY = 40, 12  # up to which no k is skipped: usually, and with far more in sight
STRIDE, MOST_BETWEEN = 1.13, 8  # beyond, k grows by this factor, and is filled in about the best silhouette
MAX_PROPOSALS = 3
ROUND = 2  # a ratio of spreads
TASK_CELLS = 2**22
MAX_SPECTRUM = 64
SAME_CLUSTER = 0.8  # a Jaccard index from which a proposal is no news
SECOND_ROUND = QUICK._replace(rounds=2)
ON_THE_CURVE = ("log_wcss", "log_sharp_wcss", "beyond_gaussian")  # these stay those of the lowest WCSS


class Measured(NamedTuple):
    """The figures of one space, without the rows that they came from."""

    space: str
    ks: np.ndarray  # that were judged, from 1
    names: tuple[str, ...]
    curves: np.ndarray  # (names, ks)
    overall: Mapping[str, float]
    variances: np.ndarray  # along the principal axes
    spectrum: np.ndarray  # the graph's lowest eigenvalues

    def stacked(self, names: Iterable[str]) -> np.ndarray:
        """These curves; NaN for one that needs a k above 1, where there is none."""
        place = {name: i for i, name in enumerate(self.names)}
        return np.vstack([self.curves, np.full(len(self.ks), np.nan)])[
            [place.get(name, -1) for name in names]
        ]


class Evidence:
    """k-means runs on the sharpened core, whose noise cannot lead it astray, and on its two plain halves."""

    def __init__(self, view: View, core: Core, rng: np.random.Generator, workers: Workers) -> None:
        self.view, self.core, self._workers = view, core, workers
        points, weights = core.points, core.weights
        sharp = np.where(weights[:, None] > 1, points, core.graph.sharpened(points))
        self._gauge, self._sharp = Gauge(core, sharp, workers), sharp
        self._ladder = Ladder(sharp, weights, rng, workers)
        self._halves = [Ladder(points[i::2], weights[i::2], rng.spawn(1)[0], workers) for i in (0, 1)]
        self.overall = self._gauge.overall() | {
            "probed": view.probed_count,
            "cosine": float(view.space.cosine),
        }
        self._spectrum = np.zeros(1), np.zeros((len(points), 1), np.float32)
        self._figures = {1: {name: curve[0] for name, curve in self._gauge.measure_one().items()}}
        self.labels = {1: np.zeros(len(points), np.int32)}
        self.valleys: dict[int, Valleys] = {}
        self.top = 1

    def measured(self, rivals: Sequence["Evidence"]) -> Measured:
        """`rivals` are the same draw in other spaces. True classes tend to show in all of them."""
        ks = sorted(self._figures)
        rows = [self._figures[k] for k in ks]
        names = tuple(map(sys.intern, rows[-1]))
        curves = [[row.get(name, np.nan) for row in rows] for name in names]
        matches = [self.matches(rival, ks) for rival in rivals] or [np.full((2, len(ks)), np.nan)]
        curves += [np.mean(matches, axis=0)[0].tolist(), np.max(matches, axis=0)[1].tolist()]
        figures = (*names, "consensus", "best_consensus"), np.array(curves, np.float32), self.overall
        return Measured(
            self.view.space.name, np.array(ks), *figures, self._gauge.variances, self._spectrum[0]
        )

    def matches(self, other: "Evidence", ks: Sequence[int]) -> np.ndarray:
        """(2, ks): the mean and the least Jaccard index of each cluster with its match in `other`."""
        _, ours, theirs = np.intersect1d(self.core.rows, other.core.rows, return_indices=True)
        found, is_shared = np.full((2, len(ks)), np.nan), [k in self.labels and k in other.labels for k in ks]
        if len(ours) and (shared := list(compress(ks, is_shared))):
            stack = Stack([self.labels[k][ours] for k in shared], shared)
            overlaps = stack.matches([other.labels[k][theirs] for k in shared])[0]
            found[:, is_shared] = stack.mean(overlaps), stack.least(overlaps)
        return found

    def figure(self, name: str, k: int) -> float:
        """NaN for a k that was not judged."""
        return float(self._figures.get(k, {}).get(name, np.nan))

    def is_round(self, k: int) -> bool:
        """Whether the clusters at k are about as wide in every column, so that no unit hides anything."""
        columns, labels = self.core.columns, self.labels.get(k, self.labels[1])
        spreads = (columns - group_means(columns, labels, k)[labels]).std(axis=0)
        return bool(spreads.max() <= ROUND * spreads.min())

    def extend(self, top: int) -> None:
        """Judge k up to `top`: each small one, and large ones in strides and about the likely places."""
        if top == self.top:
            return
        every = max(self.top, EVERY_K_AMONG_MANY if self.view.probed_count > EVERY_K else EVERY_K)
        self.top = top
        ks = {*range(2, min(top, every, EVERY_K) + 1), *(strided(every, top, STRIDE) if top > every else ())}
        largest = max((k for k in ks if k <= EVERY_K), default=1)
        self._workers.each(
            partial(self._fit, ks), *(partial(half.climb, largest, BRISK) for half in self._halves)
        )
        self.judge(ks)
        if len(self._figures) > 1:
            self._consider(self._proposals())
            for _ in range(2 * (top > every)):
                self.judge(self._beside(max(self.valleys, key=lambda k: self._figures[k]["silhouette"])))

    def _fit(self, ks: set[int]) -> None:
        self._ladder.reach(ks, SECOND_ROUND if self.top <= EVERY_K else QUICK)
        if fine := [k for k in ks if k <= MAX_SPECTRUM and k in self._ladder]:
            [labels] = nearest_centers(self._sharp, [self._ladder.centers(max(fine))])
            self._spectrum = self.core.graph.spectrum(labels, self.core.points[:, :4])

    def judge(self, ks: Iterable[int]) -> None:
        """Fit and measure those of `ks` that have not been, or whose fit a longer ladder has improved."""
        self._ladder.reach(ks := sorted(ks), QUICK)
        if ks := [k for k in ks if k in self._ladder and k > 1]:
            fits = dict(zip(ks, self._assigned([self._ladder.centers(k) for k in ks]), strict=True))
            fresh = {k: own for k, own in fits.items() if not np.array_equal(own, self.labels.get(k, ()))}
            self.labels |= fresh
            for k, figures, valleys in self._measure(fresh):
                self._figures[k], self.valleys[k] = figures, valleys

    def _assigned(self, fits: list[np.ndarray]) -> list[np.ndarray]:
        """Rows go to the nearest mean of plain rows, as they will in the result."""
        points = self.core.points

        def assign(fits: list[np.ndarray]) -> np.ndarray:
            stack = Stack(nearest_centers(self._sharp, fits), [len(fit) for fit in fits])
            return nearest_centers(points, stack.split(stack.means(points)))

        tasks = min(len(fits), 1 + points.size * sum(map(len, fits)) // TASK_CELLS)
        found = self._workers.map(assign, [fits[task::tasks] for task in range(tasks)])
        return [found[i % tasks][i // tasks] for i in range(len(fits))]

    def _by_half(self, half: Ladder, ks: list[int]) -> np.ndarray:
        """The core's labels under the half's fits at `ks`, in order; -1 for a k too large to be worth it."""
        labelings = np.full((len(ks), len(self.core.points)), -1, np.int32)
        if small := [k for k in ks if k <= EVERY_K]:
            half.climb(max(small), BRISK)
            centers = [half.centers(min(k, half.top)) for k in small]
            labelings[np.array(ks) <= EVERY_K] = nearest_centers(self.core.points, centers)
        return labelings

    def _measure(self, fits: Mapping[int, np.ndarray]) -> Iterator[tuple[int, dict[str, float], Valleys]]:
        if not (ks := list(fits)):
            return
        halves = self._workers.map(lambda half: self._by_half(half, ks), self._halves)
        others = {f"hills_{i}": hills for i, hills in enumerate(self.core.graph.hills)}
        others |= {f"half_{i}": labelings for i, labelings in enumerate(halves)}
        others["coarser"] = np.array([self.labels.get(k - 1, self.labels[1] - 1) for k in ks])
        curves, valleys = self._gauge.measure(Stack(list(fits.values()), ks), others, self._spectrum[1])
        for k, values, own in zip(fits, np.array(list(curves.values())).T.tolist(), valleys, strict=True):
            yield k, dict(zip(curves, values, strict=True)), own

    def _beside(self, k: int) -> list[int]:
        """A few k on each side, between `k` and the next that were judged."""
        low = max((other for other in self._figures if other < k), default=k)
        high = min((other for other in self._figures if other > k), default=k)
        between = {*np.linspace(low, high, MOST_BETWEEN + 2).round().astype(int).tolist(), k - 1, k + 1}
        return [other for other in between - self._figures.keys() if other <= self.top]

    def _proposals(self) -> Iterator[np.ndarray]:
        """Groupings that follow the valleys: the density's hills, and finer clusters joined if they touch."""
        yield from self.core.graph.hills[1:]
        ks = sorted(self.valleys)
        islands = np.array([self._figures[k]["islands"] for k in ks])
        counts, first, times = np.unique(islands, return_index=True, return_counts=True)
        for i in np.argsort(-times - counts / (counts[-1] + 1))[:MAX_PROPOSALS]:
            if 1 < counts[i] < (k := ks[first[i]]):
                valleys = self.valleys[k]
                yield components(k, *valleys.pairs[~valleys.parted].T)[self.labels[k]]

    def _consider(self, proposals: Iterable[np.ndarray]) -> None:
        """Start k-means from these groups, and take its result if that respects the valleys better.

        Among groups of unlike extent, the lowest WCSS halves a wide one rather than part two small ones.
        """
        starts = {}
        for groups in proposals:
            sizes = np.bincount(groups)
            start = group_means(self._sharp, groups, len(sizes))[
                sizes >= min(MIN_GROUP_ROWS, sizes.mean() / 4)
            ]
            if 1 < (k := len(start)) <= self.top and self.figure("islands", k) != k:
                starts[k] = start
        if new := [k for k in starts if k not in self._figures]:
            self._ladder.adopt([starts[k] for k in new])
            self.judge(
                {near for k in new for near in range(k - 1, min(k + 2, self.top) + 1)} - self._figures.keys()
            )
        if not (starts := {k: start for k, start in starts.items() if self.figure("islands", k) < k}):
            return
        fits = zip(
            starts, self._assigned(self._ladder.settle(list(starts.values()), SEARCH_TOLERANCE)), strict=True
        )
        news = {k: own for k, own in fits if best_matches(own, self.labels[k], k)[0].min() < SAME_CLUSTER}
        for k, figures, valleys in self._measure(news):
            if figures["islands"] > (old := self._figures[k])["islands"]:
                figures["guided"] = max(figures["log_wcss"] - old["log_wcss"], 1e-6)
                self._figures[k] = figures | {name: old[name] for name in ON_THE_CURVE}
                self.labels[k], self.valleys[k] = news[k], valleys
