"""Each formula against its definition, worked out another way."""

import numpy as np
import pytest
from methods.studies import TRIANGLE, blobs, curve, study_of, with_curve
from numpy.testing import assert_allclose
from scipy import sparse, stats
from scipy.spatial.distance import pdist
from sklearn import metrics
from sklearn.mixture import GaussianMixture

import whichk
from whichk.methods import BIC, CrossValidation, Elbow, Gabriel, Gap, Jump, Stability, evaluate, resolve
from whichk.methods.agreement import Overlaps, best_matches
from whichk.methods.gap import gap_statistic
from whichk.methods.indices import INDICES

BENT = [1000, 500, 150, 60, 52, 46, 42, 39]


@pytest.mark.parametrize(
    ("options", "k"),
    [
        ({}, 3),
        ({"rule": "first_difference"}, 4),
        ({"rule": "second_difference"}, 3),
        ({"rule": "curvature"}, 4),
        ({"rule": "threshold"}, 6),
        ({"rule": "threshold", "threshold": 0.2}, 4),
        ({"rule": "variance"}, 3),
        ({"rule": "variance", "threshold": 0.99}, None),
    ],
)
def test_elbow_rules(options, k):
    assert curve(Elbow(**options), with_curve(BENT)).pick == k


@pytest.mark.parametrize("wcss", [np.linspace(100, 10, 10), np.full(10, 5), [9, 1], [9]])
@pytest.mark.parametrize("rule", ["kneedle", "first_difference", "second_difference", "curvature"])
def test_a_straight_curve_has_no_elbow(wcss, rule):
    elbow = curve(Elbow(rule=rule), with_curve(wcss))
    assert elbow.pick is None
    assert "no elbow" in elbow.notes[0]


def test_elbow_spread_is_nil_where_every_start_agrees():
    study = study_of(blobs(TRIANGLE, 200), 10)
    elbow = curve(Elbow(n_runs=10), study)
    assert_allclose(elbow.details["mean"], study.wcss, rtol=0.05)
    assert elbow.errors[2] < 1e-4 * study.wcss[2] < elbow.errors[6:].max()


def test_gap_takes_the_mean_of_the_logs():
    gap, error = gap_statistic(np.log([1]), np.log([[1], [100]]))
    assert gap == pytest.approx(2.303, abs=1e-3)
    assert error == pytest.approx(np.log(100) / np.sqrt(2) * np.sqrt(1.5))


def test_gap_finds_three_blobs_with_every_seed():
    X = blobs(TRIANGLE, 300)
    labels = study_of(X, 14).labels
    gaps = [curve("gap", study_of(X, labels=labels, seed=seed)) for seed in range(20)]
    assert {(gap.pick, gap.details["p_value"]) for gap in gaps} == {(3, 1 / 51)}
    assert len({gap.scores[2] for gap in gaps}) == 20


def test_gap_p_value_is_seldom_small_on_uniform_data():
    studies = (study_of(np.random.default_rng(seed).random((100, 2)), 5, seed=seed) for seed in range(40))
    p_values = np.array([curve(Gap(n_refs=19, reference="box"), s).details["p_value"] for s in studies])
    assert (p_values <= 0.05).sum() <= 5
    assert 0.35 < p_values.mean() < 0.7


def test_only_the_pca_reference_follows_correlated_columns():
    X = np.random.default_rng(0).multivariate_normal(np.zeros(5), 0.2 * np.eye(5) + 0.8, 500)
    assert curve("gap", study_of(X)).pick == 1 < curve(Gap(reference="box"), study_of(X)).pick


def test_aic_and_bic_are_the_summed_log_densities_even_with_tiny_clusters():
    X = np.vstack([blobs(TRIANGLE, 100), [[40, 40], [41, 40]]])
    study, n = study_of(X, 10), len(X)
    aic, bic = curve("aic", study).scores, curve("bic", study).scores
    for k, labels in enumerate(study.labels, 1):
        centres = np.array([X[labels == j].mean(axis=0) for j in range(k)])[labels]
        spread = np.sqrt(((X - centres) ** 2).sum() / (2 * (n - k)))
        fit = stats.norm.logpdf(X, centres, spread).sum() + np.log(np.bincount(labels)[labels] / n).sum()
        assert_allclose([aic[k - 1], bic[k - 1]], [6 * k - 2 * fit, 3 * k * np.log(n) - 2 * fit])


def test_icl_adds_the_overlap_to_scikit_learns_bic():
    X = blobs([[0, 0], [4, 0]], 200) @ [[1, 0.5], [0, 1]]
    study, theirs = study_of(X, 3), GaussianMixture(2, tol=1e-8, random_state=0).fit(X)
    overlap = -2 * np.log(theirs.predict_proba(X).max(axis=1)).sum()
    assert curve("mixture_bic", study).scores[1] == pytest.approx(theirs.bic(X), abs=0.05)
    assert curve("mixture_aic", study).scores[1] == pytest.approx(theirs.aic(X), abs=0.05)
    assert curve("icl", study).scores[1] == pytest.approx(theirs.bic(X) + overlap, abs=0.5)


