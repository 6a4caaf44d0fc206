"""The plane on which the rows are drawn. It is worked out once for a result and serves every k."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from whichk.engines.threads import single_threaded_blas
from whichk.fitting.passes import group_means
from whichk.fitting.reduce import principal_axes
from whichk.fitting.study import Study
from whichk.plots.maps import unwrapped
from whichk.result.result import Result
from whichk.wording import counted

MOST_DRAWN = 5_000
FEWEST_PER_CLUSTER = 12


@dataclass(frozen=True, eq=False)
class View:
    points: np.ndarray  # (sample rows, 1 or 2): the columns in the input's units, or principal components
    drawn: np.ndarray  # positions of the rows that a scatter plot shows
    features: tuple[int, ...] = ()  # along the axes, unless those are principal components
    shares: np.ndarray | None = None  # of the variance, along each principal component
    is_map: bool = False


def shown_at(result: Result, k: int | None) -> Result:
    """The clustering to draw: by default the one chosen, or at k = 1 the practical cut."""
    return result.cut if k is None else result.at(k)


def pieces(result: Result) -> str:
    """Such as "3 clusters". The parts of one population are only segments."""
    return counted(result.k, result.noun)


def view_of(result: Result) -> View:
    return result.study.shared("view", lambda: _view(result))


def map_of(result: Result) -> View | None:
    """The rows by the longitude and latitude of their first place, if they have one."""
    if not (pairs := result.data.schema.coordinates):
        return None
    latitude, longitude = map(result.features.index, pairs[0])
    values = np.asarray(result.sample.values[:, [longitude, latitude]], float)
    points = np.c_[unwrapped(values[:, 0]), values[:, 1]]
    return View(points, _drawn(result.study), (longitude, latitude), is_map=True)


def counting_features(result: Result) -> np.ndarray:
    """The features that have a say in the clusters."""
    return np.delete(np.arange(len(result.features)), np.array(result.fits.space.muted, int))


def ordinary_weights(result: Result) -> np.ndarray:
    """The sample's weights, with 0 for the outliers, which have no say in where and how rows are drawn."""
    return result.study.weights * ~result.study.outliers


def cluster_means(result: Result, values: Any, k: int) -> np.ndarray:
    """(k, columns) weighted means of `values`; NaN for a cluster of outliers, or one not in the sample."""
    labels, weights = result.study.labels_at(k), ordinary_weights(result)
    return np.where(np.bincount(labels, weights, k)[:, None], group_means(values, labels, k, weights), np.nan)


def principal_components(result: Result) -> tuple[np.ndarray, np.ndarray]:
    """The sample on its first two axes, or its only one, and the share of the variance along each."""
    with single_threaded_blas():
        return result.study.shared("principal components", lambda: _principal_components(result))


def _view(result: Result) -> View:
    features, values = counting_features(result), result.sample.values
    if len(features) > 2:
        points, shares = principal_components(result)
        return View(points, _drawn(result.study), shares=shares)
    if (place := map_of(result)) and set(place.features) == set(features):
        return place
    values = values[:, features] if isinstance(values, np.ndarray) else values[:, features].toarray()
    return View(np.asarray(values, float), _drawn(result.study), tuple(features.tolist()))


def _principal_components(result: Result) -> tuple[np.ndarray, np.ndarray]:
    study, weights = result.study, ordinary_weights(result)
    weights = weights / weights.sum()
    centred = study.points - weights @ study.points
    step = max(1, centred.size // 2**21)
    rows = centred[::step] * np.sqrt(weights[::step, None])
    directions = principal_axes(rows, 0)[:, :2]
    directions = directions * np.sign(
        directions[np.abs(directions).argmax(axis=0), range(directions.shape[1])]
    )
    scores = centred @ directions
    is_reduced = centred.shape[1] < study.n_columns
    total = study.wcss[0] / study.n_rows if is_reduced else weights @ np.einsum("ij,ij->i", centred, centred)
    return scores, np.minimum(1, weights @ scores**2 / (total or 1))


def _drawn(study: Study) -> np.ndarray:
    """Rows drawn by weight, so that ink follows density; and a few of each cluster, however small."""
    order = np.argsort(study.rng("drawn").random(len(study.weights)) / study.weights)
    finest = study.labels[-1][order]
    few = [order[finest == cluster][:FEWEST_PER_CLUSTER] for cluster in range(len(study.ks))]
    return np.unique(np.concatenate([order[:MOST_DRAWN], *few]))
