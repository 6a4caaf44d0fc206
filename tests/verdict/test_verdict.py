from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_wine, make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from whichk import choose_k, datasets

REFERENCE = Path(__file__).parents[1] / "reference"
SQUARE = [[0, 0], [0, 9], [9, 0], [9, 9]]


def reference(name):
    return np.loadtxt(REFERENCE / f"{name}.csv", delimiter=",", skiprows=1)


def listed(result):
    return [k for k, _ in result.candidates]


def says(result, words):
    return any(words in sentence for sentence in (*result.reasons, *result.notes))


@pytest.mark.parametrize(("name", "k"), [("ruspini", 4), ("faithful", 2), ("xclara", 3)])
def test_classic_tables(name, k):
    assert choose_k(reference(name)).k == k


def test_wine_penguins_and_iris():
    assert choose_k(load_wine().data).k == 3
    assert 3 in listed(choose_k(datasets.penguins()))
    assert {2, 3} <= set(listed(choose_k(reference("iris")))[:3])


def test_a_close_pair_is_found_and_the_elbow_is_explained():
    X = make_blobs(2000, centers=[[0, 0], [0, 14], [14, 15], [17, 0], [24, 0]], random_state=0)[0]
    result = choose_k(X, range(1, 11))
    assert (result.k, result.structure, result.picks["elbow"], result.picks["silhouette"]) == (
        5,
        "clear",
        4,
        5,
    )
    assert says(result, "The elbow says 4")
    a, b = sorted(result.predict([[17, 0], [24, 0]]))
    assert says(result, f"k = 4 joins clusters {a} and {b}, which a valley parts")


@pytest.mark.parametrize("d", [2, 12])
def test_a_hundred_clusters_need_no_range(d):
    rng = np.random.default_rng(d)
    grid = 10.0 * np.indices((10, 10)).reshape(2, -1).T
    centers = grid + rng.normal(size=grid.shape) if d == 2 else rng.normal(size=(100, d)) * 8
    assert choose_k(make_blobs(6000, centers=centers, random_state=0)[0]).k == 100


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.random((800, 2)),
        lambda rng: rng.standard_t(3, (800, 3)),
        lambda rng: rng.gamma(1, size=(800, 4)) * [1, 10, 100, 1000],
        lambda rng: rng.normal(size=(800, 2)).round(),
        lambda rng: rng.normal(size=800),
        lambda rng: np.c_[rng.normal(size=(800, 2)), rng.random(800) < 0.5],
    ],
    ids=["uniform", "heavy tails", "skewed", "rounded", "one column", "with a flag"],
)
def test_one_population_still_gets_a_cut(draw):
    X = draw(np.random.default_rng(1))
    result = choose_k(X)
    assert (result.k, result.structure) == (1, "none")
    assert says(result, f"{result.segments} segments strike the best balance")
    assert np.bincount(result.at(result.segments).labels).min() > 40
    forced = choose_k(X, range(2, 9))
    assert (forced.k, forced.structure, forced.confidence) == (result.segments, "none", None)


@pytest.mark.parametrize("column", [0, 1])
@pytest.mark.parametrize("unit", [1e-4, 1e4])
@pytest.mark.parametrize("centers", [SQUARE, [[10 * i, 0] for i in range(6)]], ids=["square", "row"])
def test_a_unit_does_not_lose_a_clear_answer(centers, unit, column):
    X, truth = make_blobs(900, centers=centers, random_state=0)
    X[:, column] *= unit
    assert adjusted_rand_score(truth, choose_k(X).labels) > 0.98


def test_groups_that_are_clear_as_given_are_not_blurred():
    X, truth = make_blobs(600, centers=[[0], [12], [24]], random_state=0)
    result = choose_k(np.c_[X, np.random.default_rng(0).normal(size=(600, 30))])
    assert adjusted_rand_score(truth, result.labels) == 1


def test_amounts_are_logged():
    X, truth = make_blobs(900, centers=SQUARE, random_state=0)
    result = choose_k(np.exp(X / 2.5))
    assert result.scale == "log"
    assert adjusted_rand_score(truth, result.labels) > 0.98


