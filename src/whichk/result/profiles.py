"""What each cluster is: its size, its centre, what sets it apart, how stable it is, and its typical rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from whichk.data.columns.space import moments, squared_norms
from whichk.fitting.fits import Fits
from whichk.fitting.passes import group_means
from whichk.fitting.sample import Sample
from whichk.fitting.study import Study
from whichk.methods import cluster_stability
from whichk.wording import column_label, figure, grid, percent

MOST_TRAITS = 3
LEAST_EFFECT = 0.5  # standard deviations
TYPICAL_ROWS = 3


class Trait(NamedTuple):
    """A column in which one cluster differs from the others."""

    feature: str
    value: float  # at the cluster's centre, in the input's units
    overall: float  # at the centre of all rows
    effect: float  # the cluster's mean less that of the other rows, in standard deviations of the column

    def __str__(self) -> str:
        return f"{'high' if self.effect > 0 else 'low'} {column_label(self.feature)} ({figure(self.value)})"


@dataclass(frozen=True, eq=False)
class Profile:
    """One cluster."""

    cluster: int
    size: float  # rows, or their total weight
    share: float
    center: np.ndarray  # in the input's units, one value for each of the result's `features`
    traits: tuple[Trait, ...]
    stability: float  # the mean Jaccard index with its match in bootstrap samples; NaN if too small to tell
    typical_rows: tuple[int, ...]  # positions in the input of the rows nearest its centre

    @property
    def description(self) -> str:
        return in_words(self.traits)


class Profiles(tuple[Profile, ...]):
    """The profile of each cluster, in the order of their labels."""

    title: str

    def __repr__(self) -> str:
        rows = [
            (
                str(profile.cluster),
                figure(profile.size),
                percent(profile.share),
                "" if np.isnan(profile.stability) else f"{profile.stability:.2f}",
                f"{profile.description}; typical rows {', '.join(map(str, profile.typical_rows))}",
            )
            for profile in self
        ]
        return f"{self.title}\n{grid([('cluster', 'size', 'share', 'stability', 'set apart by'), *rows])}"


def title_of(k: int, is_cut: bool) -> str:
    if is_cut:
        return f"The practical cut into {k} segments (not natural clusters)"
    return f"The {k} clusters" if k > 1 else "All rows"


def in_words(traits: Sequence[Trait]) -> str:
    return ", ".join(map(str, traits)) or "near the average in every column"


def traits_of(
    fits: Fits, sample: Sample, labels: np.ndarray, features: Sequence[str], k: int
) -> list[tuple[Trait, ...]]:
    """Effects are measured in the space that was clustered, so a logged column is judged by its log."""
    values, weights = fits.space.apply(sample.values), sample.weights / sample.weights.sum()
    is_dense = isinstance(values, np.ndarray)
    if is_dense:
        values = values - values[0].astype(np.float64)
        values /= np.maximum(np.abs(values).max(axis=0), np.finfo(float).tiny)  # keeps squares in range
    (mean, spread), shares = moments(values, weights), np.bincount(labels, weights, k)[:, None]
    offsets = (group_means(values, labels, k, weights) - mean) * (shares > 0)
    differences = offsets / np.maximum(1 - shares, 1e-12)
    effects = differences / np.where(spread > 0, spread, np.inf)
    # Among sparse counts such as words, the largest effects are those of the rarest, which say little.
    strengths = np.abs(effects) * (np.abs(effects) >= LEAST_EFFECT) if is_dense else differences
    centers, overall = fits.centers_at(k), fits.centers_at(1)[0]
    return [
        tuple(
            Trait(features[j], float(centers[i, j]), float(overall[j]), float(effects[i, j]))
            for j in np.argsort(-strength, kind="stable")[:MOST_TRAITS]
            if strength[j] > 0 and k > 1
        )
        for i, strength in enumerate(strengths)
    ]


def profiles_of(
    fits: Fits, study: Study, sample: Sample, traits: Sequence[tuple[Trait, ...]], is_cut: bool
) -> Profiles:
    k = len(traits)
    sizes, centers = fits.sizes_at(k).tolist(), fits.centers_at(k)
    stability: Any = cluster_stability(study, k).tolist() if k > 1 else [1.0]
    typical = _typical_rows(study, sample.positions, k)
    profiles = Profiles(
        Profile(i, sizes[i], sizes[i] / sum(sizes), centers[i], traits[i], stability[i], typical[i])
        for i in range(k)
    )
    profiles.title = title_of(k, is_cut)
    return profiles


def _typical_rows(study: Study, positions: np.ndarray, k: int) -> list[tuple[int, ...]]:
    labels = study.labels_at(k)
    distances = squared_norms(study.points - group_means(study.points, labels, k, study.weights)[labels])
    distinct = np.unique(positions, return_index=True)[1]  # a weighted row is in the sample several times
    nearest = distinct[distances[distinct].argsort(kind="stable")]
    return [tuple(positions[nearest[labels[nearest] == i][:TYPICAL_ROWS]].tolist()) for i in range(k)]
