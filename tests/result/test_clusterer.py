import pickle

import numpy as np
import pytest
from result.tables import three_blobs
from scipy import sparse
from sklearn.cluster import DBSCAN, AgglomerativeClustering, Birch, KMeans
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score, silhouette_score

import whichk
from whichk.fitting import clusterer

X, TRUTH = three_blobs(30)
QUICK = {"methods": "silhouette", "scale": "none", "k": range(1, 6)}


def test_the_criteria_judge_the_clusterer_s_own_partitions():
    given = AgglomerativeClustering(n_clusters=9, linkage="complete")
    result = whichk.choose_k(X, k=range(1, 6), scale="none", clusterer=given)
    assert (result.k, result.confidence) == (3, None)
    assert (given.n_clusters, hasattr(given, "labels_")) == (9, False)
    assert np.array_equal(result.labels, TRUTH)
    for k in range(2, 6):
        own = AgglomerativeClustering(k, linkage="complete").fit_predict(X)
        assert adjusted_rand_score(own, result.labels_at(k)) == 1
        assert result.scores["silhouette"][k - 1] == pytest.approx(silhouette_score(X, own), abs=1e-6)
        assert result.wcss[k - 1] == pytest.approx(
            sum(X[own == i].var(axis=0).sum() * sum(own == i) for i in range(k))
        )
    assert set(result.skipped) == {"aic", "bic"}
    assert "k-means objective" in " ".join(result.notes)
    assert np.array_equal(pickle.loads(pickle.dumps(result)).predict(X + 0.01), TRUTH)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_rows_beyond_those_fitted_follow_shapes_that_k_means_cannot(form, monkeypatch):
    monkeypatch.setattr(clusterer, "MAX_ROWS", 400)
    rng = np.random.default_rng(0)
    ring, angles = np.repeat([0, 1], [600, 300]), rng.uniform(0, 2 * np.pi, 900)
    rings = np.c_[np.cos(angles), np.sin(angles)] * (4 - 3 * ring[:, None]) + rng.normal(0, 0.05, (900, 2))
    single = AgglomerativeClustering(linkage="single")
    result = whichk.choose_k(form(rings), clusterer=single, **QUICK | {"k": 2})
    assert np.array_equal(result.labels, ring)
    assert result.sizes.tolist() == [600, 300]
    np.testing.assert_allclose(result.centers[1], rings[ring == 1].mean(axis=0))
    assert result.predict([[0, 3.9], [1.1, 0]]).tolist() == [0, 1]


def test_round_minded_methods_do_not_outvote_a_clusterer_that_traces_rings():
    rings, ring = make_circles(400, noise=0.04, factor=0.4, random_state=0)
    result = whichk.choose_k(rings, clusterer=AgglomerativeClustering(linkage="single"))
    assert adjusted_rand_score(ring, result.labels) == 1


def test_missing_cells_weights_and_threads():
    rows, weights = X.copy(), np.random.default_rng(0).uniform(1, 2, len(X))
    rows[0], rows[70, 1] = np.nan, np.nan
    one, two = (
        whichk.choose_k(rows, clusterer=KMeans(), sample_weight=weights, n_jobs=n_jobs, **QUICK)
        for n_jobs in (1, 2)
    )
    assert np.array_equal(one.wcss, two.wcss)
    assert np.array_equal(one.at(3).sizes.round(6), np.bincount(TRUTH[1:], weights[1:]).round(6))
    assert one.labels.tolist() == [-1, *TRUTH[1:]]
    assert one.profiles[0].stability > 0.9


@pytest.mark.filterwarnings("ignore:Number of subclusters")
def test_the_range_stops_where_the_clusterer_does(tmp_path):
    result = whichk.choose_k(X, clusterer=Birch(threshold=3), **QUICK)
    assert result.ks.tolist() == [1, 2, 3]
    assert "capped at 3, the most clusters that Birch gave" in " ".join(result.notes)
    with pytest.raises(ValueError, match="Run choose_k again"):
        result.at(12)
    with pytest.raises(ValueError, match="Pickle the result"):
        result.save(tmp_path / "model.json")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (DBSCAN(), "with n_clusters"),
        (KMeans, "with n_clusters"),
        ("ward", "with n_clusters"),
        (AgglomerativeClustering(metric="precomputed", linkage="single"), "not precomputed"),
    ],
)
def test_what_cannot_be_used_is_refused(given, message):
    with pytest.raises((TypeError, ValueError), match=message):
        whichk.choose_k(X, clusterer=given)
