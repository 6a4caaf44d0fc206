"""A close look at one clustering: which rows and clusters are weak, merged or chopped."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whichk.fitting.study import Study
from whichk.methods.silhouette import quality, study_silhouettes

UNEVEN = 5  # the largest cluster over the smallest
NEIGHBOURS = 3
MAX_SPLIT_ROWS = 2000
MIN_ROWS = 12  # to look for a valley among
DEEP, SHALLOW = 0.5, 0.75  # a valley's density over that of the lower peak beside it
SURE = 3  # standard errors
BINS, WINDOW_BINS, WINDOW_SPREADS = 400, 6, 1.5


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """The silhouettes of one clustering, and what they and the density between clusters show."""

    k: int
    values: np.ndarray  # the silhouette of each of `study.points`
    labels: np.ndarray
    cluster_means: np.ndarray
    sizes: np.ndarray  # over all rows
    mean: float
    badly_placed_share: float  # of rows that are nearer to another cluster than to their own
    merged: tuple[int, ...]  # clusters with a valley inside
    chopped: tuple[tuple[int, ...], ...]  # sets of clusters with no valley between them

    @property
    def quality(self) -> str:
        return quality(self.mean)

    @property
    def badly_placed(self) -> np.ndarray:
        """Positions in `values`."""
        return np.flatnonzero(self.values < 0)

    @property
    def below_average(self) -> tuple[int, ...]:
        return tuple(np.flatnonzero(self.cluster_means < self.mean - 1e-9).tolist())

    @property
    def uneven(self) -> bool:
        return bool(self.sizes.max() >= UNEVEN * self.sizes.min())

    @property
    def sentences(self) -> tuple[str, ...]:
        lines = [f"The mean silhouette at k = {self.k} is {self.mean:.2f}, which is {self.quality}."]
        if self.badly_placed_share:
            share = f"{self.badly_placed_share:.1%}" if self.badly_placed_share >= 0.001 else "Under 0.1%"
            lines.append(f"{share} of the rows are nearer to another cluster than to their own.")
        if self.below_average:
            verb = "is" if len(self.below_average) == 1 else "are"
            lines.append(f"{_clusters(self.below_average)} {verb} below the mean silhouette.")
        if self.uneven:
            small, large = self.sizes.argmin(), self.sizes.argmax()
            ratio = self.sizes[large] / self.sizes[small]
            lines.append(
                f"Sizes are uneven: cluster {large} is {ratio:,.0f} times as large as cluster {small}."
            )
        if self.merged:
            verb, pronoun = ("looks", "it") if len(self.merged) == 1 else ("look", "each")
            lines.append(f"{_clusters(self.merged)} {verb} merged: a clear gap runs through {pronoun}.")
        lines += [
            f"{_clusters(pieces)} look chopped from one group: no gap parts them." for pieces in self.chopped
        ]
        return tuple(lines)


def _clusters(numbers: Sequence[int]) -> str:
    *others, final = map(str, numbers)
    return f"Clusters {', '.join(others)} and {final}" if others else f"Cluster {final}"


def diagnose(study: Study, k: int) -> Diagnostics:
    """Examine the clustering at `k`, which must be from 2 to the largest k of the study."""
    if not 2 <= k <= len(study.ks):
        raise ValueError(f"k={k!r} has no silhouettes. Use a k from 2 to {len(study.ks)}.")
    labels, weights = study.labels_at(k), study.weights
    values = study_silhouettes(study, labels[None])[0]
    with np.errstate(invalid="ignore"):
        means = np.bincount(labels, values * weights, k) / np.bincount(labels, weights, k)
    shuffled = study.rng("diagnose").permutation(len(labels))
    members = [shuffled[labels[shuffled] == cluster] for cluster in range(k)]
    merged = study.workers.map(lambda j: _looks_merged(study, members[j], study.rng("merged", j)), range(k))
    return Diagnostics(
        k,
        values,
        labels,
        means,
        study.sizes[k - 1],
        float(np.average(values, weights=weights)),
        float(np.average(values < 0, weights=weights)),
        tuple(np.flatnonzero(merged).tolist()),
        _chopped(study, members),
    )


def _looks_merged(study: Study, rows: np.ndarray, rng: np.random.Generator) -> bool:
    """Split half the rows in two, and look for the valley in the other half, which did not shape it."""
    if len(rows) < MIN_ROWS:
        return False
    rows, counts = rows[:MAX_SPLIT_ROWS], np.zeros(3)
    for train, test in ((rows[::2], rows[1::2]), (rows[1::2], rows[::2])):
        fit = study.fitter(study.points[train], 2, rng, study.workers)
        sides, test_sides = fit.labels[1] == 1, fit.predict(study.points[test])[1] == 1
        counts += _valley(study, (train[~sides], train[sides]), (test[~test_sides], test[test_sides]))
    valley, peak, variance = counts
    return bool(valley < DEEP * peak and peak - valley > SURE * np.sqrt(variance))


def _chopped(study: Study, members: list[np.ndarray]) -> tuple[tuple[int, ...], ...]:
    large = [cluster for cluster, rows in enumerate(members) if len(rows) >= MIN_ROWS / 2]
    centres = np.array([study.points[members[cluster]].mean(axis=0) for cluster in large])
    pairs = {
        (min(cluster, large[other]), max(cluster, large[other]))
        for cluster, centre in zip(large, centres, strict=True)
        for other in np.linalg.norm(centres - centre, axis=1).argsort()[1 : NEIGHBOURS + 1]
    }
    group = np.arange(len(members))
    for a, b in pairs:
        even, odd = ((members[a][half::2], members[b][half::2]) for half in (0, 1))
        valley, peak, _ = _valley(study, even, odd) + _valley(study, odd, even)
        if valley > SHALLOW * peak:
            group[group == group[b]] = group[a]
    groups = {tuple(np.flatnonzero(group == number).tolist()) for number in group}
    return tuple(sorted(pieces for pieces in groups if len(pieces) > 1))


def _valley(study: Study, train: Sequence[np.ndarray], test: Sequence[np.ndarray]) -> np.ndarray:
    """The deepest dip between two sets of test rows, along the line that joins two sets of training rows.

    Returns the weight in a window there, that at the lower peak beside it, and their difference's variance.
    """
    if min(map(len, (*train, *test))) == 0:
        return np.zeros(3)
    start, end = (study.points[rows].mean(axis=0) for rows in train)
    sides = [(study.points[rows] - start) @ (end - start) for rows in test]
    low, high = sorted(side.mean() for side in sides)
    if low == high:
        return np.zeros(3)
    spread = np.sqrt(sum(len(side) * side.var() for side in sides) / sum(map(len, sides)))
    width = max(WINDOW_SPREADS * spread / WINDOW_BINS, (high - low) / (BINS / 4))
    bins = (
        np.floor((np.hstack(sides) - (low + high) / 2) / width).clip(-BINS / 2, BINS / 2).astype(int)
        + BINS // 2
    )
    weights = study.weights[np.hstack(test)]
    density, variance = (
        np.convolve(np.bincount(bins, part, BINS + 1), np.ones(WINDOW_BINS), "same")
        for part in (weights, weights**2)
    )
    peaks = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    between = np.flatnonzero(np.abs(np.arange(BINS + 1) - BINS // 2) * width <= (high - low) / 2)
    dip = between[(peaks - density)[between].argmax()]
    return np.array([density[dip], peaks[dip], variance[dip] + variance[density == peaks[dip]][0]])
