import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from methods.studies import TRIANGLE, blobs, curve, study_of
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import metrics

import whichk
from whichk.engines.threads import Workers
from whichk.methods import quality
from whichk.methods.silhouette import silhouettes


def naive(X, labels):
    distances = np.linalg.norm(X[:, None] - X, axis=2)
    values = np.zeros(len(X))
    for i, label in enumerate(labels):
        if (own := labels == label).sum() > 1:
            a = distances[i, own].sum() / (own.sum() - 1)
            b = min(distances[i, labels == other].mean() for other in set(labels) - {label})
            values[i] = (b - a) / max(a, b) if max(a, b) else 0
    return values


@pytest.mark.parametrize(("n", "d"), [(7, 1), (32, 2), (33, 17), (301, 5)])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-6), (np.float64, 1e-13)])
def test_kernel_matches_the_definition(n, d, dtype, tolerance):
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, d)).astype(dtype)
    X[1] = X[0]
    # Singletons, unused labels, and about as many cells as rows.
    labelings = [rng.permutation(n) % k * 2 for k in (2, 3, 5, n // 2, n - 1)]
    expected = [naive(X.astype(float), labels) for labels in labelings]
    assert_allclose(silhouettes(X, labelings, workers=Workers()), expected, rtol=0, atol=tolerance)


def test_many_tasks_match_scikit_learn_on_any_number_of_threads():
    X = blobs(np.eye(3, 16) * 5, 1500).astype(np.float32)
    labelings = [np.arange(4500) // 1500, np.arange(4500) % 7]
    values = silhouettes(X, labelings, workers=Workers(1))
    assert_array_equal(values, silhouettes(X, labelings, workers=Workers(3)))
    assert_allclose(values[0], metrics.silhouette_samples(X.astype(float), labelings[0]), rtol=0, atol=1e-6)


def test_memory_is_far_from_quadratic_even_when_each_row_is_its_own_cell():
    rng = np.random.default_rng(0)
    X, labelings = rng.random((12_000, 2), np.float32), rng.integers(10, size=(6, 12_000))
    silhouettes(X[:50], labelings[:, :50], workers=Workers(2))
    tracemalloc.start()
    silhouettes(X, labelings, workers=Workers(2))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15e6


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize(
    "form", [np.asfortranarray, sparse.csr_matrix, sparse.coo_array, pd.DataFrame, pl.DataFrame]
)
def test_every_form_and_metric_matches_scikit_learn(metric, form):
    rng = np.random.default_rng(0)
    X, labels = rng.poisson(0.5, (90, 4)).astype(float), rng.choice(["a", "b", "c"], 90)
    assert not X.any(axis=1).all()
    expected = metrics.silhouette_samples(X, labels, metric=metric)
    assert_allclose(whichk.silhouette_samples(form(X), labels, metric=metric), expected, atol=1e-9)


def test_precomputed_distances_and_sampling_follow_scikit_learn():
    X, labels = blobs(TRIANGLE, 30), np.arange(90) % 4 - 1
    for data, metric in (X, "euclidean"), (metrics.pairwise_distances(X), "precomputed"):
        options = {"metric": metric, "sample_size": 40, "random_state": 3}
        expected = metrics.silhouette_score(data, labels, **options)
        assert whichk.silhouette_score(data, labels, **options) == pytest.approx(expected)


def test_labels_need_not_sort():
    X = [0, 1, 5, 6, 20, 21]
    mixed = np.array(["a", "a", None, None, float("nan"), float("nan")], object)
    assert whichk.silhouette_score(X, mixed) == whichk.silhouette_score(X, [0, 0, 1, 1, 2, 2])


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_whole_weights_are_repeated_rows(metric):
    X, labels = blobs(TRIANGLE, 50), np.append(np.arange(149) // 50, 3)
    weights = np.append(np.random.default_rng(0).integers(0, 5, 149), 2)
    weighted = whichk.silhouette_samples(X, labels, metric=metric, sample_weight=weights)
    expected = metrics.silhouette_samples(X.repeat(weights, 0), labels.repeat(weights), metric=metric)
    assert_allclose(weighted.repeat(weights), expected, atol=1e-7)


def test_a_weighted_sample_estimates_the_whole_table():
    X, labels = blobs([[0, 0], [5, 0]], [3000, 40]), np.repeat([0, 1], [3000, 40])
    rows = np.r_[:3000:30, 3000:3040]
    sample = study_of(X[rows], labels=[0 * rows, labels[rows]], weights=np.where(labels[rows], 1, 30))
    estimate = curve("silhouette", sample)
    assert abs(estimate.scores[1] - whichk.silhouette_score(X, labels)) < 3 * estimate.errors[1] < 0.06
    assert "140 weighted rows" in estimate.notes[0]


@pytest.mark.parametrize("change", [lambda X: X + 1e12, lambda X: X * 1e-60, lambda X: X * 1e60])
def test_the_method_loses_nothing_to_float32(change):
    study = study_of(blobs(TRIANGLE, 50))
    moved = study_of(change(study.points), labels=study.labels)
    assert_allclose(curve("silhouette", moved).scores, curve("silhouette", study).scores, atol=1e-4)


@pytest.mark.parametrize("change", [lambda X: X + 1e5, lambda X: X * 1e-30, lambda X: X * 1e30])
def test_float32_input_far_from_one(change):
    X, labels = blobs(TRIANGLE, 100), np.arange(300) // 100
    assert whichk.silhouette_score(change(X).astype("f4"), labels) == pytest.approx(
        naive(X, labels).mean(), abs=1e-3
    )


def test_the_cosine_method_uses_angles():
    X = blobs(np.eye(3) * 6, 30)
    study = study_of(X / np.linalg.norm(X, axis=1, keepdims=True), cosine=True)
    expected = [metrics.silhouette_score(X, labels, metric="cosine") for labels in study.labels[1:]]
    assert_allclose(curve("silhouette", study).scores[1:], expected)


def test_quality_bands():
    bands = {0.7: "excellent", 0.69: "good", 0.5: "good", 0.25: "fair", 0.24: "poor", -1: "poor"}
    assert {value: quality(value) for value in bands} == bands


@pytest.mark.parametrize(
    ("X", "labels", "options", "message"),
    [
        ([1, 2, 3], [0, 0, 0], {}, "from 2 to n - 1"),
        ([1, 2, 3], [0, 1, 2], {}, "from 2 to n - 1"),
        ([1, 2, 3], [0, 1], {}, "X has 3 rows"),
        ([1, np.nan, 3], [0, 0, 1], {}, "missing or infinite"),
        (["a", "b", "c"], [0, 0, 1], {}, "only real numbers"),
        ([], [], {}, "rows and columns"),
        ([1, 2, 3], [0, 0, 1], {"sample_weight": [1, -1, 1]}, "at least 0"),
        (np.ones((3, 3)), [0, 0, 1], {"metric": "precomputed"}, "diagonal"),
    ],
)
def test_bad_input_is_explained(X, labels, options, message):
    with pytest.raises(ValueError, match=message):
        whichk.silhouette_score(X, labels, **options)
