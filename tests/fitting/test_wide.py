"""A large, wide table is reduced and ordered without copies of it."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

import whichk
from whichk.data.columns.space import Space
from whichk.engines.threads import Workers
from whichk.fitting.reduce import placed_points


@pytest.mark.parametrize("cosine", [False, True])
def test_reducing_by_blocks_keeps_the_distances_of_rows_in_few_directions(cosine):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 5)) @ rng.normal(size=(5, 4000)) + 3
    space = Space(factors=rng.uniform(1, 3, 4000), cosine=cosine)
    points = placed_points(X, space, rng, Workers())
    np.testing.assert_allclose(pdist(points[::20]), pdist(space.apply(X[::20])), rtol=1e-6)


def test_the_table_is_untouched_and_the_sample_is_in_its_order():
    rng, group = np.random.default_rng(0), np.arange(1100) % 3
    X = rng.standard_normal((1100, 7700), np.float32) + rng.standard_normal((3, 7700), np.float32)[group]
    before = X.copy()
    result = whichk.choose_k(X, k=3, scale="none", methods="silhouette")
    assert np.array_equal(X, before)
    assert np.array_equal(result.sample.values, X)
    assert np.array_equal(result.sample.positions, np.arange(1100))
    assert np.array_equal(result.study.labels_at(3), result.labels)
    assert adjusted_rand_score(group, result.labels) == 1
