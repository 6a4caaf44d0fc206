"""A close look at one clustering: which rows and clusters are weak, hold two groups or share one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whichk.fitting.neighbours import components, normalised
from whichk.fitting.study import Study
from whichk.fitting.valleys import find_valleys
from whichk.methods.silhouette import quality, study_silhouettes
from whichk.wording import joined

UNEVEN = 5  # the largest cluster over the smallest
MIN_ROWS = 12  # to look for a valley among
MAX_SPLIT_ROWS = 2000
DEEP = 0.5  # the share of the density that a clear valley lacks
SURE, VERY_SURE = 3, 4.5  # standard errors
EVEN_SEPARATION = 3.5  # in standard deviations, between the halves of an evenly spread group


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
        lines = [f"The mean silhouette at k = {self.k} is {self.mean:.3f}, which is {self.quality}."]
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
            each, pronoun = ("seems", "it") if len(self.merged) == 1 else ("each seem", "each")
            lines.append(
                f"{_clusters(self.merged)} {each} to hold two groups: "
                f"a valley with few rows runs through {pronoun}."
            )
        lines += [
            f"{_clusters(pieces)} seem to be pieces of one group: no valley parts them."
            for pieces in self.chopped
        ]
        return tuple(lines)


def _clusters(numbers: Sequence[int]) -> str:
    return f"Cluster{'s' * (len(numbers) > 1)} {joined(list(map(str, numbers)))}"


def diagnose(study: Study, k: int) -> Diagnostics:
    """Examine the clustering at `k`, which must be from 2 to the largest k of the study."""
    if not 2 <= k <= len(study.ks):
        raise ValueError(f"k={k!r} has no silhouettes. Use a k from 2 to {len(study.ks)}.")
    labels, weights = study.labels_at(k), study.weights * ~study.outliers
    values = study_silhouettes(study, labels[None])[0]
    with np.errstate(invalid="ignore"):
        means = np.bincount(labels, values * weights, k) / np.bincount(labels, weights, k)
    rows = _distinct(study)
    points, own = study.points[rows], labels[rows]
    merged = study.workers.map(
        lambda j: _looks_merged(study, points[own == j], study.rng("merged", j)), range(k)
    )
    return Diagnostics(
        k,
        values,
        labels,
        means,
        study.sizes[k - 1],
        float(np.average(values, weights=weights)),
        float(np.average(values < 0, weights=weights)),
        tuple(np.flatnonzero(merged).tolist()),
        _chopped(points, own, k),
    )


def _distinct(study: Study) -> np.ndarray:
    """The rows to look for valleys among. The copies that stand for a weight are no further evidence."""
    rows = np.flatnonzero(~study.outliers)
    return rows if study.positions is None else rows[np.unique(study.positions[rows], return_index=True)[1]]


def _looks_merged(study: Study, points: np.ndarray, rng: np.random.Generator) -> bool:
    points = points[rng.permutation(len(points))[:MAX_SPLIT_ROWS]]
    if len(points) < MIN_ROWS:
        return False
    sides = study.fitter(points, 2, rng, study.workers).labels[1]
    if np.bincount(sides, minlength=2).min() < MIN_ROWS / 3:
        return False
    valleys = find_valleys(normalised(points), sides, 2)
    needed = SURE if valleys.separation[0] > EVEN_SEPARATION + 0.5 else VERY_SURE
    return bool(valleys.parted[0] and valleys.depth[0, 1] > DEEP and valleys.surprise[0, 1] > needed)


def _chopped(points: np.ndarray, labels: np.ndarray, k: int) -> tuple[tuple[int, ...], ...]:
    valleys = find_valleys(normalised(points), labels, k)
    large = (np.bincount(labels, minlength=k)[valleys.pairs] >= MIN_ROWS / 2).all(axis=1)
    group = components(k, *valleys.pairs[large & ~valleys.parted].T)
    return tuple(
        tuple(np.flatnonzero(group == first).tolist()) for first in np.flatnonzero(np.bincount(group) > 1)
    )
