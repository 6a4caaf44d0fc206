"""Gaussian mixtures at every k, fitted by EM from the study's own clusterings."""

from dataclasses import dataclass

import numpy as np

from whichk.fitting.study import Study
from whichk.methods.protocol import CannotRun
from whichk.methods.samples import draw, principal_axes

COVARIANCES = ("tied_spherical", "spherical", "diag", "tied", "full")
COLLAPSED = 1e-10  # a variance below this share of the data's: the likelihood is on its way to infinity
TOLERANCE = 1e-5  # gain in log-likelihood for each row
MAX_STEPS = 200


@dataclass(frozen=True, eq=False)
class Likelihoods:
    """A model's figures at each k."""

    log_likelihood: np.ndarray
    parameters: np.ndarray
    overlap: np.ndarray  # minus the summed log of each row's largest membership
    n_rows: float
    notes: tuple[str, ...] = ()


def mixture_likelihoods(study: Study, covariance: str, max_rows: int | None) -> Likelihoods:
    """Shared by AIC, BIC and ICL."""

    def compute() -> Likelihoods:
        sample = draw(study, max_rows)
        points = sample.points[:, np.ptp(sample.points, axis=0) > 0]
        if not points.size:
            raise CannotRun("The sampled rows are all the same.")
        points = points - points.mean(axis=0)
        if covariance != "diag":  # the other models do not mind a rotation, which drops collinear columns
            points = points @ principal_axes(points)
        d, ks = points.shape[1], study.ks
        fits = np.array(study.workers.map(lambda labels: _fit(points, labels, covariance), sample.labels))
        collapsed = np.isnan(fits[:, 0])
        if collapsed.all():
            raise CannotRun(
                f"There are too few distinct rows for {covariance} covariances in {d} dimensions."
            )
        notes = sample.notes
        if collapsed.any():
            notes += (f"No score at k = {', '.join(map(str, ks[collapsed]))}: a component has too few rows.",)
        each = {"diag": d, "tied": d * (d + 1) / 2, "full": d * (d + 1) / 2}.get(covariance, 1)
        parameters = ks * (d + 1.0) - 1 + each * (1 if covariance.startswith("tied") else ks)
        return Likelihoods(fits[:, 0], parameters, fits[:, 1], len(points), notes)

    return study.shared(("mixtures", covariance, max_rows), compute)


def _fit(points: np.ndarray, labels: np.ndarray, covariance: str) -> tuple[float, float]:
    """The log-likelihood and the overlap; NaN if a component collapses."""
    memberships = np.eye(labels.max() + 1)[:, labels]
    columns, previous = np.ascontiguousarray(points.T), -np.inf
    for _ in range(MAX_STEPS):
        logs = _log_densities(columns, memberships, covariance)
        if logs is None:
            return np.nan, np.nan
        top = logs.max(axis=0)
        memberships = np.exp(np.maximum(logs - top, -100))  # smaller ones only make slow subnormals
        totals = memberships.sum(axis=0)
        memberships /= totals
        overlap = np.log(totals).sum()
        log_likelihood = top.sum() + overlap
        if log_likelihood - previous < TOLERANCE * len(points):
            break
        previous = log_likelihood
    return log_likelihood, overlap


def _log_densities(columns: np.ndarray, memberships: np.ndarray, covariance: str) -> np.ndarray | None:
    """One M step, then the log of each component's share times its density at each row."""
    d, n = columns.shape
    sizes = memberships.sum(axis=1)
    if sizes.min() < 1e-6:
        return None
    means = memberships @ columns.T / sizes[:, None]
    matrices = np.empty((len(sizes), d, d))
    for j, mean in enumerate(means):
        offsets = columns - mean[:, None]
        matrices[j] = (offsets * memberships[j]) @ offsets.T / sizes[j]
    if covariance.startswith("tied"):
        matrices[:] = np.average(matrices, axis=0, weights=sizes)
    if covariance == "diag":
        matrices *= np.eye(d)
    elif covariance.endswith("spherical"):
        matrices = np.trace(matrices, axis1=1, axis2=2)[:, None, None] * np.eye(d) / d
    scale = columns.std(axis=1)
    variances, axes = np.linalg.eigh(matrices / np.outer(scale, scale))
    if variances.min() < COLLAPSED:
        return None
    whiten = (axes / np.sqrt(variances)[:, None]).transpose(0, 2, 1) / scale
    squares = np.array(
        [((w @ (columns - m[:, None])) ** 2).sum(axis=0) for w, m in zip(whiten, means, strict=True)]
    )
    peaks = np.log(sizes / n) - np.log(2 * np.pi * variances * scale**2).sum(axis=1) / 2
    return peaks[:, None] - squares / 2
