"""Sums of rows by label."""

import numpy as np

from whichk.kernels.jit import kernel


@kernel()
def add_rows(rows: np.ndarray, labels: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(rows)):
        for j in range(rows.shape[1]):
            sums[labels[i], j] += weights[i] * rows[i, j]
