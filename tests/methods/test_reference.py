"""Every method that R has too, against R's values."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from methods.studies import curve, study_of
from numpy.testing import assert_allclose

import whichk
from whichk.fitting.kmeans import KMeansFitter
from whichk.fitting.ladder import Effort
from whichk.methods import BIC, Bootstrap, Gap, PredictionStrength, diagnose
from whichk.methods.gap import gap_picks

FOLDER = Path(__file__).parents[1] / "reference"
SETS = ["iris", "ruspini", "faithful", "usarrests", "xclara"]
MODELS = {"EII": "tied_spherical", "VII": "spherical", "VVI": "diag", "EEE": "tied", "VVV": "full"}
GAP_RULES = {
    "Tibs2001SEmax": "one_se",
    "firstmax": "first_max",
    "globalmax": "global_max",
    "firstSEmax": "first_se_max",
    "globalSEmax": "global_se_max",
}
every_set = pytest.mark.parametrize("name", SETS)


@cache
def load(name):
    stored = json.loads((FOLDER / f"{name}.json").read_text())
    X = np.loadtxt(FOLDER / f"{name}.csv", delimiter=",", skiprows=1)
    return study_of(
        X, labels=stored["kmeans"]["labels"], fitter=KMeansFitter(Effort(chains=1, rounds=3))
    ), stored


def floats(values):
    return np.array(values, float)


def assert_within_chance(ours, our_error, theirs, their_error):
    excess = np.abs(ours - floats(theirs)) - 4 * np.hypot(our_error, floats(their_error)) - 0.01
    assert (excess <= 0).all(), excess


@every_set
def test_silhouettes(name):
    study, stored = load(name)
    stored = stored["silhouette"]
    for k in range(2, 11):
        labels = study.labels_at(k)
        values = whichk.silhouette_samples(study.points, labels)
        means = np.bincount(labels, values) / np.bincount(labels)
        assert_allclose(values.mean(), stored["mean"][k - 1], rtol=0, atol=1e-9)
        assert_allclose(means, stored["per_cluster"][k - 1], rtol=0, atol=1e-9)
        assert_allclose(whichk.score(study.points, labels, "macro_silhouette"), means.mean(), atol=1e-9)
    k = stored["per_point_k"]
    assert_allclose(
        whichk.silhouette_samples(study.points, study.labels_at(k)), stored["per_point"], atol=1e-9
    )
    assert_allclose(diagnose(study, k).cluster_means, stored["per_cluster"][k - 1], atol=1e-6)
    assert_allclose(curve("silhouette", study).scores, floats(stored["mean"]), atol=1e-6)
    macro = [np.mean(means) for means in stored["per_cluster"][1:]]
    assert_allclose(curve("macro_silhouette", study).scores[1:], macro, atol=1e-6)


@every_set
def test_indices(name):
    study, stored = load(name)
    for index, values in stored["indices"].items():
        if index in ("hartigan", "krzanowski_lai"):
            longer = replace(study, wcss=np.append(study.wcss, stored["kmeans"]["wcss_k11"]))
            scores = curve(index, longer).scores[:10]
        else:
            scores = curve(index, study).scores
            assert_allclose(whichk.score(study.points, study.labels_at(4), index), values[3], rtol=1e-9)
        assert_allclose(scores, floats(values), rtol=1e-9, atol=1e-12, err_msg=index)


@every_set
@pytest.mark.parametrize(("space", "reference"), [("original", "box"), ("scaledPCA", "pca")])
def test_gap(name, space, reference):
    study, stored = load(name)
    stored, n_refs = stored["gap"][space], 50
    gap = curve(Gap(n_refs=n_refs, reference=reference, max_rows=3000), study)
    assert_allclose(gap.details["observed"] - np.log(2), stored["logW"], rtol=0, atol=1e-9)
    assert_within_chance(gap.scores, gap.errors / np.sqrt(n_refs + 1), stored["gap"], stored["mc_se"])
    assert np.median(gap.errors / stored["SE_sim"]) == pytest.approx(1, abs=0.35)
    picks = gap_picks(floats(stored["gap"]), floats(stored["SE_sim"]), study)
    assert picks == {GAP_RULES[rule]: k for rule, k in stored["picks"].items()}


@every_set
def test_resampling(name):
    study, stored = load(name)
    stored, draws = stored["stability"], 40
    strength = curve(PredictionStrength(n_resamples=draws, max_rows=3000), study)
    theirs = stored["prediction_strength"]
    assert_within_chance(strength.scores[1:], strength.errors[1:], theirs["mean"][1:], theirs["mc_se"][1:])
    bootstrap, theirs = curve(Bootstrap(n_resamples=draws, max_rows=3000), study), stored["nselectboot"]
    assert_within_chance(
        bootstrap.scores[1:] / 2, bootstrap.errors[1:] / 2, theirs["mean"][1:], theirs["mc_se"][1:]
    )
    for k in range(2, 11):
        means, errors = (floats(stored["clusterboot"][key][k - 1]) for key in ("mean", "mc_se"))
        our_errors = errors * np.sqrt(stored["draws"] / draws)
        assert_within_chance(bootstrap.details["jaccard"][k - 1, :k], our_errors, means, errors)


@pytest.mark.parametrize(("name", "k"), [("ruspini", 4), ("faithful", 2), ("xclara", 3)])
def test_default_gap_and_prediction_strength_pick_as_r_does(name, k):
    study = study_of(load(name)[0].points, 10)
    assert curve("gap", study).pick == curve("prediction_strength", study).pick == k


@pytest.mark.parametrize(
    ("name", "clear"),
    [("iris", [2, 3]), ("ruspini", [4]), ("faithful", [2]), ("usarrests", [2, 3, 4]), ("xclara", [3])],
)
@pytest.mark.parametrize("model", MODELS)
def test_mixtures(name, clear, model):
    study, stored = load(name)
    stored = stored["mclust"][model]
    bic = curve(BIC(mixture=MODELS[model], max_rows=3000), study_of(study.points, labels=study.labels[:4]))
    assert bic.details["parameters"].tolist() == stored["df"][:4]
    assert_allclose(-bic.scores[0], stored["bic"][0], rtol=1e-9)
    for k in clear:
        assert bic.details["log_likelihood"][k - 1] >= stored["loglik"][k - 1] - 0.05, k


@pytest.mark.parametrize(("name", "k"), list(zip(SETS, [8, 5, 10, 4, 3], strict=True)))
def test_kmeans_bic_picks(name, k):
    assert curve("bic", load(name)[0]).pick == k
