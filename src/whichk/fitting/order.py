"""An order of rows that depends on their values alone, so that shuffling a table cannot change its answer."""

from dataclasses import replace

import numpy as np

from whichk.engines.rows import BLOCK_CELLS, ArrayRows, Rows
from whichk.fitting.sample import SAMPLE_CELLS, Sample
from whichk.fitting.study import Study


def in_value_order(sample: Sample, rows: Rows | None = None) -> tuple[Sample, np.ndarray]:
    """`sample` `reordered` by its first column, then by a mix of all; and the positions that undo that."""
    columns = np.arange(sample.values.shape[1])
    mixes, step = (
        np.c_[np.cos(columns), columns == 0],
        BLOCK_CELLS * len(sample) // (sample.values.size + 1) + 1,
    )
    keys = [sample.values[start : start + step] @ mixes for start in range(0, len(sample), step)]
    order = np.lexsort(np.concatenate(keys).T)
    return reordered(sample, order, rows), order.argsort()


def reordered(sample: Sample, order: np.ndarray, rows: Rows | None) -> Sample:
    """`sample`, drawn from `rows`, in another order. Use it no further: a very wide one is moved in place."""
    values = sample.values
    is_wide = isinstance(values, np.ndarray) and values.size > SAMPLE_CELLS
    if not is_wide or not isinstance(rows, ArrayRows) or np.may_share_memory(values, rows.values):
        return sample.take(order, sample.weights[order])
    for columns in np.array_split(values, values.size // BLOCK_CELLS, axis=1):
        columns[:] = columns[order]
    return replace(replace(sample, values=values[:, :0]).take(order, sample.weights[order]), values=values)


def in_input_order(study: Study, back: np.ndarray) -> Study:
    """For the methods: a user's own may hold something else about each row, such as a target."""
    return study.take(back)
