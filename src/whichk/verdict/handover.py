"""What the search hands to the fits on all rows: its partitions, and how far the curves must go."""

import numpy as np

from whichk.engines.threads import Workers
from whichk.fitting.kmeans import MAX_K
from whichk.request import Request
from whichk.verdict.cut import MAX_CUT, NO_CUT, Cut, practical_cut
from whichk.verdict.decision import MAX_CANDIDATES, counted_peaks, goes_by_peaks, likely_ks
from whichk.verdict.finish import Found
from whichk.verdict.search import Search

MIN_TOP = 10
SHOWN = 0.05  # the curves go past every k with such a probability
PAST_FACTOR, PAST_STEPS = 1.2, 3
UNEVEN = 2.5  # times the k that even clusters would need to keep within max_cluster_size
SHARPENED_COLUMNS = 8  # in so many, the lowest WCSS often follows noise that the judged partition ignored


def handed_over(search: Search, request: Request, workers: Workers) -> tuple[Found, Cut]:
    opinion, evidence = search.opinion, search.evidence
    view, core, anchor, cut = evidence.view, evidence.core, opinion.k, NO_CUT
    points, partitions, peaks = view.exact_points, dict(evidence.labels), counted_peaks(search)
    keeps_anchor = evidence.figure("guided", anchor) > 0 or core.points.shape[1] >= SHARPENED_COLUMNS
    anchor = 1 if search.is_adrift or (goes_by_peaks(search) and not peaks) else anchor
    if anchor == 1 or peaks:
        ks = np.arange(1, MAX_CUT + 1) if request.allowed is None else request.allowed
        ks = ks[ks <= min(view.n_distinct, max(2, len(view.rows) // 2))]
        cut = practical_cut(view.plain_points, view.weights, ks, request.seed, workers)
    if anchor == 1 and cut.merits:
        labels = np.zeros(len(points), np.int32)
        labels[view.rows] = cut.labels
        anchor, keeps_anchor = int(cut.labels.max()) + 1, False
        partitions[anchor] = labels[core.rows]
    anchor = max(k for k in partitions if k <= anchor)
    candidates = [*peaks, *likely_ks(search)]
    top = _top(
        search, request, view.weights.sum(), peaks if search.is_adrift else candidates[:MAX_CANDIDATES]
    )
    fits = partitions, anchor, keeps_anchor, top, candidates
    return Found(view.space, points, core.rows, core.weights, *fits), cut


def _top(search: Search, request: Request, n_rows: float, listed: list[int]) -> int:
    """The largest k to fit on all rows: the user's, or enough to show the curves past every candidate."""
    if request.allowed is not None:
        return int(request.allowed[-1])
    shown = (np.flatnonzero(search.opinion.by_k >= SHOWN) + 1).tolist()
    likely = 1 if search.is_adrift else max([search.opinion.k, *shown])
    needed = int(UNEVEN * n_rows / request.size_limits(n_rows)[1])
    return min(MAX_K, max(MIN_TOP, int(PAST_FACTOR * likely) + PAST_STEPS, needed, *listed))
