"""The silhouette (Rousseeuw 1987) of rows, clusters and whole clusterings."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whichk.engines.threads import Workers
from whichk.fitting.neighbours import normalised
from whichk.fitting.study import Study
from whichk.methods import distances, rules
from whichk.methods.protocol import CannotRun, Curve
from whichk.methods.subsample import brief_rows, covering, weighted_notes

BRIEF_ROWS, WORTH_SAMPLING, LEAST_PER_CLUSTER = 7000, 1.5, 10  # a mean is then good to about 0.002
QUALITY_BANDS = ((0.7, "excellent"), (0.5, "good"), (0.25, "fair"), (-1.0, "poor"))


@dataclass(frozen=True, kw_only=True)
class Silhouette:
    """How much nearer rows are to their own cluster than to the next: -1 to 1, higher is better.

    Defined from k = 2, so it finds clusters in pure noise too. It favours few, far-apart groups.

    Parameters
    ----------
    macro : bool
        Average over clusters instead of rows, so that a large cluster cannot mask small ones.
    """

    macro: bool = False
    name: str = "silhouette"

    def evaluate(self, study: Study) -> Curve:
        study = study.inliers
        if len(study.ks) < 2 or len(study.points) < 3:
            raise CannotRun("It needs at least 2 clusters and 3 rows.")
        scored, notes = self._scored(study)
        labels, weights = scored.labels[1:], scored.weights
        values = scored.shared("silhouettes", lambda: study_silhouettes(scored, labels))
        sizes = cluster_sums(labels, weights)
        with np.errstate(invalid="ignore"):
            means = cluster_sums(labels, values * weights) / sizes
        counts = (sizes > 0).sum(axis=1)
        if self.macro:
            shares = weights / np.take_along_axis(sizes * counts[:, None], labels, axis=1)
        else:
            shares = weights / weights.sum()
        scores = (values * shares).sum(axis=1)
        errors = np.linalg.norm((values - scores[:, None]) * shares, axis=1)

        def by_k(curve: np.ndarray) -> np.ndarray:
            return study.over_ks(
                np.where((counts > 1) & (counts < len(weights)), curve, np.nan), study.fitted[1:]
            )

        return Curve(
            by_k(scores),
            **rules.best_of(by_k(scores), study),
            errors=by_k(errors),
            title="Macro-averaged silhouette" if self.macro else "Silhouette",
            reading="It measures how much nearer rows are to their own cluster than to the next one. "
            "Higher is better: excellent from 0.7, good from 0.5, fair from 0.25.",
            notes=notes,
            details={
                "best": "max",
                "macro": by_k(np.nanmean(means, axis=1)),
                "worst": by_k(np.nanmin(means, axis=1)),
            },
        )

    def _scored(self, study: Study) -> tuple[Study, tuple[str, ...]]:
        """The study of the rows to score, and the notes on them."""
        return study, weighted_notes(study)


@dataclass(frozen=True, kw_only=True)
class BriefSilhouette(Silhouette):
    """The default: on a large table, of no more rows than it takes to find the highest."""

    def _scored(self, study: Study) -> tuple[Study, tuple[str, ...]]:
        size = max(BRIEF_ROWS, brief_rows(study))
        if study.cosine or len(study.points) < WORTH_SAMPLING * size:  # cosines need no pairs
            return super()._scored(study)
        order = study.rng("silhouette").permutation(len(study.points))
        rows, shares = covering(study.labels[-1], order, size, LEAST_PER_CLUSTER)
        scored = replace(study.take(rows), weights=study.weights[rows] * shares)
        return scored, (f"Computed on a sample of {len(rows):,} rows from every cluster.",)


def quality(silhouette: float) -> str:
    """The word for a mean silhouette: "excellent", "good", "fair" or "poor"."""
    return next((word for least, word in QUALITY_BANDS if silhouette >= least), "poor")


def study_silhouettes(study: Study, labelings: np.ndarray) -> np.ndarray:
    """`silhouettes` of `study.points`, in float32 once their offset and scale are gone.

    Outliers are scored, but play no part in another row's score.
    """
    points = study.points if study.cosine else normalised(study.points)
    weights = study.weights * ~study.outliers
    return silhouettes(points, labelings, weights / weights.max(), cosine=study.cosine, workers=study.workers)


def silhouettes(
    points: Any, labelings: Any, weights: np.ndarray | None = None, *, cosine: bool = False, workers: Workers
) -> np.ndarray:
    """Every row's exact silhouette under each labeling, from one pass over the distances.

    Parameters
    ----------
    points : (n, d) array
        Finite. Euclidean distances are taken in float32 if the points are, else in float64.
    labelings : (m, n) integers from 0
    weights : (n,) array, optional
        Repeat counts. A row leaves itself, `min(weight, 1)`, out of its own cluster; so divide the
        weights of a sample by their largest, since a sampled row has no copies at distance 0.

    Returns
    -------
    (m, n) float64 array; 0 for a row that is alone in its cluster, or has no other cluster.
    """
    labelings = np.asarray(labelings, np.int32)
    weights = np.ones(labelings.shape[1]) if weights is None else np.asarray(weights, np.float64)
    sizes = cluster_sums(labelings, weights)
    measure = distances.cosine if cosine else distances.euclidean
    return compare(*measure(points, labelings, weights, sizes, workers), labelings, weights, sizes)


def cluster_sums(labelings: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(labelings, clusters) sums of one value for each row, or for each labeling and row."""
    m, k = len(labelings), labelings.max() + 1
    slots = labelings + k * np.arange(m)[:, None]
    return np.bincount(slots.ravel(), np.broadcast_to(values, slots.shape).ravel(), m * k).reshape(m, k)


def compare(
    own: np.ndarray, nearest: np.ndarray, labelings: np.ndarray, weights: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Silhouettes from the summed distance to the own cluster and the mean distance to the nearest."""
    others = sizes[np.arange(len(sizes))[:, None], labelings] - np.minimum(weights, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        within = own / others
        values = (nearest - within) / np.maximum(within, nearest)
    values[np.isnan(values) | (others <= 0)] = 0
    return values
