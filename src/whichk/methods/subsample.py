"""The unweighted sample on which the costly methods work."""

from dataclasses import dataclass

import numpy as np

from whichk.data.columns.space import unit_rows
from whichk.fitting.reduce import principal_axes
from whichk.fitting.study import Study
from whichk.methods.rules import check_count

DEFAULT_ROWS = 2000
ROWS_PER_CLUSTER = 40
COMPONENTS = 16


@dataclass(frozen=True, eq=False)
class Subsample:
    points: np.ndarray
    labels: np.ndarray  # (K, rows), from the fits on the whole table
    notes: tuple[str, ...]  # how it differs from the table; empty if it is the table


def check_max_rows(max_rows: int | None) -> None:
    if max_rows is not None:
        check_count("max_rows", max_rows, 10)


def draw(study: Study, max_rows: int | None, *, narrow: bool = True) -> Subsample:
    """At most `max_rows` rows and, if `narrow`, no more principal components than k-means needs."""
    k_max = len(study.ks)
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
        return Subsample(points, study.labels[:, rows], tuple(notes))

    return study.shared(("sample", size, width), compute)


def weighted_notes(study: Study) -> tuple[str, ...]:
    """For a method that scores all of `study.points`."""
    return () if study.is_whole else (f"Computed on {len(study.points):,} weighted rows.",)
