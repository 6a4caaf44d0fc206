"""Each kernel against a naive NumPy twin written from the definition."""

from itertools import product

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from whichk.engines.threads import Workers
from whichk.fitting.ladder import Ladder, as_points
from whichk.fitting.neighbours import neighbours
from whichk.fitting.passes import group_means, nearest_centers
from whichk.fitting.valleys import find_valleys
from whichk.kernels.lloyd import new_state, scatter_seeds
from whichk.kernels.neighbours import join_peaks
from whichk.kernels.regroup import regroup
from whichk.kernels.valleys import BINS, line_histograms

SHAPES = [(1, 1), (31, 3), (32, 16), (33, 17), (500, 2), (257, 70)]


@pytest.mark.parametrize(("n", "d"), SHAPES)
def test_labels_are_the_nearest_centres(n, d):
    rng = np.random.default_rng(n)
    X, fits = rng.normal(size=(n, d)), [rng.normal(size=(k, d)) for k in (1, 3, 4, 9)]
    assert (nearest_centers(X, fits) == [cdist(X, centers).argmin(axis=1) for centers in fits]).all()


@pytest.mark.parametrize(("n", "d"), SHAPES[1:])
def test_group_means(n, d):
    rng = np.random.default_rng(n)
    X, labels, weights = rng.normal(size=(n, d)), np.arange(n) % 4, rng.random(n)
    expected = [np.average(X[labels == j], axis=0, weights=weights[labels == j]) for j in range(4)]
    np.testing.assert_allclose(group_means(X, labels, 4, weights), expected, atol=1e-12)


@pytest.mark.parametrize(("n", "d"), SHAPES[1:])
def test_lloyd_ends_at_a_fixed_point_no_worse_than_its_start(n, d):
    rng = np.random.default_rng(n)
    X, weights = rng.normal(size=(n, d)), rng.uniform(0.5, 2, n)
    [centers] = Ladder(X, weights, rng, Workers()).settle([X[:5]], tolerance=0)
    labels = cdist(X, centers).argmin(axis=1)
    means = [np.average(X[labels == j], axis=0, weights=weights[labels == j]) for j in range(5)]
    np.testing.assert_allclose(centers, means, atol=1e-5)
    before, after = (weights @ cdist(X, each, "sqeuclidean").min(axis=1) for each in (X[:5], centers))
    assert after < before


def test_seeds_are_rows_and_each_row_knows_its_nearest():
    X = np.random.default_rng(0).normal(size=(300, 5)).astype(np.float32)
    points = as_points(X, np.ones(300))
    state = new_state(points, 1)
    scatter_seeds(points, state, np.random.default_rng(1).random(7))
    seeds = np.flatnonzero(state.nearest[:300] == 0)
    distances = cdist(X, X[seeds[np.argsort(state.labels[seeds])]], "sqeuclidean")
    assert len(seeds) == 7
    assert (state.labels[:300] == distances.argmin(axis=1)).all()
    np.testing.assert_allclose(state.nearest[:300], distances.min(axis=1), rtol=1e-5)


def test_regrouping_finds_what_trying_every_grouping_finds():
    rng = np.random.default_rng(0)
    centers, mass = rng.normal(size=(7, 3)), rng.uniform(1, 5, 7)

    def added(labels):
        members = [labels == g for g in set(labels)]
        return sum(mass[m] @ ((centers[m] - np.average(centers[m], 0, mass[m])) ** 2).sum(1) for m in members)

    groups, costs = np.zeros((4, 7), np.int64), np.full(4, np.inf)
    regroup(
        cdist(centers, centers, "sqeuclidean"), mass, rng.random((16, 7)), groups, costs, np.zeros((11, 7))
    )
    for k in (2, 3):
        best = min(added(np.array(labels)) for labels in product(range(k), repeat=7))
        assert costs[k] == pytest.approx(best)
        assert added(groups[k]) == pytest.approx(best)


@pytest.mark.parametrize(("n", "d"), SHAPES[1:])
def test_neighbours(n, d):
    rng = np.random.default_rng(n)
    X, queries = rng.normal(size=(n, d)).astype(np.float32), rng.normal(size=(300, d)).astype(np.float32)
    index, distances = neighbours(queries, X, 6, Workers())
    exact = cdist(queries, X)
    np.testing.assert_allclose(distances, np.sort(exact)[:, :6], rtol=1e-5)
    np.testing.assert_allclose(np.take_along_axis(exact, index, axis=1), distances, rtol=1e-5)


@pytest.mark.parametrize(("depth", "peaks"), [(0.5, {1, 3, 6}), (1.5, {1, 6}), (9, {6})])
def test_a_hill_counts_if_its_dip_is_deep_enough(depth, peaks):
    height = np.array([0, 5, 3, 4, 1, 2, 6, 0.5])
    index = (np.arange(8)[:, None] + [-1, 1]).clip(0, 7)
    peak = np.full(8, -1)
    join_peaks(index, np.argsort(-height), height, float(depth), peak)
    assert set(peak) == peaks


def test_line_histograms():
    rng = np.random.default_rng(0)
    labels = np.arange(3).repeat(200)
    X = (rng.normal(size=(600, 3)) + 4 * np.eye(3)[labels]).astype(np.float32)
    centers = np.array([X[labels == j].mean(axis=0) for j in range(3)])
    counts, separation, starts = np.zeros((1, 2, BINS)), np.zeros(1), np.arange(0, 601, 200)
    scratch = np.zeros((3, 600), np.float32)
    edges, pairs = np.array([0, 3]), np.array([[0, 1]])
    line_histograms(X.T.copy(), np.arange(600), starts, centers, edges, pairs, scratch, counts, separation)

    left_out = np.where(labels[:, None] == np.arange(3), (200 / 199) ** 2, 1)
    a, b, _ = (cdist(X, centers, "sqeuclidean") * left_out).T
    length = np.sum((centers[0] - centers[1]) ** 2)
    along = 0.5 + (a - b) / (2 * length)
    across = a - along**2 * length
    radius = max(across[labels == j].mean() + 0.5 * across[labels == j].std() for j in (0, 1))
    for found, rows in zip(counts[0], (across <= radius + 1e-3 * length, labels < 2), strict=True):
        assert (found == np.histogram(along[rows], BINS, (-0.5, 1.5))[0]).all()
    first, second = along[:200], along[200:400]
    assert separation[0] == pytest.approx(
        2 * (second.mean() - first.mean()) / (first.std() + second.std()), 1e-4
    )


@pytest.mark.parametrize(("apart", "parted"), [(0, False), (6, True)])
def test_a_cut_through_one_hill_is_no_valley(apart, parted):
    X = np.random.default_rng(0).normal(size=(1000, 4)).astype(np.float32)
    X[:500, 0] += apart
    assert find_valleys(X, (X[:, 0] > apart / 2).astype(np.intp), 2).parted.tolist() == [parted]
