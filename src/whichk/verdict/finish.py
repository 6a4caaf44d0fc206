"""From the partitions that the search judged, on a few thousand rows, to fits that cover every row."""

from typing import NamedTuple

import numpy as np

from whichk.data.columns.space import squared_norms
from whichk.engines.rows import Rows
from whichk.engines.threads import Workers
from whichk.fitting.clusterer import fit_clusterer
from whichk.fitting.fits import CONVERGED_ROWS, Fits, fit_all_rows
from whichk.fitting.guards import check_room
from whichk.fitting.kmeans import KMeansFitter, lifted
from whichk.fitting.ladder import PLAIN, SEARCH_TOLERANCE, Ladder, best_effort
from whichk.fitting.passes import group_means, nearest_centers
from whichk.fitting.sample import Sample
from whichk.fitting.study import Study
from whichk.request import Request
from whichk.verdict.decision import feasible_ks, practical_cut, top_to_fit
from whichk.verdict.evidence import Evidence
from whichk.verdict.network import Opinion
from whichk.verdict.search import Trial

STRAY_RADII = 4.5  # beyond a cluster's own radius, in one dimension; in more, its rows keep nearer to it
ROUNDING_ROOM = 1.01  # so that the farthest row with close neighbours is not itself an outlier
TOLERATED_PULL = 0.05  # the share of a cluster that strays may push into another


class Finished(NamedTuple):
    fits: Fits
    study: Study
    top: int  # the largest k that was tried
    strays: np.ndarray  # positions in the table
    frozen: bool  # whether the strays were kept from moving the centres


def finish(
    trial: Trial, opinion: Opinion, rows: Rows, sample: Sample, request: Request, workers: Workers
) -> Finished:
    """Fits from k = 1 to past every candidate, and the study in which the methods judge them."""
    top = top_to_fit(opinion, request, sample.weights.sum())
    check_room(sample, top)
    workers.report("Fitting all rows")
    space, points, seed = trial.space, trial.exact_points(), request.seed
    fits: Fits
    if request.clusterer:
        is_stray, frozen = np.zeros(len(sample), bool), False
        fits, labels = fit_clusterer(request.clusterer, rows, space, sample, points, top, seed, workers)
    else:
        anchor = opinion.k if opinion.k > 1 else practical_cut(trial.evidence, np.arange(1, top + 1))
        anchor, values = min(anchor, trial.evidence.top, top), space.apply(sample.values)
        starts, is_stray, frozen = _starts(trial.evidence, points, sample.weights, top, anchor, seed, workers)
        if values.shape[1] > points.shape[1]:
            starts = lifted(starts, points, values, sample.weights * ~(is_stray & frozen))
        fits = fit_all_rows(rows, space, sample, starts, workers, anchor=anchor, frozen=frozen)
        labels = nearest_centers(values, [fit.centers for fit in fits.by_k.values()])
    study = Study(
        wcss=fits.wcss,
        sizes=[fit.sizes for fit in fits.by_k.values()],
        n_columns=sample.values.shape[1],
        points=points,
        weights=sample.weights,
        labels=labels,
        allowed=feasible_ks(fits, request),
        fitter=request.clusterer or KMeansFitter(),
        cosine=space.cosine,
        seed=seed,
        workers=workers,
    )
    return Finished(fits, study, top, np.unique(sample.positions[is_stray]), frozen)


def _starts(
    evidence: Evidence,
    points: np.ndarray,
    weights: np.ndarray,
    top: int,
    anchor: int,
    seed: int,
    workers: Workers,
) -> tuple[list[np.ndarray], np.ndarray, bool]:
    """Centres for k = 1..top, which points are strays, and whether the centres must ignore those.

    At `anchor` the partition stays the one that the evidence was about. That need not have the lowest
    WCSS, which may give a centre to a stray, or none to a small group.
    """
    rng, core = np.random.default_rng([seed, 5]), evidence.core
    starts = [group_means(points[core.rows], labels, k) for k, labels in enumerate(evidence.labels[:top], 1)]
    is_stray = _strays(
        points, core.rows, starts[anchor - 1], min(core.dimension, evidence.overall["spanned"])
    )
    is_guided = core.weights.max() > 1 or evidence.curves["guided"][anchor - 1] > 0
    ladder, is_small = Ladder(points, weights, rng, workers), len(points) <= CONVERGED_ROWS
    if not is_stray.any():
        ladder.climb(top, best_effort(is_small)).adopt(starts)
        kept = anchor if is_guided or not is_small else 0
        starts = [own if k == kept else ladder.centers(k) for k, own in enumerate(starts[: ladder.top], 1)]
    elif top > len(starts):
        ladder.climb(top, PLAIN)
    starts += [ladder.centers(k) for k in range(len(starts) + 1, min(top, ladder.top) + 1)]
    tolerance = 0 if is_small else SEARCH_TOLERANCE
    settled = ladder.settle(starts, tolerance)
    if is_stray.any():
        clean = Ladder(points[~is_stray], weights[~is_stray], rng, workers).settle(starts, tolerance)
        without, within = nearest_centers(points[~is_stray], [clean[anchor - 1], settled[anchor - 1]])
        if (np.bincount(without, without != within) > TOLERATED_PULL * np.bincount(without)).any():
            return clean, is_stray, True
    return settled, is_stray, False


def _strays(points: np.ndarray, crowded: np.ndarray, centers: np.ndarray, dimension: float) -> np.ndarray:
    """Rows many radii from their centre, and beyond every row of that cluster that has close neighbours."""
    labels = nearest_centers(points, [centers])[0]
    squares, k = squared_norms(points - centers[labels]), len(centers)
    own = labels[crowded]
    limits = np.bincount(own, squares[crowded], k) / np.maximum(np.bincount(own, minlength=k), 1)
    limits *= (1 + STRAY_RADII / np.sqrt(dimension)) ** 2
    np.maximum.at(limits, own, ROUNDING_ROOM * squares[crowded])
    return squares > limits[labels]
