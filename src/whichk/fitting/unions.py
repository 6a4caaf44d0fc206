"""Clusterings for the k that were skipped: the next finer fit, with its closest clusters merged."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from whichk.data.columns.space import squared_norms
from whichk.fitting.fits import Fits
from whichk.kernels.merge import join_pairs


class Union(NamedTuple):
    finer: int  # the fitted k whose clusters were merged
    groups: np.ndarray  # the label of each of those
    wcss: float


def unions_between(fits: Fits) -> dict[int, Union]:
    """For each k between two of `fits`. It takes no pass over the rows."""
    return {
        k: union
        for low, high in pairwise(fits.by_k)
        if high > low + 1
        for k, union in _unions(fits, low, high)
    }


def _unions(fits: Fits, low: int, high: int) -> Iterator[tuple[int, Union]]:
    fit, merging = fits[high], np.zeros((3, high))
    means, mass, groups = fit.means.copy(), fit.mass.copy(), np.arange(high, dtype=np.int32)
    merging[0] = mass / mass.max()
    join_pairs((means - means[0]) / (np.ptp(means) or 1), merging, high, low + 1, 0.0)
    # What each cluster adds to the WCSS because its centre is not its mean, as with unit length.
    excess = mass * squared_norms(fit.centers - means)
    wcss, is_left = fit.wcss, np.ones(high, bool)
    for k, drop in zip(range(high - 1, low, -1), merging[0].argsort().tolist(), strict=False):
        pair = [keep := int(merging[1, drop]), drop]
        mean = (mass[pair] @ means[pair] / mass[pair].sum())[None]
        center = fits.space.as_centers(mean)
        wcss += mass[pair] @ squared_norms(means[pair] - center) - excess[pair].sum()
        means[keep], mass[keep], is_left[drop] = mean[0], mass[pair].sum(), False
        excess[keep] = mass[keep] * squared_norms(center - mean)[0]
        groups[groups == drop] = keep
        # Cutting up the coarser fit's clusters would do no worse than that fit.
        yield k, Union(high, (is_left.cumsum(dtype=np.int32) - 1)[groups], min(wcss, fits[low].wcss))
