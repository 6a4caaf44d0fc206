"""What methods have in common: picking from a curve, checking options, and saying why they do not apply."""

from collections.abc import Callable, Collection
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from whichk.fitting.study import Study
from whichk.methods.protocol import CannotRun

EXACT_FIT = 1e-20  # of the total sum of squares: what a WCSS of 0 counts as, so that its log is finite
RANK_ROWS = 4000


def picked(study: Study, rule: Callable[[Study], int | None]) -> dict[str, Any]:
    """A curve's `pick` among the allowed k, and its `favourite` among all, by one `rule`."""
    return {"pick": rule(study), "favourite": rule(replace(study, allowed=study.fitted))}


def best_of(merit: np.ndarray, study: Study) -> dict[str, Any]:
    """`picked`, by the highest merit."""
    return picked(study, lambda among: highest(merit, among))


def highest(scores: np.ndarray, study: Study) -> int | None:
    """The allowed k with the highest score, the smallest among ties; None if none has a score."""
    ks = study.allowed[~np.isnan(scores[study.allowed - 1])]
    return int(ks[scores[ks - 1].argmax()]) if len(ks) else None


def first(holds: np.ndarray, study: Study) -> int | None:
    """The smallest allowed k at which a condition holds."""
    return next((int(k) for k in study.allowed if holds[k - 1]), None)


def last(holds: np.ndarray, study: Study) -> int | None:
    return next((int(k) for k in study.allowed[::-1] if holds[k - 1]), None)


def before(curve: np.ndarray) -> np.ndarray:
    """Each k's value at k - 1."""
    return np.append(np.nan, curve[:-1])


def after(curve: np.ndarray) -> np.ndarray:
    """Each k's value at k + 1."""
    return np.append(curve[1:], np.nan)


def positive(wcss: np.ndarray) -> np.ndarray:
    """WCSS curves (k on the last axis) of which logs and ratios can be taken."""
    return np.maximum(wcss, np.maximum(EXACT_FIT * wcss[..., :1], np.finfo(float).tiny))


def kmeans_wcss(study: Study) -> np.ndarray:
    """The WCSS curve, for criteria that take it to be the least possible at each k."""
    if not study.fitter.is_kmeans:
        raise CannotRun("It is built on the k-means objective, which the given clusterer does not minimise.")
    return positive(study.wcss)


def counted_rows(study: Study) -> float:
    """The number of rows, for criteria that change with it and so with the scale of the weights."""
    if study.n_rows < len(study.points) * (1 - 1e-9):
        raise CannotRun(
            "It reads weights as counts of rows, but they average less than 1. Scale them to real counts."
        )
    return study.inliers.n_rows


def dimensions(study: Study) -> int:
    """How many directions the rows vary in: constant and collinear columns do not count."""

    def count() -> int:
        if study.n_columns > study.points.shape[1]:
            return study.n_columns
        points = study.inliers.points[:: len(study.points) // RANK_ROWS + 1]
        points = points[:, np.ptp(points, axis=0) > 0]
        if not 1 < points.shape[1] < len(points):  # too few rows to tell
            return points.shape[1]
        return int((np.linalg.eigvalsh(np.corrcoef(points.T)) > 1e-10).sum())

    return max(1, study.shared("dimensions", count) - study.cosine)


def check_count(option: str, value: Any, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{option}={value!r} must be a whole number of at least {least}.")


def check_share(option: str, value: Any) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise ValueError(f"{option}={value!r} must be a number between 0 and 1.")


def check_choice(option: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{option}={value!r} is not known. Use one of: {', '.join(choices)}.")
