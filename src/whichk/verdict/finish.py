"""From the partitions that the search judged, on a few thousand rows, to fits that cover every row."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from whichk.data.columns.space import Space, squared_norms
from whichk.engines.rows import ArrayRows, Block, Rows
from whichk.engines.threads import Workers
from whichk.fitting.clusterer import fit_clusterer
from whichk.fitting.fits import CONVERGED_ROWS, SMALL_CELLS, Fits, fit_all_rows
from whichk.fitting.guards import check_room
from whichk.fitting.kmeans import KMeansFitter, lifted
from whichk.fitting.ladder import SEARCH_TOLERANCE, Ladder, best_effort
from whichk.fitting.outliers import Fence, flagger, small_clusters, spread_dimension
from whichk.fitting.passes import group_means, labels_under, nearest_centers, squares_to
from whichk.fitting.polish import means_under
from whichk.fitting.routes import EVERY_K_UP_TO, ks_to_fit
from whichk.fitting.sample import Sample
from whichk.fitting.study import Study, over_every_k
from whichk.request import Request
from whichk.verdict.decision import MAX_CANDIDATES, feasible_ks

TOLERATED_PULL = 0.05  # the share of a cluster that a small, far group may push into another
SURE_SHARE = 0.04  # of the table: a group this large is a cluster, whatever it does to the others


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
    candidates: Sequence[int] = ()  # other k that could become the answer, likeliest first


class Finished(NamedTuple):
    fits: Fits
    study: Study
    top: int  # the largest k that was tried
    strays: np.ndarray  # the positions in the table of the sample's outliers


def finish(found: Found, rows: Rows, sample: Sample, request: Request, workers: Workers) -> Finished:
    """Fits from k = 1 to past every candidate, and the study in which the methods judge them."""
    space, points, top, seed = found.space, found.points, found.top, request.seed
    candidates = _candidates(found, request)
    ks = list(range(1, top + 1)) if _needs_every_k(found, request, sample) else ks_to_fit(top, candidates)
    if request.allowed is not None and len(request.allowed) <= EVERY_K_UP_TO:
        ks = sorted({*ks, *request.allowed.tolist()})
    check_room(sample, ks)
    workers.report("Fitting all rows")
    fits: Fits
    if request.clusterer:
        fits, labels = fit_clusterer(request.clusterer, rows, space, sample, points, top, seed, workers)
        is_outlier = np.zeros(len(sample), bool)
    else:
        fits, is_outlier = _fit_kmeans(found, rows, sample, ks, request, workers)
        centers = [fit.centers for fit in fits.by_k.values()]
        labels = labels_under(ArrayRows(sample.values), space, centers, workers)
    study = Study(
        **over_every_k(fits),
        n_columns=sample.values.shape[1],
        points=points,
        weights=sample.weights,
        labels=labels,
        allowed=feasible_ks(fits, request),
        fitter=request.clusterer or KMeansFitter(),
        cosine=space.cosine,
        seed=seed,
        workers=workers,
        outliers=is_outlier,
        positions=sample.positions,
        candidates=candidates,
    )
    return Finished(fits, study, top, np.unique(sample.positions[is_outlier]))


def _candidates(found: Found, request: Request) -> list[int]:
    """The allowed k that lie nearest to the search's own, and the least."""
    allowed = np.arange(1, found.top + 1) if request.allowed is None else request.allowed
    wanted = np.array([1, found.anchor, *found.candidates[:MAX_CANDIDATES]])
    return np.unique(allowed[np.abs(allowed - wanted[:, None]).argmin(axis=1)]).tolist()


def _needs_every_k(found: Found, request: Request, sample: Sample) -> bool:
    """Whether any k could become the answer: methods vote, or the anchor's clusters break a size limit."""
    total = sample.weights.sum()
    (low, high), labels = request.size_limits(total), found.partitions[found.anchor]
    sizes = np.bincount(labels) * total / len(labels)
    return request.by_vote or sizes.min() < low or sizes.max() > high


