"""A silhouette for every input row, however many there are."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from whichk.data.streams.stream import stacked
from whichk.engines.rows import ArrayRows, Block
from whichk.engines.threads import Workers
from whichk.fitting.fits import Fits
from whichk.fitting.sample import Sample
from whichk.methods import silhouette_samples

BUDGET = 2.5e10  # about the multiply-adds to spend, where that buys more than the least reference
LEAST_REFERENCE, LEAST_PER_CLUSTER = 1000, 50


def row_silhouettes(fits: Fits, sample: Sample, k: int) -> Any:
    """Exact for the rows of a whole sample. Any other row is measured against the sample."""
    if k == 1 or not sample.is_whole:
        return fits.rows.per_row(block_measure(fits, sample, k), fits.workers)
    if sample.n_counted == sample.n_usable:
        silhouettes = np.full(sample.n_rows, np.nan)
    else:  # rows of weight 0 are not in the sample
        silhouettes = np.array(fits.rows.per_row(block_measure(fits, sample, k), fits.workers))
    values, labels = fits.space.apply(sample.values), np.asarray(fits.labels_at(k))[sample.positions]
    silhouettes[sample.positions] = _among(values, labels, _weights(fits, sample), fits)
    return silhouettes


def block_measure(fits: Fits, sample: Sample, k: int) -> Callable[[Block], np.ndarray]:
    """A function, which pickles, for the silhouettes of any block's rows against rows of the sample."""
    if k == 1:
        return _undefined
    labels = _labels(fits, sample.values, k)
    size = max(LEAST_REFERENCE, int(BUDGET / sample.n_rows / (sample.values.shape[1] + 8)))
    rows = _from_each_cluster(labels, max(LEAST_PER_CLUSTER, size // k))
    reference = (
        fits.space.apply(sample.values[rows]),
        labels[rows],
        _weights(fits, sample)[rows],
    )
    # Only the fit in question travels with each task, and not the table.
    lone = replace(fits, by_k={k: fits[k]}, rows=ArrayRows(None), workers=Workers(1))
    return partial(_measure_block, fits=lone, k=k, reference=reference)


def _weights(fits: Fits, sample: Sample) -> np.ndarray:
    """An outlier has none, so that it plays no part in another row's silhouette."""
    weights = sample.weights * ~replace(fits, rows=ArrayRows(sample.observed)).outliers()
    return weights / weights.max()


def _undefined(block: Block) -> np.ndarray:
    return np.full(block.values.shape[0], np.nan)


def _labels(fits: Fits, values: Any, k: int) -> np.ndarray:
    return replace(fits, rows=ArrayRows(values)).labels_at(k)


def _from_each_cluster(labels: np.ndarray, most: int) -> np.ndarray:
    shuffled = np.random.default_rng(0).permutation(len(labels))
    return np.concatenate([shuffled[labels[shuffled] == label][:most] for label in np.unique(labels)])


def _measure_block(
    block: Block, fits: Fits, k: int, reference: tuple[Any, np.ndarray, np.ndarray]
) -> np.ndarray:
    """Rows join the reference with weight 0, so they are scored by it and leave it as it is."""
    known, known_labels, weights = reference
    labels, values = _labels(fits, block.values, k), fits.space.apply(block.values)
    if isinstance(values, np.ndarray):
        values = np.where(np.isnan(values), fits[k].centers[labels], values)
    silhouettes, labelled = _undefined(block), np.flatnonzero(labels >= 0)
    # Sparse rows are also measured against each other, and then equal parts waste the fewest pairs.
    step = max(len(labels), 1) if isinstance(values, np.ndarray) else len(weights)
    for start in range(0, len(labelled), step):
        rows = labelled[start : start + step]
        joint = (
            stacked([known, values[rows]]),
            np.r_[known_labels, labels[rows]],
            np.pad(weights, (0, len(rows))),
        )
        silhouettes[rows] = _among(*joint, fits)[len(weights) :]
    return silhouettes


def _among(values: Any, labels: np.ndarray, weights: np.ndarray, fits: Fits) -> np.ndarray:
    if not 1 < len(np.unique(labels[weights > 0])) < np.count_nonzero(weights):
        return np.zeros(len(labels))
    metric = "cosine" if fits.space.cosine else "euclidean"
    return silhouette_samples(
        values, labels, metric=metric, sample_weight=weights, n_jobs=fits.workers.n_jobs
    )
