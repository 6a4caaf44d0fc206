"""The kernels on the neighbour graph, against plain NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from whichk.fitting.stack import Stack
from whichk.fitting.valleys import find_valleys, nearest_others, valleys_between
from whichk.kernels.partitions import add_moments, count_links, follow_neighbours, spread_along
from whichk.methods.agreement import best_matches
from whichk.verdict.graph import Graph

rng = np.random.default_rng(0)
LABELS = (np.arange(150) % 3).astype(np.int32)
POINTS = (2.5 * np.eye(3)[LABELS] + rng.normal(size=(150, 3))).astype(np.float32)
STACK = Stack([rng.integers(2, size=150), LABELS], [2, 3])
INDEX = np.ascontiguousarray(cdist(POINTS, POINTS).argsort(axis=1)[:, 1:13])


def adjacency(strength):
    matrix = np.zeros((len(INDEX), len(INDEX)))
    np.put_along_axis(matrix, INDEX[:, : strength.shape[1]], strength, axis=1)
    return matrix + matrix.T


def test_moments():
    centers, sums, scatter = STACK.means(POINTS), np.zeros((5, 2)), np.zeros((5, 2, 2))
    add_moments(POINTS, STACK.labelings, STACK.edges, centers, sums, scatter)
    for c in range(3):
        offsets = POINTS[c == LABELS] - POINTS[c == LABELS].mean(axis=0, dtype=float)
        squares = (offsets**2).sum(axis=1)
        assert_allclose(sums[2 + c], [squares.sum(), (squares**2).sum()])
        assert_allclose(scatter[2 + c], np.tril(offsets[:, :2].T @ offsets[:, :2]))


def test_spreading_is_a_product_with_the_symmetric_graph():
    strength, sums = rng.random((150, 7), np.float32), np.zeros_like(POINTS)
    spread_along(INDEX, strength, POINTS, sums)
    assert_allclose(sums, adjacency(strength) @ POINTS, atol=1e-4)


@pytest.mark.parametrize(("scale", "count"), [(0, 5), (1, 12)])
def test_links(scale, count):
    found, members = np.zeros((2, 4, 5)), np.eye(3)[LABELS]
    count_links(INDEX, np.array([5, 12]), STACK.labelings, STACK.edges, np.zeros((3, 3), np.int32), found)
    table = members.T @ adjacency(np.ones((150, count))) @ members / (300 * count)
    shares, between = table.sum(axis=1), table * (1 - np.eye(3))
    strongest = (between / np.minimum.outer(shares, shares)).max(axis=1)
    excess = (between / np.outer(shares, shares)).max(axis=1)
    assert_allclose(found[scale, :, 2:], [shares, between.sum(axis=1) / shares, strongest, excess], rtol=1e-4)


def test_misplaced_rows_follow_their_neighbours():
    far = POINTS + 20 * np.eye(3)[LABELS]
    labelings = np.array([LABELS, np.where(np.arange(150) < 9, (LABELS + 1) % 3, LABELS)], np.int32)
    follow_neighbours(cdist(far, far).argsort(axis=1)[:, 1:13].copy(), 12, labelings, np.zeros(3, np.int32))
    assert (labelings == LABELS).all()


def test_a_stack_gives_each_partition_what_it_would_get_alone():
    centers, others = STACK.means(POINTS), np.array([np.full(150, -1), rng.integers(5, size=150)])
    stacked = valleys_between(STACK, centers, nearest_others(STACK, centers), POINTS.T.copy()).split(STACK)
    for valleys, labels, k in zip(stacked, STACK.labelings, STACK.ks, strict=True):
        for found, alone in zip(valleys, find_valleys(POINTS, labels, k), strict=True):
            assert_allclose(found, alone)
    assert_allclose(STACK.matches(others), np.c_[np.full((2, 2), np.nan), best_matches(LABELS, others[1], 3)])


def test_best_matches():
    others = rng.integers(5, size=150)
    sets = [[set(np.flatnonzero(row == c)) for c in range(row.max() + 1)] for row in (LABELS, others)]
    jaccard = [max(len(a & b) / len(a | b) for b in sets[1]) for a in sets[0]]
    shared = [max(len(a & b) for b in sets[1]) for a in sets[0]]
    assert_allclose(best_matches(LABELS, others, 3), [jaccard, shared])


def test_the_rough_spectrum_is_near_the_laplacians():
    graph = Graph(INDEX, np.take_along_axis(cdist(POINTS, POINTS), INDEX, axis=1), 3.0)
    matrix = adjacency(graph._strength) + 2 * np.eye(150)
    roots = np.sqrt(matrix.sum(axis=1))
    exact = 1 - np.linalg.eigvalsh(matrix / np.outer(roots, roots))[::-1]
    fine = cdist(POINTS, POINTS[:12]).argmin(axis=1)
    assert graph.spectrum(fine, POINTS)[0][:4] == pytest.approx(exact[:4], abs=0.005)
