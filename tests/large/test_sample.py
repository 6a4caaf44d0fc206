import numpy as np
import pytest
from large.tables import blobs
from numpy.testing import assert_allclose, assert_array_equal

import whichk
from whichk.engines import rows as engine
from whichk.engines.rows import ArrayRows
from whichk.engines.threads import Workers
from whichk.fitting import sample as sampling
from whichk.fitting.sample import draw_sample
from whichk.kernels.tally import tally


@pytest.mark.parametrize("width", [1, 15, 16, 17])
@pytest.mark.parametrize("order", "CF")
def test_tally_matches_a_recount(width, order):
    rng = np.random.default_rng(width)
    rows, weights = np.array(rng.normal(size=(333, width)) + 1e6, order=order), rng.random(333)
    centers, offsets = rows[:9] + 0.1, np.array([0, 1, 4, 9])
    labels, sums = tally(rows, None, centers, offsets).labels, tally(rows, weights, centers, offsets)
    for fit, own in enumerate(map(slice, offsets, offsets[1:])):
        steps = rows[:, None] - centers[own]
        squares = (steps**2).sum(axis=2)
        shares = weights[:, None] * (squares == squares.min(axis=1, keepdims=True))
        assert_array_equal(labels[:, fit], squares.argmin(axis=1))
        assert_allclose(sums.wcss[fit], (shares * squares).sum())
        assert_allclose(sums.mass[own], shares.sum(axis=0))
        assert_allclose(sums.pull[own], np.einsum("ic,icj->cj", shares, steps), atol=1e-9)


def test_the_sample_does_not_depend_on_the_blocks(monkeypatch):
    X, weights = blobs(150_000)[0], np.random.default_rng(1).integers(0, 4, 150_000).astype(float)
    X[::97, 1] = X[::1001] = np.nan
    usual = draw_sample(ArrayRows(X, weights), 3, Workers())
    monkeypatch.setattr(engine, "BLOCK_CELLS", 7777)
    other = draw_sample(ArrayRows(np.asfortranarray(X), weights), 3, Workers(1))
    assert_array_equal(other.positions, usual.positions)
    assert_array_equal(other.weights, usual.weights)
    assert_array_equal(usual.values, X[usual.positions])
    assert usual.n_usable == 150_000 - len(X[::1001])
    assert usual.n_incomplete == np.isnan(X).any(axis=1).sum()


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_group_is_oversampled_and_weighted_back(seed):
    X, truth = blobs(500_000, n_rare=50)
    X[7] = 1e12  # one wild row must not take the rare group's place
    sample = draw_sample(ArrayRows(X), seed, Workers())
    assert (truth[sample.positions] == 4).sum() >= 25  # an even sample would have 2
    assert_allclose(np.bincount(truth[sample.positions], sample.weights), np.bincount(truth), rtol=0.2)
    assert sample.weights.sum() == pytest.approx(len(X))


def test_a_few_huge_weights_do_not_starve_the_sample():
    weights = np.r_[np.full(3, 1e12), np.ones(199_997)]
    sample = draw_sample(ArrayRows(blobs(200_000)[0], weights), 0, Workers())
    assert len(sample) == sampling.SAMPLE_ROWS
    assert {0, 1, 2} <= set(sample.positions)


def test_a_reserve_saves_a_pass_and_costs_almost_nothing(monkeypatch):
    X, passes, usual_map = blobs(400_000)[0], [], ArrayRows.map
    monkeypatch.setattr(sampling, "RESERVE_FROM", 300_000)
    monkeypatch.setattr(sampling, "RESERVE_ROWS", 100_000)
    monkeypatch.setattr(
        ArrayRows, "map", lambda rows, *rest: passes.append(rows.n_rows) or usual_map(rows, *rest)
    )
    fits = whichk.sweep(X, 4)
    assert passes.count(len(X)) == 2  # the sample and the count
    labels = fits.labels_at(4)
    assert fits.wcss[0] == pytest.approx(((X - fits.centers_at(4)[labels]) ** 2).sum())
    assert fits.wcss[0] < 1.0002 * sum(X[labels == c].var(axis=0).sum() * 100_000 for c in range(4))
