import pickle

import numpy as np
import pandas as pd
import pytest
from result.tables import PENGUINS, three_blobs
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from whichk import AutoKMeans

X, TRUTH = three_blobs()


@parametrize_with_checks([AutoKMeans()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_it_measures_as_k_means_does(form):
    model = AutoKMeans(scale="none").fit(form(X))
    assert (model.n_clusters_, model.result_.k, model.n_features_in_) == (3, 3, 2)
    assert np.array_equal(model.labels_, TRUTH)
    distances = cdist(X, model.cluster_centers_)
    np.testing.assert_allclose(model.transform(form(X)), distances)
    assert model.inertia_ == pytest.approx((distances.min(axis=1) ** 2).sum())
    assert model.score(form(X), sample_weight=np.full(len(X), 2)) == pytest.approx(-2 * model.inertia_)


def test_it_works_in_a_pipeline_with_frames_out():
    frame = pd.DataFrame(X, columns=["x", "y"], index=np.arange(len(X))[::-1])
    pipeline = clone(make_pipeline(StandardScaler(), AutoKMeans(k=3)).set_output(transform="pandas"))
    distances = pipeline.fit_transform(frame)
    assert distances.columns.tolist() == ["autokmeans0", "autokmeans1", "autokmeans2"]
    assert distances.index.equals(frame.index)
    assert np.array_equal(pickle.loads(pickle.dumps(pipeline)).predict(frame), TRUTH)
    assert pipeline.score(frame) == pytest.approx(-pipeline[-1].inertia_)


def test_a_frame_may_hold_text_and_gaps_and_come_in_another_order():
    frame = pd.read_csv(PENGUINS)
    model = AutoKMeans(k=3).fit(frame)
    assert model.feature_names_in_.tolist() == frame.columns.tolist()
    assert np.array_equal(model.predict(frame[frame.columns[::-1]]), model.labels_)
    assert np.array_equal(np.isnan(model.transform(frame)).any(axis=1), model.labels_ == -1)
    assert model.score(frame) == pytest.approx(-model.inertia_)
