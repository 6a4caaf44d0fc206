"""The one loop: which scalings and which k to try next."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from whichk.data.columns.space import Space
from whichk.engines.threads import Workers
from whichk.fitting.kmeans import MAX_K
from whichk.fitting.reduce import dense_points
from whichk.fitting.sample import Sample
from whichk.verdict.core import build_core
from whichk.verdict.evidence import Evidence
from whichk.verdict.features import Measured
from whichk.verdict.network import Opinion, weigh
from whichk.verdict.smoothing import fingerprints, smoothed

FIRST_TOP = 12
LIKELY = 0.1  # the search goes past every k with such probabilities
MAX_HILLS = 300
MIN_ROWS_PER_SIGN = 8  # smaller clusters show gaps by chance
CORE_ROWS = 4000
ROWS_PER_CLUSTER = 25  # with fewer in the core, and more in the sample, the core is drawn again, larger
PAST_FACTOR, PAST_STEPS = 1.15, 3  # a k stands out only against a few larger ones
RISE, NEAR_PEAK = 0.01, 0.005  # changes in the mean silhouette below these are noise
SURE_VALLEY = 2.5  # standard errors, which chance seldom reaches
FEW_AXES, MAX_FAINT_HILLS = 6, 40  # in more axes, or beyond this count, chance makes density peaks
LEAP = 1.6  # where the clusters fill the whole range, small steps would only repeat work


def _past(k: float) -> int:
    """How far the search must go to see that nothing better follows k."""
    return int(PAST_FACTOR * k) + PAST_STEPS


class Trial:
    """One space, and the evidence gathered in it so far."""

    def __init__(self, space: Space, sample: Sample, seed: int, workers: Workers) -> None:
        self.space, self._sample, self._workers = space, sample, workers
        self._rng = np.random.default_rng([seed, 3])
        self._seed, exact = seed, space.apply(sample.values)
        values = smoothed(sample, space, exact, self._rng)
        self._points, self._is_exact = self._placed(values), values is exact
        self._distinct = len(np.unique(fingerprints(sample.values, self._rng)))
        self._start(CORE_ROWS)

    def exact_points(self) -> np.ndarray:
        """The sample in this space, without the smoothing that serves the evidence alone."""
        return self._points if self._is_exact else self._placed(self.space.apply(self._sample.values))

    @property
    def measured(self) -> Measured:
        return Measured(self.space.name, self.evidence.curves, self.evidence.overall)

    @property
    def limit(self) -> int:
        """The largest k worth trying unasked: beyond it, clusters would have under two rows."""
        return min(MAX_K, self._distinct, max(1, len(self.evidence.core.rows) // 2))

    def extend(self, top: int) -> None:
        if top * ROWS_PER_CLUSTER > self._core_rows and len(self._sample) > self._core_rows:
            self._start(2 * top * ROWS_PER_CLUSTER)
        self._asked = top
        self.evidence.extend(top)

    def wanted_top(self, favourite: int) -> int:
        """A higher top if there are signs of clusters beyond the present one, else 0."""
        top, curves, overall = self.evidence.top, self.evidence.curves, self.evidence.overall
        if top < self._asked or top >= self.limit:
            return 0
        seen, hills = float(favourite), 0
        if overall["rows"] >= MIN_ROWS_PER_SIGN * top:
            widths, last = curves["silhouette"], slice(top * 3 // 4, top)
            is_rising = widths[last].max() > np.nanmax(widths[: top // 2 + 1]) + RISE
            is_peaking = widths[last].max() > np.nanmax(widths) - NEAR_PEAK
            # Finer and finer cuts also drift upwards, but have no gaps to show for it.
            has_gaps = top <= FIRST_TOP or np.median(curves["best_surprise"][last]) > SURE_VALLEY
            rise = np.nanargmax(widths) + 1 if is_rising and is_peaking and has_gaps else 0
            seen = max(seen, int(rise), np.median(curves["islands"][last]))
            if overall["spanned"] < FEW_AXES:  # many groups in few columns look even at first
                hills = int(
                    max(min(_past(overall["hills_1"]), MAX_HILLS), min(overall["hills_0"], MAX_FAINT_HILLS))
                )
        if max(_past(seen), hills) <= top:
            return 0
        is_saturated = seen >= 0.9 * top - 1
        return min(self.limit, max(_past(seen) + 2, hills, int(LEAP * top) * is_saturated))

    def _placed(self, values: Any) -> np.ndarray:
        return dense_points(values, np.random.default_rng([self._seed, 4]))

    def _start(self, core_rows: int) -> None:
        self._core_rows = core_rows
        core = build_core(
            self._points, self._sample.weights, core_rows, self.space.cosine, self._rng, self._workers
        )
        self.evidence = Evidence(core, self._rng, self._workers)


def gather(trials: Sequence[Trial], favourites: Callable[[], Sequence[int]], workers: Workers) -> None:
    """Start small, and widen each trial while its evidence asks for it."""
    tops = [min(FIRST_TOP, trial.limit) for trial in trials]
    while any(tops):
        for trial, top in zip(trials, tops, strict=True):
            if top:
                workers.report(f"Weighing k up to {top}")
                trial.extend(top)
        tops = [trial.wanted_top(k) for trial, k in zip(trials, favourites(), strict=True)]


def search(sample: Sample, spaces: Sequence[Space], seed: int, workers: Workers) -> tuple[Trial, Opinion]:
    """The trial in the space that shows the clusters best, and the probabilities of every space and k.

    The allowed k play no part, so that no range can change the probabilities.
    """
    workers.report("Looking for groups")
    trials = [Trial(space, sample, seed, workers) for space in spaces]
    opinions: list[Opinion] = []

    def favourites() -> list[int]:
        opinions.append(weigh([trial.measured for trial in trials]))
        return [
            int(np.flatnonzero(probabilities > LIKELY).max(initial=0)) + 1
            for probabilities in opinions[-1].probabilities
        ]

    gather(trials, favourites, workers)
    opinion = opinions[-1]
    return (
        trials[-1] if opinion.k == 1 else trials[opinion.probabilities[:, opinion.k - 1].argmax()],
        opinion,
    )
