"""`choose_k` as a scikit-learn estimator."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from whichk.choose import choose_k
from whichk.data.table import rows_of
from whichk.result.distances import to_every_center


class AutoKMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """k-means that chooses its own number of clusters. The parameters are those of `choose_k`.

    Data without natural clusters gets one cluster. To segment it anyway, allow only `k=range(2, 9)`.

    Attributes
    ----------
    n_clusters_ : int
    labels_ : ndarray of shape (rows,)
    cluster_centers_ : ndarray of shape (n_clusters_, columns)
        In the input's units. For a data frame, the columns are `result_.features`.
    inertia_ : float
        The within-cluster sum of squares, in the space that was clustered.
    n_iter_ : int
        How many values of k were fitted.
    result_ : Result
        The confidence, reasons, curves and profiles. It holds the training rows.
    n_features_in_, feature_names_in_

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(300, 2)) + np.repeat([[0, 0], [10, 0], [5, 9]], 100, 0)
    >>> AutoKMeans().fit(rows).n_clusters_
    3
    """

    def __init__(
        self,
        k: int | Iterable[int] | None = None,
        *,
        methods: Any = None,
        scale: str = "auto",
        metric: str = "auto",
        min_cluster_size: float | None = None,
        max_cluster_size: float | None = None,
        columns: Any = None,
        exclude: Any = None,
        kinds: Mapping[Any, str] | None = None,
        missing: Any = None,
        column_weights: Mapping[Any, float] | None = None,
        feature_names: Iterable[Any] | None = None,
        like: Any = None,
        max_distance: float | None = None,
        coverage: float | None = None,
        clusterer: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.k = k
        self.methods = methods
        self.scale = scale
        self.metric = metric
        self.min_cluster_size = min_cluster_size
        self.max_cluster_size = max_cluster_size
        self.columns = columns
        self.exclude = exclude
        self.kinds = kinds
        self.missing = missing
        self.column_weights = column_weights
        self.feature_names = feature_names
        self.like = like
        self.max_distance = max_distance
        self.coverage = coverage
        self.clusterer = clusterer
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Choose k and cluster `X`. `y` is ignored."""
        result = choose_k(
            self._checked(X, reset=True), sample_weight=sample_weight, **self.get_params(deep=False)
        )
        self.result_, self.n_clusters_, self.n_iter_ = result, result.k, len(result.ks)
        self.labels_, self.cluster_centers_ = result.labels, result.centers
        fit = result.fits[result.k]
        self.inertia_, self._n_features_out = float(fit.wcss + fit.outlying_wcss), result.k
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The cluster of each row, or -1 for one without any number."""
        X = self._checked(X, reset=False)
        return self.result_.predict(X)

    def transform(self, X: Any) -> np.ndarray:
        """(rows, clusters) distances to the centres in the clustered space, over the cells that a row has."""
        X = self._checked(X, reset=False)
        fits = self.result_.fits
        measure = partial(to_every_center, space=fits.space, centers=fits[self.n_clusters_].centers)
        return np.vstack(list(rows_of(self.result_.data.schema, X).map(measure, fits.workers)))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The negative sum of squared distances from each row to its centre."""
        check_is_fitted(self)
        distances, labels = np.asarray(self.transform(X)), self.predict(X)
        squares = np.nan_to_num(distances[np.arange(len(labels)), labels]) ** 2
        return -float(squares.sum() if sample_weight is None else squares @ np.asarray(sample_weight, float))

    def _checked(self, X: Any, *, reset: bool) -> Any:
        """Arrays follow scikit-learn's rules. Frames follow ours: text is left out, and names are matched."""
        if not reset:
            check_is_fitted(self)
        if not hasattr(X, "columns"):
            return validate_data(self, X, reset=reset, accept_sparse="csr", ensure_all_finite=False)
        if reset or not hasattr(self, "feature_names_in_"):
            validate_data(self, X, reset=reset, skip_check_array=True)
        return X

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags
