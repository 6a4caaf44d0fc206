import numpy as np
import pytest
from methods.studies import TRIANGLE, blobs, curve, study_of
from sklearn.datasets import make_blobs

from whichk.methods import cluster_stability, diagnose


@pytest.mark.parametrize("seed", range(12))
def test_five_blobs_of_which_two_lie_close(seed):
    X, truth = make_blobs(2000, centers=[[0, 0], [0, 14], [14, 15], [17, 0], [24, 0]], random_state=seed)
    study = study_of(X, 10)
    assert (curve("elbow", study).pick, curve("silhouette", study).pick) == (4, 5)
    four, five, six = (diagnose(study, k) for k in (4, 5, 6))
    (merged,) = four.merged
    assert set(truth[four.labels == merged]) == {3, 4}
    assert merged in four.below_average
    assert f"Cluster {merged} seems to hold two groups" in four.sentences[-1]
    assert five.merged == five.chopped == four.chopped == six.merged == ()
    assert five.quality == "excellent"
    ((a, b),) = six.chopped
    assert np.bincount(truth[np.isin(six.labels, [a, b])]).max() >= 398
    assert f"Clusters {a} and {b} seem to be pieces" in six.sentences[-1]


@pytest.mark.parametrize("shape", [(60, 300), (400, 10), (500, 1)])
def test_one_gaussian_never_looks_merged(shape):
    study = study_of(np.random.default_rng(0).normal(size=shape), 4)
    assert [diagnose(study, k).merged for k in (2, 3, 4)] == [()] * 3


def test_three_groups_in_a_row_look_merged():
    found = diagnose(study_of(blobs([[0, 0], [8, 0], [16, 0], [0, 90]], 100), 4), 2)
    assert found.merged == (found.labels[0],)


def test_badly_placed_rows_and_uneven_sizes():
    labels = np.repeat([0, 1], [200, 20])
    labels[[3, 5]] = 1
    found = diagnose(study_of(blobs([[0, 0], [12, 0]], [200, 20]), labels=[0 * labels, labels]), 2)
    assert found.badly_placed.tolist() == [3, 5]
    assert (found.below_average, found.uneven) == ((1,), True)
    assert "0.9% of the rows" in found.sentences[1]


def test_k_needs_two_clusters():
    with pytest.raises(ValueError, match="from 2 to 8"):
        diagnose(study_of(blobs(TRIANGLE, 10)), 1)


def test_real_clusters_are_stable_and_pieces_of_one_are_not():
    study = study_of(blobs(TRIANGLE, 100))
    assert cluster_stability(study, 3) == pytest.approx([1, 1, 1], abs=0.01)
    assert cluster_stability(study, 4).min() < 0.75
