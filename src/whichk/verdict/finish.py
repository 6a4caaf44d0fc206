"""From the partitions that the search judged, on a few thousand rows, to fits that cover every row."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from whichk.data.columns.space import Space, squared_norms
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
from whichk.verdict.decision import feasible_ks

STRAY_RADII = 4.5  # beyond a cluster's own radius, in one dimension; in more, its rows keep nearer to it
ROUNDING_ROOM = 1.01  # so that the farthest row with close neighbours is not itself an outlier
TOLERATED_PULL = 0.05  # the share of a cluster that strays may push into another


class Found(NamedTuple):
    """What the search hands over."""

    space: Space
    points: np.ndarray  # the sample's rows in that space, dense, and reduced if they are very wide
    core_rows: np.ndarray  # positions in `points`
    core_weights: np.ndarray  # above 1 in a small group that k-means would overlook
    partitions: Mapping[int, np.ndarray]  # the core's labels at some k, among them the anchor
    anchor: int  # the likeliest k or, if that is 1, the practical cut
    keeps_anchor: bool  # whether its partition stands even if another has a lower WCSS
    top: int  # the largest k of the result
    candidates: Sequence[int] = ()  # other k that could become the answer


class Finished(NamedTuple):
    fits: Fits
    study: Study
    top: int  # the largest k that was tried
    strays: np.ndarray  # positions in the table
    frozen: bool  # whether the strays were kept from moving the centres


def finish(found: Found, rows: Rows, sample: Sample, request: Request, workers: Workers) -> Finished:
    """Fits from k = 1 to past every candidate, and the study in which the methods judge them."""
    space, points, top, seed = found.space, found.points, found.top, request.seed
    check_room(sample, top)
    workers.report("Fitting all rows")
    fits: Fits
    if request.clusterer:
        is_stray, frozen = np.zeros(len(sample), bool), False
        fits, labels = fit_clusterer(request.clusterer, rows, space, sample, points, top, seed, workers)
    else:
        anchor, values = (
            max(k for k in (1, *found.partitions) if k <= min(found.anchor, top)),
            space.apply(sample.values),
        )
        starts, is_stray, frozen = _starts(found, sample.weights, anchor, seed, workers)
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
    found: Found,
    weights: np.ndarray,
    anchor: int,
    seed: int,
    workers: Workers,
) -> tuple[list[np.ndarray], np.ndarray, bool]:
    """Centres for k = 1..top, which points are strays, and whether the centres must ignore those.

    At `anchor` the partition stays the one that the evidence was about. That need not have the lowest
    WCSS, which may give a centre to a stray, or none to a small group.
    """
    rng, points, top = np.random.default_rng([seed, 5]), found.points, found.top
    partitions = {1: np.zeros(len(found.core_rows), np.intp), **found.partitions}
    own = {k: group_means(points[found.core_rows], labels, k) for k, labels in partitions.items() if k <= top}
    is_stray = _strays(points, found.core_rows, own[anchor])
    ladder, is_small = Ladder(points, weights, rng, workers), len(points) <= CONVERGED_ROWS
    if not is_stray.any():
        ladder.climb(top, best_effort(is_small)).adopt(list(own.values()))
        is_kept = found.keeps_anchor or found.core_weights.max() > 1 or not is_small
        own = {anchor: own[anchor]} if is_kept and anchor in ladder else {}
    elif top > len(own):
        ladder.climb(top, PLAIN)
    starts = [own[k] if k in own else ladder.centers(k) for k in range(1, top + 1) if k in own or k in ladder]
    tolerance = 0 if is_small else SEARCH_TOLERANCE
    settled = ladder.settle(starts, tolerance)
    if is_stray.any():
        clean = Ladder(points[~is_stray], weights[~is_stray], rng, workers).settle(starts, tolerance)
        without, within = nearest_centers(points[~is_stray], [clean[anchor - 1], settled[anchor - 1]])
        if (np.bincount(without, without != within) > TOLERATED_PULL * np.bincount(without)).any():
            return clean, is_stray, True
    return settled, is_stray, False


def _strays(points: np.ndarray, crowded: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """Rows many radii from their centre, and beyond every row of that cluster that has close neighbours."""
    labels = nearest_centers(points, [centers])[0]
    squares, k = squared_norms(points - centers[labels]), len(centers)
    own = labels[crowded]
    residuals = points[crowded] - centers[own]
    scatter = residuals.T @ residuals / (np.square(residuals).sum() or 1)
    dimension = 1 / (np.square(scatter).sum() or 1)
    limits = np.bincount(own, squares[crowded], k) / np.maximum(np.bincount(own, minlength=k), 1)
    limits *= (1 + STRAY_RADII / np.sqrt(dimension)) ** 2
    np.maximum.at(limits, own, ROUNDING_ROOM * squares[crowded])
    return squares > limits[labels]
