"""A user's scikit-learn estimator in place of k-means."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whichk.data.columns.space import Space, squared_norms
from whichk.engines.rows import Block, Rows
from whichk.engines.threads import Workers
from whichk.fitting.fits import Fits
from whichk.fitting.passes import group_means, labeller, nearest_centers
from whichk.fitting.polish import count
from whichk.fitting.sample import Sample
from whichk.fitting.study import Ks, each_k

MAX_ROWS = 5000  # many clusterers take time and memory by the square of the rows
CHUNK_ROWS = 2048

Predictor = tuple[Any, np.ndarray]  # a fitted model that can predict, and our label for each of its own


@dataclass(frozen=True, eq=False)
class ClustererRefit:
    """The clusterer's partitions of `points` at some k, numbered from the largest cluster."""

    points: Any
    labels: np.ndarray  # (K, rows)
    models: Sequence[Predictor | None]

    @property
    def wcss(self) -> np.ndarray:
        residuals = (self.points - group_means(self.points, row, row.max() + 1)[row] for row in self.labels)
        return np.array([np.square(residual).sum() for residual in residuals])

    def only(self, k: int) -> "ClustererRefit":
        return replace(self, labels=self.labels[k - 1 : k], models=self.models[k - 1 : k])

    def predict(self, points: Any) -> np.ndarray:
        """By the clusterer's `predict`. Without one, or with a cell missing, by the nearest fitted row."""
        labels = np.full((len(self.labels), points.shape[0]), -1, np.int32)
        is_dense = isinstance(points, np.ndarray)
        complete = np.flatnonzero(~np.isnan(points).any(axis=1)) if is_dense else np.arange(0)
        for row, fitted, model in zip(labels, self.labels, self.models, strict=True):
            if len(complete) and not fitted.any():
                row[complete] = 0
            elif len(complete) and model:
                row[complete] = model[1].take(model[0].predict(points[complete].astype(float)), mode="clip")
        rest = np.flatnonzero((labels < 0).any(axis=0))
        for start in range(0, len(rest), CHUNK_ROWS):
            rows = rest[start : start + CHUNK_ROWS]
            nearest = self._nearest(points[rows])
            labels[:, rows] = np.where(
                (labels[:, rows] < 0) & (nearest >= 0), self.labels[:, nearest], labels[:, rows]
            )
        return labels

    def _nearest(self, values: Any) -> np.ndarray:
        if isinstance(self.points, np.ndarray):
            return nearest_centers(values, [self.points])[0]
        from scipy.sparse import csr_array

        products = (
            csr_array(np.nan_to_num(values) if isinstance(values, np.ndarray) else values) @ self.points.T
        )
        return (squared_norms(self.points) - 2 * products.toarray()).argmin(axis=1)


class Clusterer:
    """Fits clones of an estimator that has `n_clusters`."""

    is_kmeans = False

    def __init__(self, estimator: Any) -> None:
        from sklearn.base import clone

        is_estimator = hasattr(estimator, "get_params") and not isinstance(estimator, type)
        if (
            not is_estimator
            or "n_clusters" not in estimator.get_params()
            or not hasattr(estimator, "fit_predict")
        ):
            raise TypeError(
                f"clusterer={estimator!r} must be a scikit-learn estimator with n_clusters and fit_predict, "
                "such as AgglomerativeClustering()."
            )
        if any(
            str(estimator.get_params().get(name)).startswith("precomputed") for name in ("metric", "affinity")
        ):
            raise ValueError(
                "The clusterer must take rows, not precomputed distances. Name a metric instead."
            )
        self.estimator, self.name = clone(estimator), type(estimator).__name__

    def __call__(
        self, points: np.ndarray, ks: Ks, rng: np.random.Generator, workers: Workers
    ) -> ClustererRefit:
        return self.fit(points, np.ones(len(points)), ks, rng, workers)

    @property
    def takes_weights(self) -> bool:
        from sklearn.utils.validation import has_fit_parameter

        return has_fit_parameter(self.estimator, "sample_weight")

    def fit(
        self, points: np.ndarray, weights: np.ndarray, ks: Ks, rng: np.random.Generator, workers: Workers
    ) -> ClustererRefit:
        from sklearn.base import clone

        seed, n_distinct = int(rng.integers(2**31)), len(np.unique(points, axis=0))
        weighting = {"sample_weight": weights} if np.ptp(weights) and self.takes_weights else {}

        def fit_one(k: int) -> tuple[np.ndarray, Predictor | None]:
            if k == 1:
                return np.zeros(len(points), np.int32), None
            model = clone(self.estimator).set_params(n_clusters=k)
            if model.get_params().get("random_state", 0) is None:
                model.set_params(random_state=seed)
            own, codes = np.unique(model.fit_predict(points.copy(), **weighting), return_inverse=True)
            ranks = np.argsort(-np.bincount(codes, weights), kind="stable").argsort().astype(np.int32)
            if not hasattr(model, "predict") or own[0] < 0:
                return ranks[codes], None
            ours = np.full(own[-1] + 2, -1)
            ours[own] = ranks
            return ranks[codes], (model, ours)

        # Some estimators refuse as many clusters as rows.
        capped = np.minimum(each_k(ks), max(1, min(n_distinct, len(points) - 1))).tolist()
        fits = dict(zip(distinct := sorted(set(capped)), workers.map(fit_one, distinct), strict=True))
        labels, models = zip(*(fits[k] for k in capped), strict=True)
        return ClustererRefit(points, np.array(labels), models)


@dataclass(frozen=True, eq=False, repr=False)
class ClustererFits(Fits):
    """Rows go where the clusterer puts them. Centres are the means of those rows."""

    refit: ClustererRefit

    def labeller(self, k: int) -> Callable[[Block], np.ndarray]:
        return labeller(self.space, self.refit.only(len(self[k].centers)).predict)


def fit_clusterer(
    clusterer: Clusterer,
    rows: Rows,
    space: Space,
    sample: Sample,
    points: np.ndarray,
    top: int,
    seed: int,
    workers: Workers,
) -> tuple[ClustererFits, np.ndarray]:
    """Fits over all rows, and the sample's labels, at k = 1..top or as far as the clusterer gives k clusters.

    `points` are the sample's rows in `space`, dense, and reduced if they are very wide.
    """
    workers.report(f"Fitting {clusterer.name}")
    rng, values = np.random.default_rng([seed, 6]), space.apply(sample.values)
    some = np.sort(rng.permutation(len(sample))[:MAX_ROWS])
    refit = clusterer.fit(points[some], sample.weights[some], top, rng, workers)
    dense = isinstance(values, np.ndarray)
    if values.shape != points.shape or not dense:  # other rows cannot be reduced alike
        refit = replace(refit, points=values[some].astype(np.float64), models=[None] * top)
    labels = refit.predict(values)
    top = next((k for k, row in enumerate(labels) if not np.array_equal(np.unique(row), range(k + 1))), top)
    refit, labels = replace(refit, labels=refit.labels[:top], models=refit.models[:top]), labels[:top]
    starts = [group_means(values, row, k, sample.weights) for k, row in enumerate(labels, 1)]
    counted = count(rows, space, starts, workers, assign=refit.predict)
    by_k = {k: fit.moved(space.as_centers(fit.means)) for k, fit in enumerate(counted, 1)}
    return ClustererFits(by_k, by_k[1].wcss, rows, space, workers, refit), labels
