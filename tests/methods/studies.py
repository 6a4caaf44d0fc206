"""Studies built straight from arrays, so that methods are tested apart from the search."""

from dataclasses import replace

import numpy as np

from whichk.engines.threads import Workers
from whichk.fitting.kmeans import KMeansFitter
from whichk.fitting.ladder import Effort
from whichk.methods import Study, evaluate, resolve

TRIANGLE = [[0, 0], [10, 0], [5, 9]]


def blobs(centres, rows_each, seed=0):
    centres = np.repeat(np.array(centres, float), rows_each, axis=0)
    return centres + np.random.default_rng(seed).normal(size=centres.shape)


def study_of(X, k_max=8, *, labels=None, weights=None, **fields):
    X = np.array(X, float)
    weights = np.ones(len(X)) if weights is None else np.array(weights, float)
    if labels is None:
        k_max = min(k_max, len(np.unique(X, axis=0)))
        labels = KMeansFitter(Effort(chains=1, rounds=3))(
            X, k_max, np.random.default_rng(0), Workers(1)
        ).labels
    labels = np.array(labels, np.int32)
    wcss = [
        sum(weights[own] @ ((X[own] - np.average(X[own], 0, weights[own])) ** 2).sum(1) for own in clusters)
        for clusters in (row == np.unique(row)[:, None] for row in labels)
    ]
    study = Study(
        wcss=np.array(wcss),
        sizes=[np.bincount(row, weights) for row in labels],
        n_columns=X.shape[1],
        points=X,
        weights=weights,
        labels=labels,
        allowed=np.arange(1, len(labels) + 1),
        fitter=KMeansFitter(),
    )
    return replace(study, **fields)


def with_curve(wcss):
    study = study_of(np.arange(40)[:, None], labels=np.arange(40) % np.arange(1, len(wcss) + 1)[:, None])
    return replace(study, wcss=np.array(wcss, float))


def curve(method, study):
    curves, skipped = evaluate(resolve(method), study)
    assert not skipped
    (only,) = curves.values()
    return only
