import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.metrics import silhouette_score

import whichk
from whichk import datasets

every_generator = pytest.mark.parametrize("make", datasets.GENERATORS.values())


def means(data):
    return np.array([data.X[data.labels == j].mean(axis=0) for j in range(data.k)])


@every_generator
def test_the_rows_and_clusters_are_those_asked_for(make):
    for k in range(1, 11):
        for rows in (k, 53):
            data = make(k, rows)
            assert data.X.shape == (rows, 2)
            assert np.isfinite(data.X).all()
            assert data.k == len(set(data.labels)) == (1 if make is datasets.no_clusters else k)


@every_generator
def test_the_seed_alone_decides_the_points(make):
    assert np.array_equal(make(random_state=3).X, make(random_state=3).X)
    assert not np.array_equal(make(random_state=3).X, make(random_state=4).X)


def test_spread_and_rows_leave_the_clusters_in_place():
    narrow, wide = datasets.blobs(5, 5000, spread=0.5), datasets.blobs(5, 8000, spread=2)
    assert means(narrow) == pytest.approx(means(wide), abs=0.2)
    assert (wide.X - means(wide)[wide.labels]).std() == pytest.approx(2, rel=0.03)


@pytest.mark.parametrize("seed", range(5))
def test_each_shape_is_what_its_name_says(seed):
    assert silhouette_score(*datasets.blobs(7, random_state=seed)) > 0.7
    assert 0.3 < silhouette_score(*datasets.overlapping(random_state=seed)) < 0.55
    closest, second = np.sort(pdist(means(datasets.close_pair(10, random_state=seed))))[:2]
    assert second > 1.8 * closest
    sizes = np.bincount(datasets.unequal_sizes(random_state=seed).labels)
    assert sizes.max() > 10 * sizes.min()
    long = datasets.stretched(random_state=seed)
    assert np.linalg.cond(np.cov(long.X[long.labels == 0].T)) > 8
    apart = np.sort(pdist(means(datasets.nested(random_state=seed))))
    assert apart[6] > 2.5 * apart[5]  # two groups of three have six near pairs
    points, labels = datasets.rings(random_state=seed)
    radii = np.linalg.norm(points, axis=1)
    assert radii[labels == 0].max() < radii[labels == 1].min()


def test_the_close_pair_fools_the_elbow_but_not_the_silhouette():
    picks = whichk.choose_k(datasets.close_pair().X, range(1, 11), methods=["elbow", "silhouette"]).picks
    assert picks == {"elbow": 4, "silhouette": 5}


@pytest.mark.parametrize(
    "arguments",
    [
        {"n_clusters": 0},
        {"n_clusters": 11},
        {"n_rows": 2},
        {"spread": 0},
        {"spread": np.nan},
        {"random_state": -1},
    ],
)
def test_bad_arguments_are_named(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        datasets.blobs(**arguments)


def test_penguins():
    table = datasets.penguins()
    assert table.shape == (344, 8)
    assert dict(table["species"].value_counts().rows()) == {"Adelie": 152, "Gentoo": 124, "Chinstrap": 68}
    assert table["body_mass_g"].null_count() == 2
