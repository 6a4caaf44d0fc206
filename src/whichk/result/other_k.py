"""Fits at a k that was skipped or lies beyond those studied, for when a user asks for one."""

from dataclasses import replace
from typing import Any

import numpy as np

from whichk.engines.rows import ArrayRows
from whichk.fitting.fits import CONVERGED_ROWS, Fits, fit_all_rows
from whichk.fitting.guards import check_room
from whichk.fitting.kmeans import lifted
from whichk.fitting.ladder import PLAIN, SEARCH_TOLERANCE, Ladder
from whichk.fitting.passes import group_means, labels_under
from whichk.fitting.polish import Fit
from whichk.fitting.routes import ks_to_fit
from whichk.fitting.sample import Sample
from whichk.fitting.study import Study, over_every_k
from whichk.methods import Curve

SAVING_BUDGET = 4e10  # multiply-adds of one pass for all the skipped k: fitting them takes seconds
MOST_SAVED_NUMBERS = 2e6  # about 40 MB


def widened(fits: Fits, study: Study, sample: Sample, k: int) -> tuple[Fits, Study]:
    """`fits` and `study` with a fit at `k`. The fits that they held stay as they were."""
    if not study.fitter.is_kmeans:
        raise ValueError(
            f"The clusterer was fitted up to k={fits.ks[-1]}. Run choose_k again with k={k} allowed."
        )
    new = (
        _Filler(fits, study, sample).skipped(k)
        if k in study.unions
        else _Filler(fits, study, sample).beyond(k)
    )
    centers = [fit.centers for fit in new.values()]
    labels = labels_under(ArrayRows(sample.values), fits.space, centers, fits.workers)
    labels = np.insert(study.labels, [study.fitted.searchsorted(k)], labels, axis=0)
    fits = replace(fits, by_k=dict(sorted({**fits.by_k, **new}.items())))
    return fits, replace(study, **over_every_k(fits), labels=labels, _shared={})


def saved_centers(fits: Fits, study: Study, sample: Sample) -> dict[int, np.ndarray]:
    """The centres that `widened` gives at every k or, if that is too much to fit and store, those at hand."""
    by_k, numbers = dict(fits.by_k), sum(study.unions) * sample.values.shape[1]
    if 0 < numbers <= min(MOST_SAVED_NUMBERS, SAVING_BUDGET / sample.n_rows):
        filler = _Filler(fits, study, sample)
        for k in study.unions:
            by_k |= filler.skipped(k)
    return {k: by_k[k].centers for k in sorted(by_k)}


class _Filler:
    def __init__(self, fits: Fits, study: Study, sample: Sample) -> None:
        self._fits, self._study, self._sample, self._inliers = fits, study, sample, study.inliers
        self._ladder = Ladder(self._inliers.points, self._inliers.weights, study.rng("widen"), study.workers)

    def skipped(self, k: int) -> dict[int, Fit]:
        """From the merged clusters that stood in for it, whichever other k were asked for."""
        tolerance = 0 if len(self._sample) <= CONVERGED_ROWS else SEARCH_TOLERANCE
        return self._on_all_rows(self._ladder.settle([self._means(k)], tolerance), k)

    def beyond(self, k: int) -> dict[int, Fit]:
        last = len(self._study.ks)
        check_room(self._sample, ks := [each for each in ks_to_fit(k, ()) if each > last])
        ladder = self._ladder.adopt([self._means(last)]).reach(ks, PLAIN)
        return self._on_all_rows([ladder.centers(each) for each in ks if each in ladder], k)

    def _means(self, k: int) -> np.ndarray:
        return group_means(self._inliers.points, self._inliers.labels_at(k), k, self._inliers.weights)

    def _on_all_rows(self, starts: list[np.ndarray], k: int) -> dict[int, Fit]:
        fits, study, sample = self._fits, self._study, self._sample
        if starts and sample.values.shape[1] > study.points.shape[1]:
            rows = ArrayRows(sample.values, sample.weights * ~study.outliers)
            starts = lifted(starts, study.points, rows, fits.space, fits.workers)
        # The next coarser fit leads, so that no new one can have a higher WCSS.
        leader = fits[fits.ks[fits.ks < k][-1]]
        more = fit_all_rows(
            fits.rows, fits.space, sample, starts, fits.workers, fence=fits.fence, leader=leader
        )
        if more.ks[-1] < k:
            aside = ", apart from its outliers" if fits.fence else ""
            raise ValueError(f"k={k} needs more distinct rows than X has{aside}. Lower k.")
        return dict(list(more.by_k.items())[1:])


def padded(curve: Curve, top: int) -> Curve:
    """`curve`, undefined from its last k up to `top`."""
    last = len(curve.scores)

    def pad(values: Any) -> Any:
        is_over_k = (
            isinstance(values, np.ndarray) and set(values.shape) == {last} and values.dtype.kind == "f"
        )
        return np.pad(values, (0, top - last), constant_values=np.nan) if is_over_k else values

    details = {name: pad(values) for name, values in curve.details.items()}
    return replace(curve, scores=pad(curve.scores), errors=pad(curve.errors), details=details)
