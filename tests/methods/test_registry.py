"""What holds for every method."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from methods.studies import TRIANGLE, blobs, curve, study_of
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import davies_bouldin_score

from whichk.engines.threads import Workers
from whichk.fitting.kmeans import KMeansFitter
from whichk.methods import (
    BIC,
    DEFAULT,
    NAMES,
    Bootstrap,
    CannotRun,
    CrossValidation,
    Curve,
    Elbow,
    Gap,
    Jump,
    PredictionStrength,
    Score,
    Stability,
    cluster_stability,
    diagnose,
    evaluate,
    resolve,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

QUICK = [
    Gap(n_refs=8),
    *(each(n_resamples=4) for each in (PredictionStrength, Stability, Bootstrap, CrossValidation)),
]
ALL = resolve([*QUICK, *(name for name in NAMES if name not in {method.name for method in QUICK})])
# These run on to a larger k by their nature, or pick none.
UNRELIABLE = {"aic", "mixture_aic", "hartigan", "mcclain_rao", "hopkins"}


def picks(study, methods=ALL):
    curves, _ = evaluate(methods, study)
    return {name: each.pick for name, each in curves.items() if name not in UNRELIABLE}


def test_every_method_finds_three_clear_clusters_and_explains_itself():
    study = study_of(blobs(np.tile(np.eye(3), 2) * 9, 100))
    curves, skipped = evaluate(resolve(NAMES), study)
    assert (tuple(curves), skipped) == (NAMES, {})
    assert {name for name, each in curves.items() if each.pick != 3} <= UNRELIABLE
    for each in pickle.loads(pickle.dumps(curves)).values():
        assert each.title
        assert each.reading.count(". ") == 1


def test_every_method_works_on_angles_between_wide_rows():
    X = blobs(np.random.default_rng(1).normal(size=(3, 80)), 70)
    study = study_of(X / np.linalg.norm(X, axis=1, keepdims=True), 6, cosine=True)
    curves, skipped = evaluate(ALL, study)
    assert set(skipped) == {"hopkins"}
    assert {curves[name].pick for name in ("silhouette", "gap", "bic", "prediction_strength", "gabriel")} == {
        3
    }
    assert curves["gap"].notes == ("Computed on the first 16 principal components.",)


def test_results_do_not_depend_on_threads_or_on_the_other_methods():
    X = blobs(TRIANGLE, 40)
    one, _ = evaluate(ALL, study_of(X, workers=Workers(1)))
    three, _ = evaluate(ALL[::-1], study_of(X, workers=Workers(3)))
    for name in NAMES:
        assert_array_equal(one[name].scores, three[name].scores, err_msg=name)


@pytest.mark.parametrize("allowed", [[1], [2, 5, 6], [8]])
def test_picks_are_allowed(allowed):
    found = picks(study_of(blobs(TRIANGLE, 30), allowed=np.array(allowed)))
    assert set(found.values()) <= {None, *allowed}
    assert found["bic"] in allowed


def test_constant_and_collinear_columns_do_no_harm():
    X = blobs(TRIANGLE, 100)
    plain = study_of(X)
    padded = study_of(np.c_[X @ [[0.6, 0, 0.8], [0, 1, 0]], np.ones(300)], labels=plain.labels)
    for name in "bic", "jump", "f_k", "krzanowski_lai", "mixture_bic":
        assert_allclose(curve(name, padded).scores, curve(name, plain).scores, rtol=1e-6, err_msg=name)
    assert set(picks(study_of(np.c_[X, X.sum(1), np.ones(300)]), resolve()).values()) == {3}


def test_an_exact_fit_gives_finite_scores():
    curves, skipped = evaluate(resolve(), study_of(np.random.default_rng(0).integers(0, 2, (200, 3)), 10))
    assert not skipped
    assert all(np.isfinite(each.scores[1:]).all() for each in curves.values())
    assert curves["bic"].pick == curves["silhouette"].pick == 8


@pytest.mark.parametrize("seed", range(40))
def test_odd_tables_give_curves_or_reasons(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rng.choice([1, 2, 3, 5, 7, 13, 40]), rng.choice([1, 2, 5, 60])))
    X = [X, X.round(), X > 1, X * 1e-30, X + 1e9, np.exp(5 * X)][seed % 6]
    weights = rng.lognormal(0, 2, len(X)) if seed % 5 == 0 else None
    study = study_of(X, rng.integers(1, 12), weights=weights, cosine=seed % 7 == 0)
    curves, skipped = evaluate([*ALL, Elbow(n_runs=2, name="spread")], study)
    assert {*curves, *skipped} == {*NAMES, "spread"}
    assert not any(np.isnan(each.scores[each.pick - 1]) for each in curves.values() if each.pick)
    if (k := len(study.ks)) > 1:
        assert np.abs(diagnose(study, k).values).max() <= 1
        assert cluster_stability(study, k).shape == (k,)


def test_weights_move_the_sample_and_are_stated():
    X = blobs([*TRIANGLE, [30, 30]], 200)
    study = study_of(X, weights=np.repeat([1.5, 1e-9], [600, 200]))
    for name in "gap", "prediction_strength":
        weighted = curve(name, study)
        assert weighted.pick == 3
        assert "random sample" in weighted.notes[0]


def test_weights_that_are_not_counts_skip_what_counts_rows():
    _, skipped = evaluate(ALL, study_of(blobs(TRIANGLE, 20), weights=np.full(60, 1 / 60)))
    assert set(skipped) == {"aic", "bic", "hartigan", "calinski_harabasz"}


def test_another_clusterer_skips_what_is_built_on_kmeans():
    class Other(KMeansFitter):
        is_kmeans = False

    _, skipped = evaluate(ALL, study_of(blobs(TRIANGLE, 20), fitter=Other()))
    assert set(skipped) == {"aic", "bic", "gabriel", "hartigan", "krzanowski_lai", "jump", "f_k"}
    assert "k-means objective" in skipped["bic"]


def test_a_function_is_a_method():
    study = study_of(blobs(TRIANGLE, 30))
    own = curve(Score(davies_bouldin_score, best="min"), study)
    assert_allclose(own.scores, curve("davies_bouldin", study).scores)
    assert own.pick == 3
    assert picks(study, resolve(lambda points, labels: -abs(labels.max() - 4))) == {"score": 5}
    with pytest.raises(TypeError, match="must return a number"):
        curve(lambda points, labels: None, study)


class Own:
    name = "own"

    def __init__(self, evaluate):
        self.evaluate = evaluate


def test_a_users_method_is_run_skipped_or_corrected():
    def refuse(study):
        raise CannotRun("Not today.")

    study = study_of(blobs(TRIANGLE, 10), 3)
    assert curve(Own(lambda study: Curve([1, 2, 3], np.int64(2))), study).title == "own"
    curves, skipped = evaluate(resolve([Own(refuse), "elbow"]), study)
    assert (list(curves), skipped) == (["elbow"], {"own": "Not today."})
    with pytest.raises(ValueError, match="must give 3 values"):
        curve(Own(lambda study: Curve([1], None)), study)
    with pytest.raises(ValueError, match="picked k=1"):
        curve(Own(lambda study: Curve([1, 2, 3], 1)), replace(study, allowed=np.array([2, 3])))


def test_resolve():
    assert tuple(method.name for method in resolve(None)) == DEFAULT
    assert resolve(["gap", Gap(), "Prediction-Strength"]) == [Gap(), PredictionStrength()]
    assert [method.name for method in resolve(["xie_beni", "ray_turi"])] == ["ray_turi"]
    assert len(resolve(["gap", Gap(reference="box", name="box_gap")])) == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: resolve("siluette"), "Did you mean 'silhouette'"),
        (lambda: resolve("?"), "Use one of: elbow"),
        (lambda: resolve([]), "empty"),
        (lambda: resolve([Gap]), r"instance: Gap\(\)"),
        (lambda: resolve([3]), "Pass a name"),
        (lambda: resolve(["gap", Gap(n_refs=9)]), "two called 'gap'"),
        (lambda: Gap(n_refs=1), "n_refs=1"),
        (lambda: Gap(rule="best"), "one_se"),
        (lambda: Gap(max_rows=2.5), "max_rows=2.5"),
        (lambda: Elbow(threshold=0.2), "does not apply"),
        (lambda: BIC(mixture="VVV"), "full"),
        (lambda: Stability(fraction=0.3), "overlap"),
        (lambda: PredictionStrength(threshold=80), "between 0 and 1"),
        (lambda: Jump(power=0), "positive"),
    ],
)
def test_mistakes_are_explained(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
