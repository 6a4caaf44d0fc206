import pickle

import numpy as np
import pandas as pd
import pytest
from result.tables import one_cloud, three_blobs
from scipy import sparse
from sklearn.metrics import silhouette_samples

import whichk
from whichk.data import limits
from whichk.result import snapshot

X, TRUTH = three_blobs()


@pytest.fixture(scope="module")
def result():
    return whichk.choose_k(X, scale="none")


def test_the_clusters_and_sums_of_squares_match_their_definitions(result):
    assert (result.k, result.segments, result.rows, result.metric) == (3, 3, len(X), "euclidean")
    assert np.array_equal(result.labels, TRUTH)
    assert result.sizes.tolist() == [120, 90, 60]
    means = np.array([X[i == TRUTH].mean(axis=0) for i in range(3)])
    np.testing.assert_allclose(result.centers, means)
    assert result.tss == pytest.approx(((X - X.mean(axis=0)) ** 2).sum())
    assert result.bss[2] == pytest.approx(((means[TRUTH] - X.mean(axis=0)) ** 2).sum())
    assert "silhouette" in result.support[3]
    assert all(len(curve) == len(result.ks) for curve in (*result.scores.values(), *result.errors.values()))


def test_another_k_does_not_borrow_the_verdict(result):
    other = result.at(7)
    assert (other.k, other.segments, other.structure, other.confidence) == (7, 7, "weak", None)
    assert "recommendation is k = 3" in other.headline
    assert not set(other.reasons) & set(result.reasons)
    assert np.array_equal(other.predict(X), result.labels_at(7))
    assert (len(other.profiles), len(other.centers), other.diagnostics.k) == (7, 7, 7)
    back = other.at(3)
    assert (back.structure, back.confidence, back.reasons) == ("clear", result.confidence, result.reasons)


@pytest.mark.parametrize("form", [np.asarray, lambda X: sparse.csr_array(np.c_[X, np.zeros((len(X), 600))])])
def test_a_k_beyond_the_curves_is_fitted_on_demand(form):
    result = whichk.choose_k(form(X), scale="none")
    last, far = len(result.ks), result.at(25)
    assert far.ks.tolist() == list(range(1, 26))
    assert np.array_equal(far.wcss[:last], result.wcss)
    assert (np.diff(far.wcss) < 0).all()
    assert far.wcss[-1] == pytest.approx(((X - far.centers[far.labels, :2]) ** 2).sum())
    assert np.isnan(far.scores["gap"][last:]).all()
    assert far.table().shape[0] == len(far.profiles) == 25
    assert len(result.ks) == last


@pytest.mark.parametrize(
    ("k", "message"), [(0, "between 1"), (2.5, "whole number"), ([2], "whole number"), (9, "distinct rows")]
)
def test_an_unusable_k_is_refused(k, message):
    with pytest.raises((ValueError, TypeError), match=message):
        whichk.choose_k(np.repeat([[0, 0], [5, 1], [9, 9]], 10, axis=0)).at(k)


def test_one_population_keeps_one_label_and_offers_a_cut():
    result = whichk.choose_k(one_cloud())
    assert (result.k, result.diagnostics) == (1, None)
    assert not result.labels.any()
    assert np.isnan(result.silhouettes).all()
    assert result.cut.k == result.segments == len(result.profiles) > 1
    assert (result.cut.structure, result.cut.confidence) == ("none", None)
    assert "not natural clusters" in result.profiles.title


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_silhouettes_of_a_small_table_are_exact(metric, form):
    result = whichk.choose_k(form(X), k=4, scale="none", metric=metric)
    expected = silhouette_samples(X, result.labels, metric=metric)
    np.testing.assert_allclose(result.silhouettes, expected, atol=1e-6)


def test_silhouettes_of_a_sampled_table_are_close_and_cover_every_row():
    rows, _ = three_blobs(7000)
    rows[5], rows[6, 0] = np.nan, np.nan
    result = whichk.choose_k(rows, k=3, methods="elbow", scale="none")
    assert np.flatnonzero(np.isnan(result.silhouettes)).tolist() == [5]
    assert result.silhouettes[6] > 0.7
    exact = whichk.silhouette_samples(rows[7:], result.labels[7:])
    assert np.abs(result.silhouettes[7:] - exact).max() < 0.02
    assert "silhouette is measured against" in " ".join(result.notes)