def _fit_kmeans(
    found: Found, rows: Rows, sample: Sample, ks: list[int], request: Request, workers: Workers
) -> tuple[Fits, np.ndarray]:
    """The fits at `ks`, and which of the sample's rows are outliers."""
    space, points, rng = found.space, found.points, np.random.default_rng([request.seed, 5])
    partitions = {1: np.zeros(len(found.core_rows), np.intp), **found.partitions}
    core, anchor = points[found.core_rows], found.anchor
    own = {k: group_means(core, partitions[k], k) for k in ks if k in partitions}
    judged = group_means(core, partitions[anchor], anchor)
    fence, is_outlier = None, np.zeros(len(sample), bool)
    if request.need is None:  # else a far row has to be served like any other
        fence, is_outlier = _outliers(found, sample, judged, rng, workers)
    if is_outlier.any() and request.allowed is not None:
        # A k that the user insists on may need every row.
        is_outlier &= len(np.unique(points[~is_outlier], axis=0)) >= request.allowed[0]
    kept = ~is_outlier if is_outlier.any() else slice(None)
    ladder = Ladder(points[kept], sample.weights[kept], rng, workers)
    is_small = len(points) <= CONVERGED_ROWS
    # A large k is nearer to the search's partitions than to the k below it.
    ladder.adopt([centers for k, centers in own.items() if k > EVERY_K_UP_TO])
    ladder.reach(ks, effort := best_effort(is_small and points.size <= SMALL_CELLS))
    ladder.adopt([centers for k, centers in own.items() if k <= EVERY_K_UP_TO])
    starts = {k: ladder.centers(k) for k in ks if k in ladder}
    if len(starts) < len(ks):  # the distinct rows ran out, perhaps within a stride
        last = min(len(np.unique(points[kept], axis=0)), found.top)
        starts |= {last: ladder.centers(last)} if last in ladder.reach([last], effort) else {}
    # The lowest WCSS may give a centre to a few far rows, or none to a small group.
    if anchor in starts and (found.keeps_anchor or found.core_weights.max() > 1 or fence or not is_small):
        [starts[anchor]] = ladder.settle([judged], SEARCH_TOLERANCE)
    centers = list(starts.values())
    if is_small and not space.cosine:  # by angle, they will move again anyway
        centers = ladder.settle(centers, 0)
    if sample.values.shape[1] > points.shape[1]:
        centers = lifted(
            centers, points, ArrayRows(sample.values, sample.weights * ~is_outlier), space, workers
        )
    fence = fence if is_outlier.any() else None
    return fit_all_rows(rows, space, sample, centers, workers, anchor=anchor, fence=fence), is_outlier


def _outliers(
    found: Found, sample: Sample, centers: np.ndarray, rng: np.random.Generator, workers: Workers
) -> tuple[Fence | None, np.ndarray]:
    """The fence around the core's clusters, if a row lies outside it, and which rows are outliers."""
    space, points, core = found.space, found.points, found.core_rows
    labels = nearest_centers(points[core], [centers])[0]
    residuals = points[core] - centers[labels]
    dimension, observed = spread_dimension(residuals), ArrayRows(sample.observed)
    balls, squares = centers, squared_norms(residuals)
    radius = squares.mean()
    if sample.values.shape[1] > points.shape[1]:  # other rows cannot be reduced alike
        balls, squares = _in_full(sample, space, core, labels, len(centers), workers)
    fence = Fence.around(balls, labels, squares, dimension)
    is_outlier = observed.per_row(flagger(space, fence), workers)
    if not is_outlier.any():
        return None, is_outlier
    # Copies of one row are no cluster, however many.
    far = np.flatnonzero(is_outlier)
    _, first, copies = np.unique(points[far], axis=0, return_index=True, return_inverse=True)
    far, shares = far[first], np.bincount(copies.ravel(), sample.weights[far]) / sample.weights.sum()
    for group in small_clusters(points[far], shares, radius):
        wider = fence.with_ball(space.apply(sample.values[far[group]]).mean(axis=0))
        left = observed.per_row(flagger(space, wider), workers)
        if shares[group].sum() < SURE_SHARE:
            ladder = Ladder(points[~left], sample.weights[~left], rng, workers)
            pulled = nearest_centers(points[core], ladder.settle([centers], SEARCH_TOLERANCE))[0]
            if (np.bincount(labels, labels != pulled) > TOLERATED_PULL * np.bincount(labels)).any():
                continue
        fence, is_outlier = wider, left
    return fence, is_outlier


def _in_full(
    sample: Sample, space: Space, core: np.ndarray, labels: np.ndarray, k: int, workers: Workers
) -> tuple[np.ndarray, np.ndarray]:
    """The core's k means, and its rows' squared distances to them, over every column."""
    of_sample, weights = (
        np.zeros(len(sample), np.intp),
        np.bincount(core, minlength=len(sample)).astype(float),
    )
    of_sample[core], rows = labels, ArrayRows(sample.values, weights)
    [means] = means_under(rows, space, [(k, of_sample)], workers)

    def measure(block: Block) -> np.ndarray:
        own = of_sample[block.start : block.start + block.values.shape[0]]
        return squares_to(space.apply(block.values), means, own)

    return means, rows.per_row(measure, workers)[core]
