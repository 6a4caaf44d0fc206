"""An order of rows that depends on their values alone, so that shuffling a table cannot change its answer."""

import numpy as np

from whichk.fitting.sample import Sample
from whichk.fitting.study import Study


def in_value_order(sample: Sample) -> tuple[Sample, np.ndarray]:
    """`sample` sorted by its first column, then by a mix of all; and the positions that undo that."""
    columns = np.arange(sample.values.shape[1])
    order = np.lexsort((sample.values @ np.c_[np.cos(columns), columns == 0]).T)
    return sample.take(order, sample.weights[order]), order.argsort()


def in_input_order(study: Study, back: np.ndarray) -> Study:
    """For the methods: a user's own may hold something else about each row, such as a target."""
    return study.take(back)
