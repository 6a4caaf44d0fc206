"""What the guide says of its examples is so. Its figures are drawn from the same calls."""

from functools import cache

import pytest

import whichk
from whichk import datasets


@cache
def example(name):
    return whichk.choose_k(datasets.GENERATORS[name]().X, range(1, 11), scale="none")


def test_the_elbow_misses_the_close_pair_which_the_others_find():
    pair = example("close_pair")
    assert pair.picks == dict.fromkeys(pair.picks, 5) | {"elbow": 4}
    assert 1 - pair.wcss[4] / pair.wcss[3] > 0.5
    assert pair.wcss[3] - pair.wcss[4] < pair.wcss[0] / 20  # and yet it is a twentieth of the axis at most
    assert example("blobs").picks["elbow"] == 4


def test_points_without_clusters():
    noise = example("no_clusters")
    assert noise.variance_explained[3] == pytest.approx(0.75, abs=0.02)
    assert noise.scores["silhouette"][1:] == pytest.approx(0.4, abs=0.06)
    assert noise.picks["gap"] == noise.picks["prediction_strength"] == 1


def test_groups_within_groups():
    picks = example("nested").picks
    assert (picks["silhouette"], picks["bic"], picks["prediction_strength"]) == (2, 6, 6)


def test_only_the_mixtures_find_three_stretched_clusters():
    picks = whichk.choose_k(datasets.stretched().X, methods=["bic", "mixture_bic"], scale="none").picks
    assert picks["mixture_bic"] == 3 < picks["bic"]


def test_the_silhouette_stops_at_two_kinds_of_penguin():
    assert whichk.choose_k(datasets.penguins()).picks["silhouette"] == 2