def test_a_collapsed_component_is_not_rewarded():
    bic = curve(BIC(mixture="full"), study_of(np.vstack([blobs([[0, 0]], 100), [[30, 30]] * 5]), 3))
    assert bic.pick == 1
    assert "k = 2, 3" in bic.notes[0]


def test_jump_and_f_k():
    wcss, alphas = np.array(BENT, float), [1, 1 - 3 / 4]
    for _ in wcss[2:]:
        alphas.append(alphas[-1] + (1 - alphas[-1]) / 6)
    assert_allclose(curve("f_k", with_curve(wcss)).scores, wcss / alphas / np.append(wcss[0], wcss[:-1]))
    assert_allclose(curve("jump", with_curve(wcss)).scores, np.diff(wcss**-0.5, prepend=0) * 39**0.5)
    assert np.isfinite(curve(Jump(power=5000), with_curve(wcss)).scores).all()
    assert curve("f_k", study_of(np.random.default_rng(0).random((500, 3)))).pick == 1


def test_agreement_matches_counting_pairs():
    rng = np.random.default_rng(0)
    ours, theirs = rng.integers(np.arange(1, 6)[:, None], size=(2, 5, 40))
    table = Overlaps(ours, theirs)
    for i, (a, b) in enumerate(zip(ours, theirs, strict=True)):
        in_a, in_b = pdist(a[:, None]) == 0, pdist(b[:, None]) == 0
        assert table.fowlkes_mallows()[i] == pytest.approx(metrics.fowlkes_mallows_score(a, b))
        assert table.pair_jaccard()[i] == pytest.approx((in_a & in_b).sum() / (in_a | in_b).sum())
        assert table.disagreement()[i] == pytest.approx((1 - metrics.rand_score(a, b)) * 39 / 40)
        assert table.strength()[i] == pytest.approx(min((pdist(b[a == j, None]) == 0).mean() for j in set(a)))
        best = [max(metrics.jaccard_score(a == j, b == other) for other in set(b)) for j in range(i + 1)]
        assert_allclose(best_matches(a, b, i + 1)[0], best)


@pytest.mark.parametrize("method", [Stability(n_resamples=40), CrossValidation(rule="vote")])
def test_tied_stable_k_go_to_the_larger(method):
    assert curve(method, study_of(blobs([[0, 0], [0, 10], [60, 0], [60, 20]], 60))).pick == 4


def test_gabriels_correction_sees_through_correlated_noise():
    study = study_of(np.random.default_rng(0).multivariate_normal(np.zeros(6), 0.3 * np.eye(6) + 0.7, 500))
    assert curve(Gabriel(correct=False), study).pick > curve("gabriel", study).pick
    assert curve("gabriel", study_of(np.random.default_rng(0).normal(size=(500, 6)))).pick == 1


@pytest.mark.parametrize("index", ["macro_silhouette", *(index.name for index in INDICES)])
def test_indices_take_weights_sparse_rows_and_angles(index):
    rng = np.random.default_rng(0)
    X, labels, weights = blobs(np.eye(3) * 3, 20), np.arange(60) // 20, rng.integers(0, 4, 60)
    repeated = whichk.score(X.repeat(weights, 0), labels.repeat(weights), index)
    assert whichk.score(X, labels, index, sample_weight=weights) == pytest.approx(repeated)
    assert whichk.score(sparse.csr_array(X), labels, index, sample_weight=weights) == pytest.approx(repeated)
    stretched = sparse.csr_array(X * rng.uniform(1, 9, (60, 1)))
    assert whichk.score(stretched, labels, index, metric="cosine") == pytest.approx(
        whichk.score(X, labels, index, metric="cosine")
    )


def test_simplified_silhouette_gives_a_singleton_nothing():
    expected = (9 / 10 + 7 / 8 + 0) / 3
    assert whichk.score([0, 2, 10], [0, 0, 1], "simplified_silhouette") == pytest.approx(expected)


def test_degenerate_partitions_do_not_look_ordinary():
    assert whichk.score([0, 0, 1, 1], [0, 0, 1, 1], "calinski_harabasz") == np.inf
    assert whichk.score([0, 1, 0, 1], [0, 0, 1, 1], "davies_bouldin") == np.inf


def test_score_refuses_what_it_cannot_do():
    with pytest.raises(ValueError, match="does not score one partition"):
        whichk.score([0, 1, 5], [0, 0, 1], "gap")
    with pytest.raises(ValueError, match="at most 5,000 rows"):
        whichk.score(np.arange(5001), np.arange(5001) % 2, "c_index")


def test_hopkins():
    rng = np.random.default_rng(0)
    uniform = rng.random((3000, 2))
    assert whichk.hopkins(uniform) == pytest.approx(0.5, abs=0.07)
    assert whichk.hopkins(np.c_[uniform.repeat(3, 0), np.ones(9000)]) == whichk.hopkins(uniform)
    assert whichk.hopkins(blobs(TRIANGLE, 300)) > 0.9
    assert 0 <= whichk.hopkins(rng.random((100, 900)) * 1e9) <= 1
    assert curve("hopkins", study_of(blobs(TRIANGLE, 100))).details["p_value"] < 1e-3
    assert "distinct rows" in evaluate(resolve("hopkins"), study_of([[0], [1], [2]]))[1]["hopkins"]
