"""From the partitions that the search judged, on a few thousand rows, to fits that cover every row."""

from typing import NamedTuple

import numpy as np

from whichk.data.space import squared_norms
from whichk.engines.rows import Rows
from whichk.engines.threads import Workers
from whichk.fitting.fits import CONVERGED_ROWS, Fits, fit_all_rows
from whichk.fitting.kmeans import lifted
from whichk.fitting.ladder import Ladder
from whichk.fitting.passes import group_means, nearest_centers
from whichk.fitting.reduce import MAX_COLUMNS
from whichk.fitting.sample import Sample
from whichk.search import Trial


class Finished(NamedTuple):
    fits: Fits
    points: np.ndarray  # the sample's rows in the clustered space, reduced if very wide
    labels: np.ndarray  # (K, sample rows)
    strays: np.ndarray  # positions in the sample
    frozen: bool  # whether the strays were kept from moving the centres


def finish(
    trial: Trial, rows: Rows, sample: Sample, top: int, anchor: int, seed: int, workers: Workers
) -> Finished:
    """Fits at k = 1..top. The one at `anchor` stays the partition that the evidence was about.

    That need not be the one of lowest WCSS, which may give a centre to a stray or none to a small group.
    """
    workers.report("Fitting all rows")
    rng, core, points = np.random.default_rng([seed, 5]), trial.evidence.core, trial.exact_points()
    judged = [group_means(points[core.rows], labels, k) for k, labels in enumerate(trial.evidence.labels, 1)]
    starts, anchor = judged[:top], min(anchor, len(judged), top)
    is_stray = _strays(
        points, core.rows, judged[anchor - 1], min(core.dimension, trial.evidence.overall["spanned"])
    )
    ladder, is_small = Ladder(points, sample.weights, rng, workers), len(points) <= CONVERGED_ROWS
    is_guided = core.weights.max() > 1 or trial.evidence.curves["guided"][anchor - 1] > 0
    if is_small and not is_stray.any() and not is_guided:
        ladder.climb(top, chains=2, rounds=2).adopt(starts)
        starts = []
    elif top > len(starts):
        ladder.climb(top, chains=2)
    starts += [ladder.centers(k) for k in range(len(starts) + 1, min(top, ladder.top) + 1)]
    tolerance, frozen = 0 if is_small else 2e-5, False
    settled = ladder.settle(starts, tolerance)
    if is_stray.any():
        clean = Ladder(points[~is_stray], sample.weights[~is_stray], rng, workers).settle(starts, tolerance)
        without, within = nearest_centers(points[~is_stray], [clean[anchor - 1], settled[anchor - 1]])
        if frozen := bool((np.bincount(without, without != within) > 0.05 * np.bincount(without)).any()):
            settled = clean
    values = trial.space.apply(sample.values)
    if values.shape[1] > MAX_COLUMNS:
        settled = lifted(settled, points, values, sample.weights * ~(is_stray & frozen))
    fits = fit_all_rows(rows, trial.space, sample, settled, workers, anchor=anchor, frozen=frozen)
    labels = nearest_centers(values, [fit.centers for fit in fits.by_k.values()])
    return Finished(fits, points, labels, np.flatnonzero(is_stray), frozen)


def _strays(points: np.ndarray, crowded: np.ndarray, centers: np.ndarray, dimension: float) -> np.ndarray:
    """Rows many radii from their centre, and beyond every row of that cluster that has close neighbours."""
    labels = nearest_centers(points, [centers])[0]
    squares, k = squared_norms(points - centers[labels]), len(centers)
    own = labels[crowded]
    limits = np.bincount(own, squares[crowded], k) / np.maximum(np.bincount(own, minlength=k), 1)
    limits *= (1 + 4.5 / np.sqrt(dimension)) ** 2
    np.maximum.at(limits, own, 1.01 * squares[crowded])
    return squares > limits[labels]
