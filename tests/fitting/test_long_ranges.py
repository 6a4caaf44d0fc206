"""A long range of k is fitted in strides, and still answers for every k."""

import pickle

import numpy as np
import pytest
from scipy.cluster.hierarchy import cut_tree, ward
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import whichk
from whichk.engines.threads import Workers
from whichk.fitting.ladder import QUICK, Ladder
from whichk.fitting.passes import nearest_centers
from whichk.fitting.unions import unions_between
from whichk.methods import Gap

X = make_blobs(1200, 4, centers=6, random_state=2)[0]


def within(rows, labels, cosine=False):
    means = np.array([rows[labels == j].mean(axis=0) for j in range(labels.max() + 1)])
    return np.square(
        rows - (means / np.linalg.norm(means, axis=1)[:, None] if cosine else means)[labels]
    ).sum()


@pytest.fixture(scope="module")
def result():
    return whichk.choose_k(X, k=range(2, 91), scale="none")


def test_a_ladder_reaches_a_large_k_through_few_rungs():
    rows, truth = make_blobs(4000, 16, centers=200, random_state=0)
    ladder = Ladder(rows, None, np.random.default_rng(0), Workers(1)).reach([200], QUICK)
    assert ladder.ks.sum() < 8 * 200
    assert ladder.wcss(200) == pytest.approx(within(rows, truth), rel=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_a_window_around_given_centres_holds_true_fits(seed):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(1500, 3)) + 6 * rng.normal(size=(120, 3))[rng.integers(120, size=1500)]
    ladder = Ladder(rows, None, rng, Workers(1)).adopt([rows[:120]]).reach(range(115, 126), QUICK)
    assert ladder.ks.tolist() == [1, *range(115, 128)]
    for k in range(115, 126):
        labels = nearest_centers(rows, [ladder.centers(k)])[0]
        assert ladder.wcss(k) == pytest.approx(np.square(rows - ladder.centers(k)[labels]).sum(), rel=1e-3)


def test_merging_single_rows_is_wards_method():
    rows = np.random.default_rng(0).normal(size=(40, 3))
    fits = whichk.sweep(rows, [1, 40])
    labels, tree = fits.labels_at(40), ward(rows)
    for k, union in unions_between(fits).items():
        assert adjusted_rand_score(cut_tree(tree, k).ravel(), union.groups[labels]) == 1
        assert union.wcss == pytest.approx(within(rows, union.groups[labels]))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_skipped_k_has_the_wcss_of_its_merged_clusters(metric):
    found = whichk.choose_k(X, k=range(2, 71), scale="none", metric=metric)
    study = found.study
    assert found.ks.tolist() == list(range(1, 71))
    assert (np.diff(found.wcss) <= 0).all()
    assert len(study.unions) > 30
    for k in study.unions:
        merged = within(study.inliers.points, study.inliers.labels_at(k), metric == "cosine")
        assert found.wcss[k - 1] == pytest.approx(
            min(merged, found.wcss[study.fitted[study.fitted < k][-1] - 1])
        )
        assert np.array_equal(study.sizes[k - 1], np.bincount(study.labels_at(k)))


def test_a_skipped_k_is_fitted_on_demand(result):
    k = min(result.study.unions, key=lambda k: abs(k - 61))
    at = result.at(k)
    assert at.wcss[k - 1] == pytest.approx(within(X, at.labels))
    assert at.wcss[k - 1] <= result.wcss[k - 1] < 1.08 * at.wcss[k - 1]
    assert at.wcss[k - 1] < 1.01 * KMeans(k, n_init=10, random_state=0).fit(X).inertia_
    assert np.array_equal(at.study.labels_at(k), at.labels)
    assert np.array_equal(at.study.labels_at(90), result.labels_at(90))
    assert len(at.profiles) == len(at.diagnostics.cluster_means) == k
    assert np.isnan(at.scores["silhouette"][k - 1])
    assert len(result.at(130).table()) == 130


def test_a_saved_model_holds_every_k_as_the_result_gives_it(result, tmp_path):
    result.save(tmp_path / "model.json")
    model, copy = whichk.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(result))
    assert np.array_equal(model.ks, result.ks)
    for k in (6, 23, 61, 89, 90):
        assert np.array_equal(model.at(k).predict(X), copy.labels_at(k))


def test_the_notes_say_what_was_spared(result):
    notes = " ".join(result.notes)
    assert result.k == result.picks["silhouette"] == result.picks["prediction_strength"] == 6
    assert f"{len(result.study.fitted)} of the 90 values of k were fitted" in notes
    assert "reference sets, at" in notes


def test_a_method_that_the_user_names_scores_every_k():
    found = whichk.choose_k(X[:400], k=range(2, 61), methods=["silhouette", Gap(n_refs=3)])
    assert np.isfinite([found.scores["silhouette"][1:], found.scores["gap"][1:]]).all()


@pytest.mark.parametrize("allowed", [[57, 83], range(61, 200)])
def test_the_answer_is_an_allowed_k(allowed):
    found = whichk.choose_k(X[:500], k=allowed)
    assert found.k == allowed[0] == len(found.sizes)


def test_a_range_longer_than_the_distinct_rows():
    assert whichk.choose_k(X[:77].repeat(3, axis=0), k=range(2, 200)).ks[-1] == 77


@pytest.mark.parametrize("n", [6, 9])
def test_k_is_capped_by_the_number_of_rows(n):
    assert f"k was capped at {n}, the number of rows." in whichk.choose_k(np.arange(n)).notes
