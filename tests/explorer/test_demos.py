"""What the demos say, against the points themselves."""

import re

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import fclusterdata
from sklearn.cluster import KMeans

from whichk import datasets, plots
from whichk.explorer import demos, step_plots, views

SMALL = {"clusters": 4, "rows": 100, "spread": 1, "seed": 0}


@pytest.fixture(autouse=True)
def no_pictures(monkeypatch):
    for module in (demos, views):
        monkeypatch.setattr(module, "picture", lambda alt, *args, **options: {"drawn from": args[1:]})


def numbers_in(text):
    return [float(number.replace(",", "")) for number in re.findall(r"\d[\d,]*(?:\.\d+)?", text)]


def last_step(query):
    return demos.k_means(query | {"step": demos.k_means(query)["top"]})


@pytest.mark.parametrize(("clusters", "rows", "spread"), [(4, 100, 1), (2, 50, 0.2), (10, 100, 0.2)])
def test_the_curve_of_unequal_sizes_is_that_of_k_means(clusters, rows, spread):
    query = {"shape": "unequal_sizes", "clusters": clusters, "rows": rows, "spread": spread, "seed": 0}
    points = datasets.unequal_sizes(clusters, rows, spread=spread).X
    for k in (1, 2, 4, 7, 10):
        wcss = numbers_in(demos.elbow(query | {"k": k})["text"])[1]
        assert 0.9 < wcss / KMeans(k, n_init=20, random_state=0).fit(points).inertia_ < 1.03


def test_round_clusters_are_drawn_round():
    recipe = demos.Recipe("close_pair", 3, 90, 1, 0)
    drawings = [(plots.scatter, demos.result_of(recipe), 3), (step_plots.truth, *recipe.make())]
    for plot, *arguments in drawings:
        plot(*arguments, ax=(ax := Figure().add_subplot())).apply_aspect()
        across, up = np.ptp(ax.transData.transform([(0, 0), (1, 1)]), axis=0)
        assert across == pytest.approx(up, rel=0.01)


def test_no_run_ends_below_the_best_fit():
    for attempt in range(20):
        query = SMALL | {"shape": "no_clusters", "centres": 10, "start": "k-means++", "attempt": attempt}
        steps, at, best = last_step(query)["figures"][1]["drawn from"]
        assert best <= steps[at].wcss


def test_a_local_optimum_reads_higher_than_the_best_fit():
    query = SMALL | {"shape": "blobs", "rows": 50, "spread": 0.2, "centres": 9, "start": "k-means++"}
    texts = [last_step(query | {"attempt": attempt})["text"] for attempt in range(10)]
    stuck = [numbers_in(text) for text in texts if "local optimum" in text]
    assert stuck
    assert all(wcss > best for wcss, best in stuck)


def test_rival_silhouettes_read_differently():
    query = {"shape": "close_pair", "clusters": 5, "rows": 2000, "spread": 1, "seed": 0}
    first, highest, second, next_highest, _ = numbers_in(demos.silhouette(query)["finding"])
    assert (first, second) == (5, 4)
    assert highest > next_highest


@pytest.mark.parametrize("clusters", range(2, 11))
def test_the_groups_that_count_as_right_are_those_in_the_points(clusters):
    recipe = demos.Recipe("nested", clusters, 200, 0.5, clusters)
    n_groups = fclusterdata(recipe.make().X, 12, "distance").max()
    assert recipe.right_answers == ([clusters, n_groups] if n_groups > 1 else [clusters])
