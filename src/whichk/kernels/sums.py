"""Sums of rows by label."""

import numpy as np

from whichk.kernels.jit import kernel


@kernel()
def add_rows(
    rows: np.ndarray, labelings: np.ndarray, starts: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> None:
    """The sums of each labeling's clusters begin at its entry in `starts`."""
    for m in range(len(labelings)):
        for i in range(len(rows)):
            c, weight = np.uint64(starts[m] + labelings[m, i]), weights[i]
            for j in range(rows.shape[1]):
                sums[c, j] += weight * rows[i, j]
