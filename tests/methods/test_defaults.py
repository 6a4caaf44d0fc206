"""The methods as `choose_k` runs them."""

import numpy as np
import pytest
from methods.studies import TRIANGLE, blobs, study_of
from sklearn.metrics import silhouette_score

import whichk
from whichk.methods import DEFAULT, NAMES, evaluate, resolve

X = blobs(TRIANGLE, 100)


@pytest.mark.parametrize("rows", [X, blobs([[0, 0, 0]], 400), blobs(9 * np.eye(6), 2000)], ids=len)
def test_the_brief_defaults_pick_as_the_full_methods_do(rows):
    study = study_of(rows)
    brief, full = (evaluate(resolve(methods), study)[0] for methods in (None, DEFAULT))
    assert {name: each.pick for name, each in brief.items()} == {
        name: each.pick for name, each in full.items()
    }
    np.testing.assert_allclose(brief["silhouette"].scores, full["silhouette"].scores, atol=0.01)
    # The gap's level follows the extent of its sample.
    np.testing.assert_allclose(np.diff(brief["gap"].scores), np.diff(full["gap"].scores), atol=0.08)
    assert "reference sets" in brief["gap"].notes[-1]
    assert "random splits" in brief["prediction_strength"].notes[-1]


@pytest.mark.parametrize("k", [2, 6])
def test_methods_do_not_back_a_forced_k(k):
    support = whichk.choose_k(X, k=k).support
    assert "silhouette" not in support.get(k, [])
    assert k < 3 or "silhouette" in support[3]


def test_a_favourite_is_the_pick_among_every_k():
    methods = resolve([name for name in NAMES if "mixture" not in name and name != "icl"])
    free, forced = (
        evaluate(methods, study_of(X[::3], 6, allowed=np.array(ks)))[0] for ks in (range(1, 7), [5])
    )
    assert {name: each.favourite for name, each in forced.items()} == {
        name: each.pick for name, each in free.items()
    }


def test_methods_still_vote_within_the_allowed_range():
    result = whichk.choose_k(X, k=range(4, 9), methods="silhouette")
    assert result.k == result.picks["silhouette"] == 4 + result.scores["silhouette"][3:].argmax()


def test_one_failing_method_does_not_end_the_run():
    def scatter_index(points, labels):
        return np.linalg.inv(np.zeros((2, 2))).trace()

    result = whichk.choose_k(X, methods=["silhouette", scatter_index])
    assert result.k == 3
    assert result.skipped == {"scatter_index": "It failed with LinAlgError: Singular matrix."}
    with pytest.raises(np.linalg.LinAlgError):
        whichk.choose_k(X, methods=scatter_index)


@pytest.mark.parametrize("methods", [None, ["elbow", "gap"]])
def test_cancelling_is_not_taken_for_a_failing_method(methods):
    errors = [RuntimeError("Cancelled")]

    def cancel_once(stage, fraction):
        if stage.startswith("Scoring") and fraction and errors:
            raise errors.pop()

    with pytest.raises(RuntimeError, match="Cancelled"):
        whichk.choose_k(X, methods=methods, progress=cancel_once)


def test_a_sampled_silhouette_draws_from_every_cluster():
    rows, labels = blobs([[0, 0], [40, 40]], [6000, 5]), np.repeat([0, 1], [6000, 5])
    sampled = whichk.silhouette_score(rows, labels, sample_size=300, random_state=0)
    assert sampled == pytest.approx(silhouette_score(rows, labels), abs=0.005)


@pytest.mark.parametrize("most", [30, 500])
def test_weights_open_no_valleys(most):
    weights = np.random.default_rng(0).integers(1, most, 600)
    assert whichk.choose_k(blobs(9 * np.eye(3, 4), 200), k=3, sample_weight=weights).diagnostics.merged == ()
