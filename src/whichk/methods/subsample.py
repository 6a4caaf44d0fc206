"""The unweighted sample on which the costly methods work."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whichk.data.columns.space import unit_rows
from whichk.fitting.kmeans import KMeansFitter
from whichk.fitting.ladder import BRISK
from whichk.fitting.reduce import principal_axes
from whichk.fitting.routes import EVERY_K_UP_TO, MAX_STRIDE, around, strided
from whichk.fitting.study import Study
from whichk.methods.rules import check_count

DEFAULT_ROWS = 2000
ROWS_PER_CLUSTER = 40
COMPONENTS = 16
BRIEF_ROWS, BRIEF_ROWS_PER_CLUSTER, BRIEF_FIRST_KS = 1000, 25, 12


@dataclass(frozen=True, eq=False)
class Subsample:
    points: np.ndarray
    notes: tuple[str, ...]  # how it was drawn and reduced; empty if it is the table, less any outliers
    study: Study
    rows: np.ndarray  # positions in that study's points

    def labels_at(self, k: int) -> np.ndarray:
        """From the fit on the whole table."""
        return self.study.labels_at(k, self.rows)

    @cached_property
    def labels(self) -> np.ndarray:
        """(K, rows)"""
        return np.array([self.labels_at(k) for k in self.study.ks])


def check_max_rows(max_rows: int | None) -> None:
    if max_rows is not None:
        check_count("max_rows", max_rows, 10)


def draw(
    study: Study, max_rows: int | None, *, narrow: bool = True, with_outliers: bool = False
) -> Subsample:
    """At most `max_rows` rows and, if `narrow`, no more principal components than k-means needs."""
    study, k_max = study if with_outliers else study.inliers, len(study.ks)
    size = max_rows or max(DEFAULT_ROWS, ROWS_PER_CLUSTER * k_max)
    # K centres span fewer than K directions, and those lead the principal components.
    width = max(COMPONENTS, k_max) if narrow and study.fitter.is_kmeans else np.inf

    def compute() -> Subsample:
        rows = study.subsample(size)
        points, notes = study.points[rows], []
        if len(rows) < len(study.points) or not study.is_whole:
            notes.append(f"Computed on a random sample of {len(rows):,} rows.")
        if points.shape[1] > 1.5 * width:
            points = points if study.cosine else points - points.mean(axis=0)
            points = points @ principal_axes(points)[:, : int(width)]
            points = unit_rows(points) if study.cosine else points
            notes.append(f"Computed on the first {points.shape[1]} principal components.")
        return Subsample(points, tuple(notes), study, rows)

    return study.shared(("sample", size, width), compute)


def brief_rows(study: Study) -> int:
    """The size of the sample for the default methods, which do not decide k."""
    return max(BRIEF_ROWS, BRIEF_ROWS_PER_CLUSTER * len(study.ks))


def brief_ks(study: Study) -> np.ndarray:
    """The k at which the default methods fit resamples: in a long range, the first, a few, and the likely."""
    top, fitted = len(study.ks), study.fitted
    if top <= EVERY_K_UP_TO:
        return fitted
    strides = fitted[fitted.searchsorted(strided(BRIEF_FIRST_KS, top, MAX_STRIDE), "right") - 1]
    return np.intersect1d(fitted, [*range(BRIEF_FIRST_KS), *strides, *around(study.candidates, top)])


def brisk(study: Study, *, regroups: bool = True) -> Study:
    """The study, with refits that stop a little sooner."""
    fitter = KMeansFitter(BRISK._replace(regroups=regroups))
    return replace(study, fitter=fitter) if study.fitter.is_kmeans else study


def covering(labels: np.ndarray, order: np.ndarray, size: int, least: int) -> tuple[np.ndarray, np.ndarray]:
    """The first `size` rows of `order`, and more from any cluster that has under `least` among them.

    Also gives each row's weight: 1, or less where its cluster had to be drawn more heavily.
    """
    ordered, sizes = labels[order], np.bincount(labels)
    by_cluster, rank = ordered.argsort(kind="stable"), np.empty(len(order), np.intp)
    rank[by_cluster] = np.arange(len(order)) - (sizes.cumsum() - sizes)[ordered[by_cluster]]
    is_short = np.bincount(ordered[:size], minlength=len(sizes)) < np.minimum(least, sizes)
    rows = order[(np.arange(len(order)) < size) | (rank < least)]
    shares = sizes * min(1, size / len(order)) / np.clip(sizes, 1, least)
    return rows, np.where(is_short, shares, 1)[labels[rows]]


def weighted_notes(study: Study) -> tuple[str, ...]:
    """For a method that scores all of `study.points`."""
    return () if study.is_whole else (f"Computed on {len(study.points):,} weighted rows.",)
