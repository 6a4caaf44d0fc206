"""Tables that the tests of the result share."""

from pathlib import Path

import numpy as np

import whichk

PENGUINS = Path(whichk.__file__).parent / "examples" / "penguins.csv"


def three_blobs(m=60, seed=0):
    """Groups of 2m, 1.5m and m rows, in that order, which is also the order of their labels."""
    truth = np.repeat([0, 1, 2], [2 * m, 3 * m // 2, m])
    centers = np.array([[0, 0], [14, 0], [7, 13]])
    return centers[truth] + np.random.default_rng(seed).normal(size=(len(truth), 2)), truth


def one_cloud():
    return np.random.default_rng(0).normal(size=(400, 2))
