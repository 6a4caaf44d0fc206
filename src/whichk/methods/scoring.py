"""Scores of a clustering that the caller made, on the data exactly as given."""

from typing import Any

import numpy as np

from whichk.data.columns.space import unit_rows
from whichk.data.columns.weights import checked_weights
from whichk.data.source import is_sparse
from whichk.engines.threads import Workers, single_threaded_blas
from whichk.fitting.kmeans import checked_seed
from whichk.methods import distances, rules
from whichk.methods.indices import Index
from whichk.methods.partition import Partition
from whichk.methods.registry import NAMES, resolve
from whichk.methods.silhouette import Silhouette, cluster_sums, compare, silhouettes
from whichk.methods.subsample import covering
from whichk.methods.tendency import hopkins_statistic


def silhouette_samples(
    X: Any, labels: Any, *, metric: Any = "euclidean", sample_weight: Any = None, n_jobs: int | None = None
) -> np.ndarray:
    """Each row's exact silhouette, from -1 to 1, in bounded memory.

    Parameters
    ----------
    X : (n, d) array, data frame or sparse matrix
        Finite numbers, used as given.
    labels : (n,) values of any type
        Each distinct value, -1 included, is a cluster. A row that is alone in its cluster scores 0.
    metric : str or callable
        "euclidean" and "cosine" are fast. Any other of scikit-learn's, such as "precomputed", works too.
    sample_weight : (n,) array, optional
        Whole numbers act like repeated rows.
    n_jobs : int, optional
        Threads; every core by default.

    Examples
    --------
    >>> silhouette_samples([[0], [1], [10]], ["a", "a", "b"]).round(2).tolist()
    [0.9, 0.89, 0.0]
    """
    return _silhouettes(*_checked(X, labels, sample_weight), metric, Workers(n_jobs))


