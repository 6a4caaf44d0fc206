"""Seeded odd tables: each gets a sound result or a clear error."""

import json
import pickle

import numpy as np
import pytest
from result.tables import three_blobs
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import whichk

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def odd_table(rng):
    n = rng.choice([1, 2, 3, 4, 6, 11, 25, 60, 200])
    d = rng.choice([1, 2, 3, 8, 40, 600], p=[0.2, 0.3, 0.2, 0.15, 0.1, 0.05])
    X = rng.normal(size=(n, d)) + rng.choice([0, 3, 30]) * rng.normal(size=(4, d))[rng.integers(4, size=n)]
    kind = rng.integers(8)
    if kind == 0:
        X = X[rng.integers(min(n, rng.integers(1, 6)), size=n)]
    elif kind == 1:
        X = (X > 0) * 1.0
    elif kind == 2:
        X = np.exp(X / X.std().clip(1) * 2).round()
    elif kind == 3:
        X[0] *= 1e9
    elif kind == 4:
        X[:, 0] = 7
    X = X * rng.choice([1, 1, 1, 1e-30, 1e30, 1e-100, 1e100]) + rng.choice([0, 0, 0, 1e6])
    if rng.random() < 0.2 and 1e-30 < np.abs(X).max() < 1e30:
        X = X.astype(np.float32)
    form = rng.random()
    if form < 0.25:
        X[rng.random(X.shape) < rng.choice([0.05, 0.4])] = rng.choice([np.nan, np.inf])
    elif form < 0.45:
        X = sparse.csr_array(X * (rng.random(X.shape) < rng.choice([0.1, 0.5])))
    return X


def odd_options(rng, n):
    choices = {
        "k": [1, 2, 3, range(2, 7), range(1, 30), [9, 2, 4]],
        "scale": ["none", "standard", "robust", "log"],
        "metric": ["cosine", "euclidean"],
        "methods": ["silhouette", ["gap", "elbow"], ["calinski_harabasz", "bic", "stability"]],
        "sample_weight": [
            rng.integers(4, size=n),
            rng.random(n),
            rng.random(n) * (rng.random(n) < 0.7) * 1e6,
        ],
        "min_cluster_size": [2, 0.1],
        "max_cluster_size": [0.6, 50],
    }
    return {
        name: values[rng.integers(len(values))]
        for name, values in choices.items()
        if rng.random() < (0.1 if name.endswith("size") else 0.3)
    }


def check_fits(result, X, weights):
    """A recount from the labels and centres, in the space that was clustered."""
    cells = X[:, [int(name) for name in result.columns]]
    cells = (cells.toarray() if sparse.issparse(cells) else cells).astype(float)
    cells[np.isinf(cells)] = np.nan
    usable, points = ~np.isnan(cells).all(axis=1), result.fits.space.apply(cells)
    assert result.rows == usable.sum()
    assert np.array_equal(np.flatnonzero(result.outliers & (weights > 0)), result.strays)
    assert (np.diff(result.wcss) <= 1e-9 * result.tss).all()
    lengths = np.nansum(points**2, axis=1) @ weights
    for k in {1, result.k, result.segments, int(result.ks[-1])}:
        labels = result.labels_at(k)
        assert np.array_equal(labels >= 0, usable)
        sizes = np.bincount(labels[usable], weights[usable], k)
        assert sizes.all()
        np.testing.assert_allclose(result.at(k).sizes, sizes)
        recount = np.nansum((points - result.fits[k].centers[labels]) ** 2, axis=1) @ (
            weights * ~result.outliers
        )
        # Sparse rows are measured from the origin, since centring would fill them in.
        slack = 1e-9 * result.tss + (1e-12 if sparse.issparse(X) else 1e-26) * lengths
        assert result.wcss[k - 1] == pytest.approx(recount, rel=1e-6, abs=slack)


