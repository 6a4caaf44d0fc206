"""How much each column does to tell the clusters apart."""

import numpy as np

from whichk.fitting.passes import group_means
from whichk.result.members import Members


def importance_of(members: Members) -> dict[str, float]:
    """Each column's share of the sum of squares between clusters, largest first."""
    between = between_by_column(members, [members.k])[0]
    shares = between / (between.sum() or 1)
    return {members.schema.columns[j]: float(shares[j]) for j in np.argsort(-shares, kind="stable")}


def between_by_column(members: Members, ks: list[int]) -> np.ndarray:
    """(ks, columns) sums of squares between clusters, in the space that was clustered, without outliers."""
    schema, space, weights = members.schema, members.fits.space, members.inlier_weights
    values, present = space.apply(members.observed), None
    if isinstance(values, np.ndarray) and members.sample.holes is not None:
        values, present = np.nan_to_num(values), (~np.isnan(values)).astype(np.float32)
    found = []
    for k in ks:
        labels = members.study.labels_at(k)
        sizes = np.bincount(labels, weights, k)[:, None]
        sums = group_means(values, labels, k, weights) * sizes
        counts = sizes if present is None else group_means(present, labels, k, weights) * sizes
        counts = np.maximum(counts, 1e-300)
        between = (counts * np.square(sums / counts - sums.sum(axis=0) / counts.sum(axis=0))).sum(axis=0)
        between, heights = np.split(between, [len(schema.features)])
        for place, height in zip(space.places, heights, strict=True):  # the globe's curve is in both halves
            halves = [place.latitude, place.longitude]
            between[halves] *= 1 + height / (between[halves].sum() or 1)
        found.append(np.bincount(schema.sources, between))
    return np.array(found)
