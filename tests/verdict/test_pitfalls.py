"""Inputs that trip up other tools."""

import subprocess
import sys

import numpy as np
import pytest

from whichk import choose_k
from whichk.methods import Gap

TRIANGLE = [[0, 0], [10, 0], [5, 9]]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def blobs(rng, centers, each):
    return np.repeat(centers, each, axis=0) + rng.normal(size=(len(centers) * each, len(centers[0])))


def test_a_range_that_is_too_short_is_called_so(rng):
    X = blobs(rng, 20 * np.eye(12), 80)
    short = choose_k(X, range(1, 11))
    assert "too short" in short.reasons[0]
    assert short.confidence < 0.5
    assert choose_k(X, range(1, 21)).k == 12


@pytest.mark.parametrize("top", [12, 20, 30])
def test_the_answer_does_not_move_with_the_range(rng, top):
    assert choose_k(blobs(rng, np.c_[10 * np.arange(8), np.zeros(8)], 100), range(1, top + 1)).k == 8


def test_noise_gives_one_output_for_one_seed_and_no_confident_clusters_for_any(rng):
    X = rng.random((50, 2))
    assert choose_k(X, random_state=7).to_json() == choose_k(X, random_state=7).to_json()
    for seed in range(20):
        result = choose_k(X, random_state=seed)
        assert result.k == 1 or result.confidence < 0.7


def test_the_gap_statistic_is_steady(rng):
    X = blobs(rng, TRIANGLE, 300)
    assert {choose_k(X, range(1, 15), methods=[Gap()], random_state=seed).k for seed in range(20)} == {3}


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_silhouettes_of_many_rows_need_little_memory():
    script = f"""
import numpy as np, whichk
X = np.repeat({TRIANGLE}, 40_000, axis=0) + np.random.default_rng(0).normal(size=(120_000, 2))
result = whichk.choose_k(X, methods=["silhouette"])
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]
print(result.k, any("sample" in note for note in result.notes), peak)
"""
    k, is_stated, kilobytes = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert (k, is_stated) == ("3", "True")
    assert int(kilobytes) < 1e6


@pytest.mark.parametrize("n", [20_000, 50_000])
def test_every_k_is_scored_on_all_rows(rng, n):
    X = rng.random((n, 8))
    result = choose_k(X, range(1, 21), methods="elbow")
    recount = [((X - result.centers_at(k)[result.labels_at(k)]) ** 2).sum() for k in result.ks]
    np.testing.assert_allclose(result.wcss, recount, rtol=1e-9)
    assert (np.diff(result.wcss) < 0).all()


def test_a_wide_column_is_named_or_scaled(rng):
    X = blobs(rng, [[0, 0], [0, 10]], 100) * [1000, 1]
    assert any("Beware: column 0" in note for note in choose_k(X, scale="none").notes)
    assert choose_k(X, scale="standard").k == choose_k(X).k == 2


def test_wcss_never_rises(rng):
    X = rng.negative_binomial(1, 1 / 11, (100, 10))
    for seed in range(20):
        assert (np.diff(choose_k(X, range(1, 21), methods="elbow", random_state=seed).wcss) <= 0).all()


def test_correlation_and_skew_are_not_clusters(rng):
    assert choose_k(rng.multivariate_normal(np.zeros(5), 0.2 * np.eye(5) + 0.8, 500)).k == 1
    assert choose_k(rng.lognormal(size=(500, 3))).k == 1


def test_the_global_random_state_is_untouched(rng):
    before = np.random.get_state()  # noqa: NPY002
    choose_k(blobs(rng, TRIANGLE, 50))
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002


def test_float32_far_from_the_origin(rng):
    X = blobs(rng, TRIANGLE, 100)
    plain, shifted = choose_k(X), choose_k((X + 1e5).astype("float32"))
    assert shifted.k == 3
    assert shifted.scores["silhouette"][2] == pytest.approx(plain.scores["silhouette"][2], abs=0.001)


def test_threads_change_nothing(rng):
    X = blobs(rng, rng.uniform(-10, 10, (10, 2)), 1000)
    one, *others = (choose_k(X, n_jobs=n_jobs) for n_jobs in (1, 2, 4))
    for other in others:
        assert other.to_json() == one.to_json()
        assert (other.labels == one.labels).all()


def test_information_criteria_beside_a_tiny_cluster(rng):
    X = np.vstack([blobs(rng, TRIANGLE, 100), [[40, 40], [41, 40]]])
    result, (n, d) = choose_k(X, range(1, 11), methods=["aic", "bic"], scale="none"), X.shape
    for k in range(1, 11):
        labels = result.labels_at(k)
        sizes, variance = np.bincount(labels), ((X - result.centers_at(k)[labels]) ** 2).sum() / (d * (n - k))
        likelihood = sizes @ np.log(sizes / n) - n * d / 2 * np.log(2 * np.pi * variance) - d * (n - k) / 2
        assert result.scores["aic"][k - 1] == pytest.approx(-2 * likelihood + 2 * k * (d + 1))
        assert result.scores["bic"][k - 1] == pytest.approx(-2 * likelihood + k * (d + 1) * np.log(n))


def test_redundant_and_constant_columns(rng):
    X = blobs(rng, TRIANGLE, 100)
    result = choose_k(np.c_[X, X.sum(1), np.ones(300)])
    assert result.k == 3
    assert not result.skipped


def test_k_is_capped_at_the_distinct_rows(rng):
    result = choose_k(rng.integers(0, 2, (200, 3)), range(1, 11))
    assert result.ks[-1] == 8
    assert result.wcss[-1] == pytest.approx(0, abs=1e-20)
    assert any("capped at 8" in note for note in result.notes)
    assert result.k == 1