def check_seed(seed, folder):
    rng = np.random.default_rng(seed)
    X = odd_table(rng)
    options = odd_options(rng, X.shape[0])
    try:
        result = whichk.choose_k(X, **options)
    except ValueError as error:
        result = error
    if isinstance(result, ValueError):
        # Ours are whole sentences that end in a way out. NumPy's are neither.
        assert type(result) is ValueError
        assert str(result).endswith(".")
        assert ". " in str(result)
        return False
    assert result.k in np.atleast_1d(options.get("k", result.ks))
    assert result.confidence is None or 0 <= result.confidence <= 1
    assert result.structure in ("clear", "weak", "none", "other_shape")
    assert result.candidates[0][0] == result.k
    assert np.isfinite(result.wcss).all()
    check_fits(result, X, options.get("sample_weight", np.ones(X.shape[0])))
    assert np.array_equal(result.predict(X), result.labels)
    result.save(folder / "model.json")
    assert np.array_equal(whichk.load(folder / "model.json").cut.predict(X), result.cut.labels)
    assert json.loads(result.to_json(), parse_constant=pytest.fail)["k"] == result.k
    assert "nan" not in str(pickle.loads(pickle.dumps(result))).split("Notes")[0].replace("inan", "")
    assert sum(profile.share for profile in result.profiles) == pytest.approx(1)
    if result.cut.k > 1:
        assert np.array_equal(np.abs(result.cut.silhouettes) <= 1, result.labels >= 0)
    return True


@pytest.mark.parametrize("first", range(0, 120, 20))
def test_odd_tables_get_a_sound_result_or_a_clear_error(first, tmp_path):
    answered = [check_seed(seed, tmp_path) for seed in range(first, first + 20)]
    assert sum(answered) >= 8


@pytest.mark.parametrize("seed", range(6))
def test_whole_weights_act_like_repeated_rows(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(90, 3)) + rng.choice([0, 4, 12]) * rng.normal(size=(3, 3))[rng.integers(3, size=90)]
    X *= rng.choice([1, 50], size=3)
    weights = rng.integers(5, size=90)
    weighted, repeated = whichk.choose_k(X, sample_weight=weights), whichk.choose_k(X.repeat(weights, axis=0))
    assert (weighted.k, weighted.scale, weighted.picks) == (repeated.k, repeated.scale, repeated.picks)
    np.testing.assert_allclose(weighted.wcss, repeated.wcss)
    for name, scores in repeated.scores.items():
        np.testing.assert_allclose(weighted.scores[name], scores, rtol=1e-6, atol=1e-9, err_msg=name)
    assert np.array_equal(weighted.cut.labels.repeat(weights), repeated.cut.labels)
    np.testing.assert_allclose(weighted.cut.silhouettes.repeat(weights), repeated.cut.silhouettes)


@pytest.mark.parametrize("seed", range(4))
def test_the_order_of_the_rows_does_not_change_the_verdict(seed):
    rng = np.random.default_rng(seed)
    X, order = rng.gamma(2, size=(80, 4)).round(1), rng.permutation(80)
    given, shuffled = whichk.choose_k(X), whichk.choose_k(X[order])
    assert given.candidates == shuffled.candidates
    np.testing.assert_allclose(given.wcss, shuffled.wcss)
    assert np.array_equal(given.cut.labels[order], shuffled.cut.labels)


def test_a_method_of_your_own_sees_the_rows_in_their_order():
    X, target = three_blobs()
    result = whichk.choose_k(X, methods=[lambda points, labels: adjusted_rand_score(target, labels)])
    assert (result.k, result.scores["score"][2]) == (3, 1)


@pytest.mark.parametrize("factor", [1e300, 1e-200])
def test_magnitudes_that_cannot_be_squared_are_refused(factor):
    X = np.random.default_rng(0).normal(size=(30, 2))
    with pytest.raises(ValueError, match="largest value in column 1"):
        whichk.choose_k(X * [1, factor])
    with pytest.raises(ValueError, match="largest value in X"):
        whichk.choose_k(sparse.csr_array(X * factor))
    with pytest.raises(ValueError, match="Scale the weights"):
        whichk.choose_k(X, sample_weight=np.full(30, factor))