def test_profiles_name_what_sets_each_cluster_apart():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": 40 + X[:, 0], "spend": 900 + 50 * X[:, 1], "noise": rng.normal(size=len(X))})
    first, second, third = whichk.choose_k(frame, k=3, scale="standard").profiles
    assert (first.size, first.share) == (120, pytest.approx(120 / 270))
    np.testing.assert_allclose(third.center, frame[TRUTH == 2].mean())
    assert (second.traits[0].feature, third.traits[0].feature) == ("age", "spend")
    assert third.description.startswith("high spend (1,5")
    apart = frame.spend[TRUTH == 2].mean() - frame.spend[TRUTH != 2].mean()
    assert third.traits[0].effect == pytest.approx(apart / frame.spend.std(ddof=0))
    assert "noise" not in first.description + second.description + third.description
    assert first.stability > 0.95
    distances = (((frame - third.center) / frame.std()) ** 2).sum(axis=1)
    assert list(third.typical_rows) == distances.argsort()[:3].tolist()


def test_describe_counts_a_left_out_column_by_cluster():
    kinds = np.array(["ant", "bee", "bee"], object)[TRUTH]
    kinds[0] = None
    result = whichk.choose_k(pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "kind": kinds}), k=3)
    levels, counts = result.describe("kind")["kind"]
    assert dict(zip(levels, counts.T.tolist(), strict=True)) == {
        "ant": [119, 0, 0],
        "bee": [0, 90, 60],
        "(missing)": [1, 0, 0],
    }
    assert ["bee", "-", "100%", "(90)", "100%", "(60)", "56%", "(150)"] in map(
        str.split, str(result.describe(["kind"])).splitlines()
    )
    with pytest.raises(ValueError, match="not one of the left-out columns"):
        result.describe("x")


@pytest.mark.parametrize("form", [np.array, pd.DataFrame, sparse.csr_array])
def test_altering_the_input_later_changes_nothing(form, result):
    given = form(X.copy())
    later = whichk.choose_k(given, scale="none")
    (given.data if form is sparse.csr_array else given)[:] = 1
    assert np.array_equal(later.labels, TRUTH)
    np.testing.assert_allclose(later.silhouettes, result.silhouettes, atol=1e-6)


def test_input_too_large_to_copy_keeps_its_labels_and_notices_a_change(monkeypatch):
    monkeypatch.setattr(snapshot, "COPIED_CELLS", 10)
    given, truth = three_blobs(300)
    result = whichk.choose_k(given, methods="silhouette")
    assert len(set(result.labels_at(4))) == 4
    given += 100
    assert np.array_equal(result.labels, truth)
    assert np.array_equal(pickle.loads(pickle.dumps(result)).labels, truth)
    with pytest.raises(ValueError, match="X has been altered"):
        result.labels_at(4)


def test_it_pickles_with_a_lambda_among_its_methods():
    result = whichk.choose_k(X, methods=[lambda points, labels: -abs(labels.max() - 3.0)])
    bare = pickle.dumps(result)
    assert len(result.profiles) == result.diagnostics.k == result.k == 4
    assert len(pickle.dumps(result)) < len(bare) + 200
    assert str(pickle.loads(bare)) == str(result)
    assert np.array_equal(pickle.loads(bare).labels_at(3), TRUTH)


def test_centres_that_cannot_fit_in_memory_are_refused_before_the_search(monkeypatch):
    monkeypatch.setattr(limits, "memory_bytes", lambda: 16 * 10**9)
    stages = []
    words = sparse.random_array((2000, 300_000), density=1e-4, rng=0)
    with pytest.raises(ValueError, match=r"k up to 1,000 in 300,000 columns needs about .* Lower k"):
        whichk.choose_k(words, k=range(2, 1001), progress=lambda stage, _: stages.append(stage))
    assert set(stages) == {"Reading the rows"}
