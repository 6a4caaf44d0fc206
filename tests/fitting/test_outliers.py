"""One policy for outliers: they get a label, and change nothing else."""

import dask.array as da
import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_samples
from sklearn.preprocessing import normalize

import whichk

X, GROUP = make_blobs([400, 300, 200], centers=[[0, 0, 0], [12, 0, 0], [6, 10, 0]], random_state=0)


def means(rows, labels):
    return np.array([rows[labels == j].mean(axis=0) for j in range(labels.max() + 1)])


@pytest.mark.parametrize("distance", [60, 1e8])
def test_outliers_change_nothing_but_the_sizes(distance):
    far = distance * np.array([[1, 0, 0], [0, -1.5, 1], [-2, 1, 0]])
    methods = ["silhouette", "bic", "calinski_harabasz", "dunn"]
    plain, spoilt = (whichk.choose_k(rows, scale="none", methods=methods) for rows in (X, np.r_[X, far]))
    assert spoilt.strays.tolist() == np.flatnonzero(spoilt.outliers).tolist() == [900, 901, 902]
    assert not plain.outliers.any()
    assert np.array_equal(spoilt.sizes, np.bincount(spoilt.labels))
    assert spoilt.fits.n_outliers == 3
    np.testing.assert_allclose(spoilt.centers, means(X, GROUP), atol=1e-6)
    np.testing.assert_allclose(spoilt.variance_explained[:3], plain.variance_explained[:3], atol=1e-9)
    np.testing.assert_allclose(spoilt.silhouettes[:900], silhouette_samples(X, GROUP), atol=1e-6)
    assert spoilt.diagnostics.mean == pytest.approx(plain.diagnostics.mean)
    assert min(profile.stability for profile in spoilt.profiles) > 0.95
    for name in methods:
        assert spoilt.scores[name][2] == pytest.approx(plain.scores[name][2], rel=1e-5)


def test_the_curve_is_that_of_good_fits_on_the_other_rows():
    result = whichk.choose_k(np.r_[X, [[1e4, 0, 0], [0, 300, 0]]], scale="none")
    for k in (2, 3, 5, 8, 13):
        wcss, labels = result.at(k).wcss[k - 1], result.labels_at(k)[:900]
        assert wcss == pytest.approx(np.square(X - result.centers_at(k)[labels]).sum())
        assert wcss < 1.02 * KMeans(k, n_init=10, random_state=0).fit(X).inertia_


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("k", "n", "spread"), [(4, 100, 1), (2, 50, 0.2)])
def test_a_small_cluster_is_not_taken_for_outliers(k, n, spread, seed):
    rows = whichk.datasets.unequal_sizes(k, n, spread=spread, random_state=seed).X
    result = whichk.choose_k(rows, scale="none")
    assert not len(result.strays)
    assert result.wcss[k - 1] < 1.05 * KMeans(k, n_init=30, random_state=0).fit(rows).inertia_


@pytest.mark.parametrize("form", [np.asarray, lambda rows: da.from_array(rows, (15_000, 3))])
def test_every_outlier_of_a_sampled_table_is_flagged(form):
    rows, group = make_blobs(120_000, centers=[[0, 0, 0], [12, 0, 0], [6, 10, 0]], random_state=1)
    is_far = np.arange(len(rows)) % 600 == 0
    rows[is_far] = np.geomspace(60, 600, 200)[:, None] * normalize(
        np.random.default_rng(0).normal(size=(200, 3))
    )
    result = whichk.choose_k(form(rows), scale="none", methods="bic", k=range(1, 4))
    assert np.array_equal(np.asarray(result.outliers), is_far)
    assert result.fits.n_outliers == 200
    assert result.wcss[2] == pytest.approx(
        np.square(rows - means(rows[~is_far], group[~is_far])[group])[~is_far].sum()
    )


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_an_outlier_among_very_wide_rows(form):
    rows, group = make_blobs(150, 600, centers=3, random_state=0)
    rows[7, 11] = 1e5
    result = whichk.choose_k(form(rows), scale="none", k=3)
    assert result.strays.tolist() == [7]
    others = np.arange(150) != 7
    assert result.wcss[2] == pytest.approx(
        np.square(rows - means(rows[others], group[others])[group])[others].sum()
    )


def test_a_row_is_judged_by_the_cells_that_it_has():
    rows = np.r_[X, [[500, np.nan, 0], [np.nan, np.nan, 0]]]
    result = whichk.choose_k(rows, scale="none")
    assert result.strays.tolist() == np.flatnonzero(result.outliers).tolist() == [900]


def test_a_method_of_your_own_still_sees_every_row():
    seen = []
    whichk.choose_k(np.r_[X, [[1e4, 0, 0]]], k=3, methods=lambda points, _: seen.append(len(points)) or 0.0)
    assert seen == [901]


def test_the_estimators_inertia_counts_every_row():
    rows = np.r_[X, [[300, 0, 0]]]
    model = whichk.AutoKMeans(scale="none").fit(rows)
    assert len(model.result_.strays) == 1
    assert model.inertia_ == pytest.approx(np.square(rows - model.cluster_centers_[model.labels_]).sum())
