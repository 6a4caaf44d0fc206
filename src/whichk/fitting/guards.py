"""Refusals that need a look at the sample, made before the long work."""

from collections.abc import Sequence

import numpy as np

from whichk.data import Table
from whichk.data.limits import check_memory
from whichk.engines.threads import Workers
from whichk.fitting.routes import ks_to_fit
from whichk.fitting.sample import Sample, as_repeats, draw_sample, filled
from whichk.wording import column_label

CENTER_COPIES = 6  # starts, steps and means are all held during a pass over the rows
MOST_DRAWS = 3  # another is needed only where a sample shows a code for missing that was not known
LARGEST_SUM, LEAST_VALUE, LARGEST_WEIGHT = 1e306, 1e-151, 1e30


def checked_sample(table: Table, seed: int, top: int, workers: Workers) -> Sample:
    """The rows to search on, with no missing cell. There must be room for every k up to `top`."""
    workers.report("Reading the rows")
    sample = draw_sample(table.rows, seed, workers, is_steady=True)
    _check_magnitudes(sample, table.schema.features)
    check_room(sample, ks_to_fit(top, ()))
    return filled(as_repeats(sample))


def settled_sample(table: Table, seed: int, top: int, workers: Workers) -> tuple[Table, Sample]:
    """`checked_sample`, and the table with the kinds and the codes for missing that this sample shows."""
    for _ in range(MOST_DRAWS):
        sample, drawn_from = checked_sample(table, seed, top, workers), table.rows
        if (table := table.settled_by(sample.as_read)).rows is drawn_from:
            break
    return table, sample


def check_room(sample: Sample, ks: Sequence[int]) -> None:
    """Refuse if the centres for these k cannot fit in memory."""
    ks, width = [k for k in ks if k <= len(sample)] or [1], sample.values.shape[1]
    check_memory(
        CENTER_COPIES * 8 * width * sum(ks),
        f"Fitting k up to {max(ks):,} in {width:,} columns",
        "Lower k, or use fewer columns.",
    )


def _check_magnitudes(sample: Sample, features: Sequence[str]) -> None:
    """Refuse numbers whose weighted sum of squares would overflow or vanish."""
    if not 1 / LARGEST_WEIGHT <= (heaviest := sample.weights.max()) <= LARGEST_WEIGHT:
        raise ValueError(f"sample_weight reaches about {heaviest:.1g}. Scale the weights to be nearer to 1.")
    values, is_dense = sample.values, isinstance(sample.values, np.ndarray)
    cells = values if is_dense else values.data[:, None]
    peaks = np.maximum(np.fmax.reduce(cells, initial=0), -np.fmin.reduce(cells, initial=0))
    limit = float(np.sqrt(LARGEST_SUM / max(sample.weights.sum(), len(sample)) / len(features)))
    for j, peak in enumerate(peaks.tolist()):
        if peak > limit or 0 < peak < LEAST_VALUE:
            raise ValueError(
                f"The largest value in {column_label(features[j]) if is_dense else 'X'} is {peak:.3g}, too "
                "extreme to square. Change its unit or, if it stands for a missing value, make it NaN."
            )
