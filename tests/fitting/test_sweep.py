import threading

import numpy as np
import pytest
from scipy.sparse import random_array
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, make_blobs

import whichk
from whichk.engines.threads import Workers
from whichk.fitting.ladder import PLAIN, Ladder


def check_against_recount(fits, X, weights=None):
    X = np.asarray(X, np.float64)
    weights = np.ones(len(X)) if weights is None else weights
    assert (np.diff(fits.wcss) <= 0).all()
    for k, wcss in zip(fits.ks, fits.wcss, strict=True):
        labels, centers = fits.labels_at(k), fits.centers_at(k)
        sizes = np.bincount(labels, weights, k)
        assert sizes.min() > 0
        np.testing.assert_allclose(fits.sizes_at(k), sizes)
        assert wcss == pytest.approx(weights @ ((X - centers[labels]) ** 2).sum(axis=1), 1e-9, 1e-20)


@pytest.mark.parametrize("seed", range(25))
def test_any_table_gives_consistent_fits(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([1, 2, 5, 33, 200, 1500]), rng.choice([1, 2, 7, 40])
    X = [rng.normal(size=shape), rng.integers(0, 3, shape), rng.lognormal(0, 3, shape)][seed % 3]
    weights = rng.random(len(X)) + 0.01 if seed % 2 else None
    fits = whichk.sweep(X, range(1, 16), sample_weight=weights, random_state=seed)
    assert fits.ks.tolist() == list(range(1, min(15, len(np.unique(X, axis=0))) + 1))
    check_against_recount(fits, X, weights)


def test_a_sampled_search_still_counts_every_row():
    X = np.random.default_rng(0).random((70_000, 8), np.float32)
    check_against_recount(whichk.sweep(X, range(1, 21)), X)


def test_total_is_within_plus_between():
    X = make_blobs(900, 5, centers=4, random_state=0)[0]
    fits = whichk.sweep(X, [7, 2, 4])
    between = [fits.sizes_at(k) @ ((fits.centers_at(k) - X.mean(axis=0)) ** 2).sum(axis=1) for k in (2, 4, 7)]
    assert fits.tss == pytest.approx(len(X) * X.var(axis=0).sum())
    np.testing.assert_allclose(fits.bss, between, rtol=1e-9)
    np.testing.assert_allclose(fits.variance_explained, np.array(between) / fits.tss)


@pytest.mark.parametrize(
    "X",
    [make_blobs(800, 3, centers=14, random_state=5)[0], load_digits().data[:600]],
    ids=["blobs", "digits"],
)
def test_as_good_as_ten_starts(X):
    ratios = whichk.sweep(X, range(1, 13)).wcss
    ratios /= [KMeans(k, n_init=10, random_state=0).fit(X).inertia_ for k in range(1, 13)]
    assert ratios.mean() <= 1.001
    assert ratios.max() <= 1.01


@pytest.mark.parametrize("n", [900, 60_000])
def test_one_seed_gives_the_same_bits_on_any_number_of_threads(n):
    X = make_blobs(n, 6, centers=9, cluster_std=3, random_state=0)[0]
    one, *others = (whichk.sweep(X, range(1, 13), n_jobs=n_jobs) for n_jobs in (1, 2, 5))
    for other in others:
        assert (other.wcss == one.wcss).all()
        assert (other.centers_at(11) == one.centers_at(11)).all()


@pytest.mark.parametrize(("scale", "shift"), [(1, 1e9), (1e-25, 0), (1e25, 0), (1e-6, 1e3)])
def test_far_or_tiny_data_loses_nothing(scale, shift):
    X = make_blobs(600, 3, centers=5, random_state=1)[0]
    plain, moved = whichk.sweep(X, range(1, 6)), whichk.sweep(X * scale + shift, range(1, 6))
    np.testing.assert_allclose(moved.wcss / scale**2, plain.wcss, rtol=1e-6)


def test_fine_groups_show_beside_a_huge_gap():
    X = np.random.default_rng(0).normal(size=(400, 1)) + np.repeat([0, 20, 1e11, 1e11 + 20], 100)[:, None]
    assert whichk.sweep(X, 4).wcss[0] == pytest.approx(100 * X.reshape(4, 100).var(axis=1).sum())


def test_whole_weights_are_repeated_rows():
    X = make_blobs(150, centers=4, random_state=3)[0]
    weights = np.random.default_rng(0).integers(0, 5, 150)
    weighted = whichk.sweep(X, range(1, 5), sample_weight=weights)
    np.testing.assert_allclose(weighted.wcss, whichk.sweep(X.repeat(weights, axis=0), range(1, 5)).wcss)


@pytest.mark.parametrize("d", [40, 900])
def test_sparse_rows(d):
    X = random_array((400, d), density=0.1, format="csr", rng=0)
    check_against_recount(whichk.sweep(X, range(1, 7)), X.toarray())


@pytest.mark.parametrize(
    ("X", "ks", "message"),
    [
        ([[1], [1], [2]], 3, "X has 2"),
        ([[1], [np.nan], [2]], 2, "missing"),
        ({"a": [1, 2], "b": ["x", "y"]}, 2, "text in b"),
        ([[1], [2]], range(1, 10**12), "between 1 and 1000"),
        ([[1], [2]], [], "allows no value"),
    ],
)
def test_refusals(X, ks, message):
    with pytest.raises(ValueError, match=message):
        whichk.sweep(X, ks)


def test_cancelling_stops_the_running_kernels():
    def cancel(*_):
        raise KeyboardInterrupt

    rng, workers = np.random.default_rng(0), Workers(2)
    ladder, halt = Ladder(rng.random((5000, 8)), None, rng, workers), workers.halt
    workers.progress = cancel
    with pytest.raises(KeyboardInterrupt):
        ladder.climb(600, PLAIN)
    assert halt[0]
    both_free = threading.Barrier(2, timeout=60)
    assert sorted(Workers(2).map(lambda _: both_free.wait(), range(2))) == [0, 1]


def test_more_groups_than_k_are_still_shared_out_well():
    X = make_blobs(1500, 64, centers=35, random_state=0)[0]
    assert whichk.sweep(X, 20).wcss[0] <= 1.01 * KMeans(20, n_init=10, random_state=0).fit(X).inertia_
