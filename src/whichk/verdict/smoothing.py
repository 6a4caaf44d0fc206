"""What a table's way of recording adds to its shape, taken out before the evidence is weighed."""

from typing import Any

import numpy as np

from whichk.data.columns.space import Space
from whichk.fitting.sample import Sample

FEW_ROWS, FEW_VALUES = 12, 20


def smoothed(sample: Sample, space: Space, exact: Any, rng: np.random.Generator) -> Any:
    """The sample in `space`, as the evidence should see it. That is `exact` if nothing needs smoothing."""
    if not isinstance(exact, np.ndarray):
        return exact
    values = _unrounded(sample.values, rng)
    return exact if values is sample.values else space.apply(values)


def _unrounded(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rounded values spread over their rounding step, so that a grid does not pass for clusters."""
    gaps = np.sort(np.diff(np.sort(values[:: len(values) // 4000 + 1], axis=0), axis=0), axis=0)
    ties = (gaps == 0).sum(axis=0)
    rounded = np.flatnonzero((ties > 0.1 * len(gaps)) & (ties < len(gaps)))
    if not len(rounded):
        return values
    n_gaps = len(gaps) - ties[rounded]
    steps, usual = (gaps[ties[rounded] + n_gaps // part, rounded] for part in (10, 2))
    steps = steps * (
        (steps > 0.4 * usual) | (n_gaps < FEW_VALUES)
    )  # ties off any grid are copies, or a floor
    # A few rows, repeated, that leave most of their grid empty are points rather than rounded values.
    if (n_gaps < FEW_ROWS).all():
        n_distinct = len(np.unique(fingerprints(values, rng)))
        if (
            n_distinct <= FEW_ROWS
            and len(rounded) > 1
            and np.log(2 * n_distinct) <= np.log(n_gaps + 1).sum() + 1e-9
        ):
            steps = steps / 10
    values = values.astype(np.float64)
    values[:, rounded] += steps * (rng.random((len(values), len(rounded))) - 0.5)
    return values


def fingerprints(values: Any, rng: np.random.Generator) -> np.ndarray:
    """A number that equal rows share. Not by a matrix product, whose rounding depends on a row's place."""
    return (values * rng.random(values.shape[1])).sum(axis=1)