def test_embeddings_are_not_standardised():
    X = make_blobs(400, 200, centers=5, cluster_std=4, random_state=0)[0] * np.linspace(0.5, 1.5, 200)
    result = choose_k(X)
    assert (result.k, result.scale) == (5, "none")


@pytest.mark.parametrize("distance", [40, 1e6])
def test_strays_are_reported_and_labelled_but_win_no_cluster(distance):
    X, truth = make_blobs(800, centers=SQUARE, random_state=0)
    strays = distance * np.array([[1, 0], [0, -1.5], [-2, 1], [3, 3]])
    result = choose_k(np.vstack([X, strays]))
    assert result.k == 4
    assert adjusted_rand_score(truth, result.labels[:800]) > 0.99
    assert result.strays.tolist() == [800, 801, 802, 803]
    assert result.labels.min() == 0
    assert (np.diff(result.wcss) <= 0).all()


@pytest.mark.parametrize(("large", "small"), [(3000, 15), (18_000, 20), (400_000, 100)])
def test_a_tight_group_counts_beside_a_huge_one(large, small):
    X, truth = make_blobs([large, small], centers=[[0, 0, 0], [14, 0, 0]], random_state=0)
    assert adjusted_rand_score(truth, choose_k(X).labels) > 0.95


def test_groups_of_groups_give_both_levels():
    centers = (np.array([[0, 0], [60, 0], [30, 50]])[:, None] + [[0, 0], [8, 0], [4, 7]]).reshape(-1, 2)
    assert {3, 9} <= set(listed(choose_k(make_blobs(1800, centers=centers, random_state=0)[0])))


def test_rings_are_called_another_shape():
    result = choose_k(make_circles(1000, factor=0.4, noise=0.04, random_state=0)[0])
    assert result.structure == "other_shape"
    assert result.confidence < 0.5
    assert says(result, "HDBSCAN")


def test_constraints_overrule_and_say_so():
    X = make_blobs([300, 300, 300, 30], centers=SQUARE, random_state=0)[0]
    assert choose_k(X).k == 4
    at_least = choose_k(X, min_cluster_size=0.1)
    assert at_least.k == 3
    assert says(at_least, "sizes break your limits")
    assert choose_k(X, max_cluster_size=200).sizes.max() <= 200
    listed_only = choose_k(X, [7, 2, 5])
    assert listed_only.k in (2, 5, 7)
    assert says(listed_only, "outside the allowed values")
    with pytest.raises(ValueError, match="Loosen"):
        choose_k(X, [3, 4], min_cluster_size=400)


def test_named_methods_decide():
    X = datasets.close_pair().X
    assert choose_k(X, range(1, 11), methods="elbow").k == 4
    voted = choose_k(X, range(1, 11), methods=["elbow", "silhouette", "bic"])
    assert (voted.k, voted.confidence) == (5, None)


def test_moons_are_another_shape_but_a_thin_line_is_not():
    assert choose_k(make_moons(600, noise=0.06, random_state=0)[0]).structure == "other_shape"
    x, blur = np.random.default_rng(3).normal(size=(2, 300))
    assert choose_k(np.c_[x, x + 0.01 * blur]).structure == "none"


def test_groups_show_in_far_more_columns_than_rows():
    assert choose_k(make_blobs(60, 3000, centers=3, cluster_std=20, random_state=0)[0]).k == 3


def test_copies_of_rows_are_not_tight_groups():
    X = make_blobs(300, centers=SQUARE, random_state=0)[0]
    assert choose_k(np.tile(X, (28, 1))).k == choose_k(X, sample_weight=np.full(300, 1e9)).k == 4


def test_zeros_by_chance_are_not_groups():
    rng = np.random.default_rng(0)
    assert choose_k(rng.lognormal(size=(1000, 3)) * (rng.random((1000, 3)) < 0.7)).k == 1


def test_a_column_that_piles_up_at_its_limits_parts_no_group():
    X = make_blobs(900, centers=SQUARE, random_state=0)[0]
    assert choose_k(np.c_[X / X.std(), np.sin(np.arange(900))]).k == 4
