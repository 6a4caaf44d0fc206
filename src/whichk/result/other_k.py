"""Fits beyond the k that were studied, for when a user asks for one."""

from dataclasses import replace
from typing import Any

import numpy as np

from whichk.fitting.fits import Fits, fit_all_rows
from whichk.fitting.guards import check_room
from whichk.fitting.kmeans import lifted
from whichk.fitting.ladder import PLAIN, Ladder
from whichk.fitting.passes import nearest_centers
from whichk.fitting.sample import Sample
from whichk.fitting.study import Study
from whichk.methods import Curve


def widened(fits: Fits, study: Study, sample: Sample, top: int) -> tuple[Fits, Study]:
    """`fits` and `study` carried on to k = `top`. What they held stays as it was."""
    check_room(sample, top)
    last, values = len(fits.ks), fits.space.apply(sample.values)
    if not study.fitter.is_kmeans:
        raise ValueError(f"The clusterer was fitted up to k={last}. Run choose_k again with k={top} allowed.")
    ladder = Ladder(study.points, sample.weights, study.rng("widen"), study.workers).climb(top, PLAIN)
    starts = [ladder.centers(k) for k in range(last + 1, min(top, ladder.top) + 1)]
    if starts and values.shape[1] > study.points.shape[1]:
        starts = lifted(starts, study.points, values, sample.weights)
    # The last fit leads, so that no new one can have a higher WCSS.
    more = fit_all_rows(fits.rows, fits.space, sample, [fits[last].centers, *starts], fits.workers)
    if more.ks[-1] < top:
        raise ValueError(f"k={top} needs more distinct rows: X fills {more.ks[-1]} clusters. Lower k.")
    new = {k: more[k] for k in range(last + 1, top + 1)}
    fits = replace(fits, by_k={**fits.by_k, **new})
    labels = np.vstack([study.labels, nearest_centers(values, [fit.centers for fit in new.values()])])
    sizes = [fit.sizes for fit in fits.by_k.values()]
    return fits, replace(study, wcss=fits.wcss, sizes=sizes, labels=labels, _shared={})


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