def silhouette_score(
    X: Any,
    labels: Any,
    *,
    metric: Any = "euclidean",
    sample_weight: Any = None,
    sample_size: int | None = None,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> float:
    """The mean of `silhouette_samples`; with `sample_size`, of that many random rows among themselves.

    A cluster that gets under two of those rows is drawn from again, and weighted back.
    """
    points, labels, weights = _checked(X, labels, sample_weight)
    if sample_size is not None:
        from sklearn.utils import check_random_state

        rules.check_count("sample_size", sample_size, 3)
        order = check_random_state(random_state).permutation(len(labels))
        rows, shares = covering(labels, order, sample_size, 2)
        points = points[rows][:, rows] if metric == "precomputed" else points[rows]
        points, labels, weights = _checked(points, labels[rows], weights[rows] * shares)
    return float(np.average(_silhouettes(points, labels, weights, metric, Workers(n_jobs)), weights=weights))


def score(
    X: Any,
    labels: Any,
    method: Any = "silhouette",
    *,
    metric: str = "euclidean",
    sample_weight: Any = None,
    n_jobs: int | None = None,
) -> float:
    """An index of one partition, exact over all rows. Infinite or NaN where its formula divides by 0.

    Parameters
    ----------
    X, labels, sample_weight, n_jobs
        As in `silhouette_samples`.
    method : str
        "silhouette", "macro_silhouette", "simplified_silhouette", "calinski_harabasz", "dunn", "pbm" or
        "point_biserial", for which higher is better; "davies_bouldin", "ray_turi", "c_index" or
        "mcclain_rao", for which lower is.
    metric : "euclidean" or "cosine"
        With "cosine", the silhouettes use cosine distances, and the rest those between unit rows.
    """
    rules.check_choice("metric", metric, ("euclidean", "cosine"))
    (index,) = resolve([method])
    if not isinstance(index, Index | Silhouette):
        known = [each.name for each in resolve(NAMES) if isinstance(each, Index | Silhouette)]
        raise ValueError(
            f"method={index.name!r} does not score one partition. Use one of: {', '.join(known)}."
        )
    points, labels, weights = _checked(X, labels, sample_weight)
    counted, workers = np.flatnonzero(weights), Workers(n_jobs)
    if isinstance(index, Silhouette):
        values = _silhouettes(points, labels, weights, metric, workers)[counted]
        shares = weights[counted] / (np.bincount(labels, weights)[labels[counted]] if index.macro else 1)
        return float(np.average(values, weights=shares))
    points, cosine = points[counted].astype(np.float64, copy=False), metric == "cosine"
    clustering = Partition.of(
        unit_rows(points) if cosine else points, labels[counted], weights[counted], cosine
    )
    with single_threaded_blas():
        return index.of(clustering, workers)


def hopkins(X: Any, *, random_state: Any = 0) -> float:
    """The Hopkins statistic: near 0.5 for uniformly spread rows, and near 1 for clumped ones.

    One Gaussian clump scores high too, so a high value does not show that there are several clusters.
    It probes a tenth of the distinct rows (10 to 500), among at most 20,000, and raises distances to the
    power of the number of columns.
    """
    if is_sparse(X):
        raise TypeError("X is sparse, and nothing like a filled box. Reduce it to a few dense columns first.")
    # A stream of its own: data simulated from the same seed would otherwise lie exactly on the probes.
    rng = np.random.default_rng([checked_seed(random_state), 1954])
    return hopkins_statistic(_points(X), rng)[0]


def _silhouettes(
    points: Any, labels: np.ndarray, weights: np.ndarray, metric: Any, workers: Workers
) -> np.ndarray:
    if metric == "cosine":
        with single_threaded_blas():
            return silhouettes(points, labels[None], weights, cosine=True, workers=workers)[0]
    if metric in ("euclidean", "l2") and not is_sparse(points):
        return silhouettes(points, labels[None], weights, workers=workers)[0]
    if metric == "precomputed" and np.abs(points.diagonal()).max() > 100 * np.finfo(points.dtype).eps:
        raise ValueError("With metric='precomputed', X must hold distances, with zeros on its diagonal.")
    own, nearest = distances.by_metric(points, labels, weights, metric)
    return compare(own, nearest, labels[None], weights, cluster_sums(labels[None], weights))[0]


def _checked(X: Any, labels: Any, sample_weight: Any) -> tuple[Any, np.ndarray, np.ndarray]:
    """Finite floats, labels from 0, and weights."""
    points = _points(X)
    n = points.shape[0]
    if np.shape(labels) not in ((n,), (n, 1)):
        raise ValueError(f"labels has shape {np.shape(labels)}, but X has {n} rows. Give one for each.")
    labels = np.ravel(labels)
    if labels.dtype == object:  # these may not sort
        numbers: dict[Any, int] = {}
        labels = np.array(
            [numbers.setdefault(repr(v) if isinstance(v, float) else v, len(numbers)) for v in labels]
        )
    labels = np.unique(labels, return_inverse=True)[1]
    weights = checked_weights(1 if sample_weight is None else sample_weight, n)
    k, rows = np.count_nonzero(np.bincount(labels, weights)), np.ceil(weights).sum()
    if not 2 <= k < rows:
        raise ValueError(f"labels must name from 2 to n - 1 clusters, but name {k} for {rows:.0f} rows.")
    return points, labels, weights


def _points(X: Any) -> Any:
    if is_sparse(X):
        from scipy.sparse import csr_array

        points = csr_array(X, dtype=np.float64, copy=True)
    else:
        points = _floats(X)
    points = points.reshape(-1, 1) if points.ndim == 1 else points
    if points.ndim != 2 or 0 in points.shape:
        raise ValueError(f"X must be a table with rows and columns, but has shape {points.shape}.")
    if not np.isfinite(points.data if is_sparse(points) else points).all():
        raise ValueError("X has missing or infinite values. Drop or fill them first.")
    return points


def _floats(values: Any) -> np.ndarray:
    try:
        array = np.asarray(values)
        if array.dtype.kind in "biufO":
            return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        pass
    raise ValueError("X must hold only real numbers, with no text, dates or missing values.")
