"""The kernels on the neighbour graph, against plain NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from whichk.kernels.partitions import add_moments, count_links, follow_neighbours, spread_along
from whichk.methods.agreement import best_matches
from whichk.verdict.graph import Graph

rng = np.random.default_rng(0)
LABELS = (np.arange(150) % 3).astype(np.int32)
POINTS = (2.5 * np.eye(3)[LABELS] + rng.normal(size=(150, 3))).astype(np.float32)
INDEX = np.ascontiguousarray(cdist(POINTS, POINTS).argsort(axis=1)[:, 1:13])


def adjacency(strength):
    matrix = np.zeros((len(INDEX), len(INDEX)))
    np.put_along_axis(matrix, INDEX[:, : strength.shape[1]], strength, axis=1)
    return matrix + matrix.T


def test_moments():
    centers, sums, scatter = rng.normal(size=(3, 3)), np.zeros((3, 2)), np.zeros((3, 2, 2))
    add_moments(POINTS, LABELS, centers, sums, scatter)
    for c in range(3):
        offsets = POINTS[c == LABELS] - centers[c]
        squares = (offsets**2).sum(axis=1)
        assert_allclose(sums[c], [squares.sum(), (squares**2).sum()])
        assert_allclose(scatter[c], np.tril(offsets[:, :2].T @ offsets[:, :2]))


def test_spreading_is_a_product_with_the_symmetric_graph():
    strength, sums = rng.random((150, 7), np.float32), np.zeros_like(POINTS)
    spread_along(INDEX, strength, POINTS, sums)
    assert_allclose(sums, adjacency(strength) @ POINTS, atol=1e-4)


def test_links():
    found, members = np.zeros((4, 3)), np.eye(3)[LABELS]
    count_links(INDEX, 5, LABELS, np.zeros((3, 3), np.int32), found)
    table = members.T @ adjacency(np.ones((150, 5))) @ members / 1500
    shares, between = table.sum(axis=1), table * (1 - np.eye(3))
    strongest = (between / np.minimum.outer(shares, shares)).max(axis=1)
    excess = (between / np.outer(shares, shares)).max(axis=1)
    assert_allclose(found, [shares, between.sum(axis=1) / shares, strongest, excess], rtol=1e-4)


def test_misplaced_rows_follow_their_neighbours():
    far = POINTS + 20 * np.eye(3)[LABELS]
    labels = np.where(np.arange(150) < 9, (LABELS + 1) % 3, LABELS).astype(np.int32)
    follow_neighbours(cdist(far, far).argsort(axis=1)[:, 1:13].copy(), 12, labels, np.zeros(3, np.int32))
    assert (labels == LABELS).all()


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
