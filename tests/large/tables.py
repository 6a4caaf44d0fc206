import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

CENTERS = np.array([[0, 0, 0], [20, 0, 0], [0, 20, 0], [0, 0, 20], [40, 40, 40]], float)


def blobs(n_rows, n_rare=0):
    """Four even clusters in order, and then `n_rare` rows of a fifth."""
    truth = np.r_[np.arange(n_rows - n_rare) * 4 // (n_rows - n_rare), np.full(n_rare, 4)]
    return CENTERS[truth] + np.random.default_rng(0).normal(size=(n_rows, 3)).round(4), truth


def assert_same_answer(found, expected):
    assert (found.k, found.rows, found.columns) == (expected.k, expected.rows, expected.columns)
    assert_allclose(found.wcss, expected.wcss, rtol=1e-9)
    assert_allclose(found.centers, expected.centers, atol=1e-9)
    assert_array_equal(np.asarray(found.labels), expected.labels)
