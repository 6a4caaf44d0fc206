"""k-means at many k on points in memory, as one problem.

Each fit starts from its neighbours: up the ladder by adding centres, down it by merging some, and across
from a regrouping of a finer fit's centres. The best fit at each k is kept. A ladder holds only the rungs
that were asked for and a few on the way, so a large k costs no more than a few fits.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from whichk.engines.threads import Workers
from whichk.fitting.routes import SPARE_RUNGS, Route, plan
from whichk.fitting.valleys import squares_between
from whichk.kernels.lloyd import CANDIDATES, Best, Points, new_state, walk
from whichk.kernels.regroup import regroup
from whichk.kernels.tiles import TILE, aligned, tiled

SEARCH_TOLERANCE, ROUGH_TOLERANCE = 2e-5, 0.02
MAX_REGROUPED, THOROUGH_STARTS = 72, 20
STILL_FALLING = 0.5  # k times the relative fall in WCSS over two rungs, above which groups may remain
# Below this ratio of a cluster's squared radius to the data's, float32 coordinates blur the cluster.
FLOAT32_FLOOR = 1e-9


class Effort(NamedTuple):
    """How hard a climb tries: `rounds` times, `chains` independent walks share their best fits."""

    chains: int
    rounds: int
    thorough: bool = False  # tries harder at which groups share a centre, where there are more groups than k
    tolerance: float = SEARCH_TOLERANCE  # the gain, as a share of the WCSS, at which an iteration is the last
    regroups: bool = True  # needless on points that are known to have no groups


QUICK = Effort(1, 1)  # for resamples and references: near ten starts at each k
BRISK = Effort(1, 1, tolerance=1e-3)  # for the default methods: a few tenths of a percent above QUICK
PLAIN, CAREFUL = Effort(2, 1), Effort(2, 2)


def best_effort(is_small: bool) -> Effort:
    """For the fits that users get. Few points are cheap to search, and have the most rugged landscape."""
    return (CAREFUL if is_small else PLAIN)._replace(thorough=True)


def as_points(rows: np.ndarray, weights: np.ndarray) -> Points:
    tiles = tiled(rows)
    padded = aligned((len(tiles) * TILE,), rows.dtype)
    padded[: len(rows)] = np.maximum(weights, 1e-12)
    return Points(np.ascontiguousarray(rows), tiles, padded)


def _rung(table: Best, k: int) -> slice:
    return slice(table.first[k], table.first[k] + k)


def _fitted(table: Best) -> np.ndarray:
    return np.flatnonzero(np.isfinite(table.wcss))


def _copy(source: Best, target: Best, ks: np.ndarray) -> None:
    within = np.arange(ks.sum()) - (ks.cumsum() - ks).repeat(ks)
    old, new = source.first[ks].repeat(ks) + within, target.first[ks].repeat(ks) + within
    target.wcss[ks], target.centers[new], target.mass[new] = (
        source.wcss[ks],
        source.centers[old],
        source.mass[old],
    )


def _last_cliff(wcss: np.ndarray) -> int:
    """The largest k after which every further centre gains far less, as once each group has one; else 0."""
    drops = -np.diff(wcss)
    cliffs = np.flatnonzero(drops[:-1] > 3 * np.maximum.accumulate(drops[::-1])[::-1][1:])
    return int(cliffs[-1]) + 2 if len(cliffs) else 0


class Ladder:
    """The best centres found so far for each k of `ks`, on finite points with positive weights."""

    def __init__(
        self, points: np.ndarray, weights: np.ndarray | None, rng: np.random.Generator, workers: Workers
    ) -> None:
        self._rng, self._workers = rng, workers
        # Moved to the origin and scaled in float64, the points lose nothing to float32. A median, because
        # one wild row would carry the mean far from all the others.
        some = np.sort(points[:: len(points) // 64 + 1], axis=0)
        self._origin = some[len(some) // 2].astype(np.float64)
        self._centered = points - self._origin
        self._unit = max(self._centered.max(), -self._centered.min()) or 1.0
        self._centered /= self._unit
        self._weight_unit = 1.0 if weights is None else weights.mean()
        self._weights = np.ones(len(points)) if weights is None else weights / self._weight_unit
        self._points = as_points(self._centered.astype(np.float32), self._weights)
        self._best = self._empty([1])
        self._walk([[(1, 1)]], self._table([np.zeros((1, points.shape[1]))]))

    @property
    def ks(self) -> np.ndarray:
        """The k that have a fit, sorted. None is above the number of distinct points."""
        return _fitted(self._best)

    @property
    def top(self) -> int:
        return int(self.ks[-1])

    def __contains__(self, k: int) -> bool:
        return k < len(self._best.wcss) and bool(np.isfinite(self._best.wcss[k]))

    def wcss(self, k: int) -> float:
        return float(self._best.wcss[k] * self._unit**2 * self._weight_unit)

    def centers(self, k: int) -> np.ndarray:
        if k not in self:
            raise KeyError(k)
        return self._outward(self._best, k)

    def climb(self, k_max: int, effort: Effort) -> "Ladder":
        """Fit every k up to `k_max`."""
        return self.reach(range(1, k_max + 1), effort)

    def reach(self, ks: Iterable[int], effort: Effort) -> "Ladder":
        """Fit those of `ks` that have no fit yet, from the nearest that have, in strides of any length."""
        (chains, rounds, thorough, tolerance, regroups), ks = effort, list(ks)
        route, again = plan(tuple(self.ks.tolist()), frozenset(ks), len(self._weights), thorough)
        if not route:
            return self
        visited = [k for _, k in route]
        self._best = self._widened(self._best, visited)
        for number in range(rounds):
            self._walk([again if number else route] * chains, tolerance=tolerance)
            if self._is_blurred():
                ks += self.ks[:-SPARE_RUNGS].tolist()
                self._points = as_points(self._centered, self._weights)
                self._best = self._best._replace(centers=self._best.centers.astype(np.float64))
                self._best.wcss[2:] = np.inf
                return self.reach(ks, effort)
            if number or not regroups or min(visited) >= MAX_REGROUPED:
                continue
            if thorough:
                self._regroup(*self._finer(), starts=THOROUGH_STARTS, tasks=chains)
            else:
                self._regroup(self._best, self._finest, starts=4 * chains * rounds, tolerance=tolerance)
        return self

    def adopt(self, starts: Sequence[np.ndarray]) -> "Ladder":
        """Try these centres as starts, each for its own k, whether that has a fit yet or not."""
        if starts:
            self._best = self._widened(self._best, map(len, starts))
            self._walk(self._shares(map(len, starts)), self._table(map(self._inward, starts)))
        return self

    def settle(self, starts: Sequence[np.ndarray], tolerance: float) -> list[np.ndarray]:
        """Each set of centres after Lloyd's iteration alone, or as it was if a cluster would be empty."""
        table, settled = self._table(map(self._inward, starts)), self._empty(map(len, starts))
        self._walk(self._shares(map(len, starts)), table, settled, tolerance)
        return [
            self._outward(settled, len(old)) if np.isfinite(settled.wcss[len(old)]) else old for old in starts
        ]

    @property
    def _finest(self) -> int:
        """The largest k whose centres are few enough to regroup."""
        return int(self.ks[self.ks <= MAX_REGROUPED][-1])

    def _is_blurred(self) -> bool:
        """Whether the finest fit needs more digits than float32 has. Exact repeats of a row need none."""
        if self._points.rows.dtype == np.float64:
            return False
        is_complete = self.top == len(self._best.wcss) - 1
        if is_complete and self._best.wcss[self.top] > FLOAT32_FLOOR * len(self._weights):
            return False
        n_distinct = len(np.unique(self._centered, axis=0))
        return n_distinct > self.top

    def _finer(self) -> tuple[Best, int]:
        """A table with a fit whose clusters are whole groups, if a quick climb beyond the top finds one."""
        top, wcss = self.top, self._best.wcss
        last = min(3 * top + 4, MAX_REGROUPED, len(self._weights))
        is_falling = 3 < top == len(self.ks) < last - 1 and wcss[top - 2] > wcss[top] * (
            1 + STILL_FALLING / top
        )
        if not is_falling or _last_cliff(wcss[1 : top + 1]) > top / 4:
            return self._best, self._finest
        table = self._widened(self._best, range(top + 1, last + 1))
        self._walk([[(k - 1, k) for k in range(top + 1, last + 1)]], into=table, tolerance=ROUGH_TOLERANCE)
        reached = table.wcss[np.isfinite(table.wcss)]
        return table, cliff if (cliff := _last_cliff(reached)) >= top else len(reached)

    def _regroup(
        self, table: Best, finest: int, starts: int, tasks: int = 1, tolerance: float = SEARCH_TOLERANCE
    ) -> None:
        ks = [k for k in self.ks.tolist() if 1 < k < finest]
        if not ks:
            return
        top, rung = ks[-1], _rung(table, finest)
        centers, mass = table.centers[rung].astype(np.float64), table.mass[rung]
        between = squares_between(centers)
        draws, costs = self._rng.random((tasks, starts, finest)), np.zeros((tasks, top + 1))
        groups, work = np.zeros((tasks, top + 1, finest), np.int64), np.zeros((tasks, top + 4, finest))
        costs[:, ks] = np.inf
        self._run(
            lambda i: regroup(between, mass, draws[i], groups[i], costs[i], work[i]), range(tasks), tasks == 1
        )
        groups, costs = groups[costs.argmin(axis=0), np.arange(top + 1)], costs.min(axis=0)
        # Lloyd's iteration will recover some of what is lost by keeping the fine clusters whole.
        estimate, present = table.wcss[finest] + costs, self._best.wcss
        promising = [k for k in ks if 1e-6 * present[k] < abs(estimate[k] - present[k])]
        if promising := [k for k in promising if estimate[k] < 1.08 * present[k]]:
            shares = [(groups[k] == np.arange(k)[:, None]) * mass for k in promising]
            means = [share @ centers / np.maximum(share.sum(axis=1)[:, None], 1e-300) for share in shares]
            self._walk(self._shares(promising), self._table(means), tolerance=tolerance)

    def _shares(self, ks: Iterable[int]) -> list[Route]:
        """Independent fits, dealt into as many tasks as their size is worth."""
        steps = [(k, k) for k in ks]
        tasks = min(len(steps), 1 + self._points.rows.size * len(steps) // 2**19)
        return [steps[task::tasks] for task in range(tasks)]

    def _walk(
        self,
        routes: Sequence[Route],
        starts: Best | None = None,
        into: Best | None = None,
        tolerance: float = SEARCH_TOLERANCE,
    ) -> None:
        best, halt = into or self._best, self._workers.halt
        are_rivals = len(routes) > 1 and starts is None  # else no two write to the same rung

        def run(task: tuple[np.ndarray, np.ndarray]) -> Best:
            own = Best(*(part.copy() for part in best)) if are_rivals else best
            state = new_state(self._points, int(task[0].max()))
            walk(self._points, state, starts or own, own, *task, float(tolerance), halt)
            return own

        tasks = [
            (np.array(steps), self._rng.random((sum(max(1, k - source) for source, k in steps), CANDIDATES)))
            for steps in routes
        ]
        is_brief = len(tasks) == 1 and self._points.rows.size * tasks[0][0].sum() < 2**24
        for found in self._run(run, tasks, is_brief):
            if are_rivals:
                _copy(found, best, np.flatnonzero(found.wcss < best.wcss))

    def _run(self, function: Callable[[Any], Any], tasks: Iterable[Any], is_brief: bool) -> list[Any]:
        """A brief task is done here, sooner than a thread could be woken."""
        return list(map(function, tasks)) if is_brief else self._workers.map(function, tasks)

    def _empty(self, ks: Iterable[int]) -> Best:
        rows, sizes = self._points.rows, np.array(sorted(set(ks)))
        first = np.full(sizes[-1] + 1, -1)
        first[sizes] = sizes.cumsum() - sizes
        centers = np.zeros((sizes.sum(), rows.shape[1]), rows.dtype)
        return Best(np.full(len(first), np.inf), first, centers, np.zeros(len(centers)))

    def _widened(self, best: Best, ks: Iterable[int]) -> Best:
        wider = self._empty([*_fitted(best), *ks])
        _copy(best, wider, _fitted(best))
        return wider

    def _inward(self, centers: np.ndarray) -> np.ndarray:
        return ((centers - self._origin) / self._unit).clip(-1e15, 1e15)  # their squares must fit float32

    def _outward(self, table: Best, k: int) -> np.ndarray:
        return table.centers[_rung(table, k)] * self._unit + self._origin

    def _table(self, starts: Iterable[np.ndarray]) -> Best:
        by_k = {len(centers): centers for centers in starts}
        table = self._empty(by_k)
        for k, centers in by_k.items():
            table.wcss[k], table.centers[_rung(table, k)] = 0, centers
        return table
