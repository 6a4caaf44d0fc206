import numpy as np
import pytest
from sklearn.cluster import KMeans

from whichk import datasets
from whichk.explorer.steps import STARTS, lloyd_steps


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("seed", range(4))
def test_the_steps_are_lloyds_iteration(start, seed):
    points = datasets.overlapping(4, 300, random_state=seed).X
    first, *steps = lloyd_steps(points, 4, start, np.random.default_rng(seed))
    assert len({tuple(center) for center in first.centers} & {tuple(point) for point in points}) == 4
    assert [step.action for step in steps] == ["assign", "move"] * (len(steps) // 2) + ["settled"]
    assert (np.diff([step.wcss for step in steps]) <= 0).all()
    oracle = KMeans(4, init=first.centers, n_init=1, tol=0).fit(points)
    assert steps[-1].centers == pytest.approx(oracle.cluster_centers_)
    assert steps[-1].wcss == pytest.approx(oracle.inertia_)
    assert np.array_equal(steps[-1].labels, oracle.labels_)


def test_kmeans_plus_plus_gets_stuck_less_often():
    points = datasets.blobs(6, 300, spread=0.4).X
    ends = {
        start: np.array([lloyd_steps(points, 6, start, np.random.default_rng(i))[-1].wcss for i in range(40)])
        for start in STARTS
    }
    stuck = {start: (wcss > 1.1 * ends["k-means++"].min()).mean() for start, wcss in ends.items()}
    assert stuck["k-means++"] < 0.25 < 0.5 < stuck["random"]
