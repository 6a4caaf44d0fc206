"""Gaussian mixtures at every k, fitted by EM from the study's own clusterings."""

from dataclasses import dataclass
from heapq import nlargest
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from whichk.fitting.reduce import principal_axes
from whichk.fitting.study import Study
from whichk.methods.protocol import CannotRun
from whichk.methods.subsample import draw

COVARIANCES = ("tied_spherical", "spherical", "diag", "tied", "full")
COLLAPSED = 1e-10  # a variance below this share of the data's: the likelihood is on its way to infinity
TOLERANCE = 1e-5  # gain in log-likelihood for each row
MAX_STEPS = 200
TRIALS, TRIAL_STEPS = 20, 10
TRIAL_CELLS = 10_000  # large tables get fewer trials: they cost more, and have fewer local optima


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

        def fit(k: int) -> tuple[float, float]:
            return _best_fit(points, sample.labels[k - 1], covariance, study.rng("mixture", k))

        fits = np.array(study.workers.map(fit, ks))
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


class _State(NamedTuple):
    log_likelihood: float
    overlap: float
    memberships: np.ndarray  # (k, n)


def _best_fit(
    points: np.ndarray, labels: np.ndarray, covariance: str, rng: np.random.Generator
) -> tuple[float, float]:
    """The log-likelihood and the overlap; NaN if the fits collapse.

    EM runs to the end from the given labels, and from the best of some short runs from random rows.
    """
    k, columns = labels.max() + 1, np.ascontiguousarray(points.T)
    starts = [np.eye(k)[:, labels]]
    if 1 < k <= len(points):
        seeds = (rng.choice(points, k, replace=False) for _ in range(min(TRIALS, TRIAL_CELLS // points.size)))
        guesses = (((rows**2).sum(axis=1) - 2 * points @ rows.T).argmin(axis=1) for rows in seeds)
        trials = filter(
            None, (_em(columns, np.eye(k)[:, guess], covariance, TRIAL_STEPS) for guess in guesses)
        )
        starts += [trial.memberships for trial in nlargest(2, trials, key=itemgetter(0))]
    fits = filter(None, (_em(columns, start, covariance, MAX_STEPS) for start in starts))
    return max((fit[:2] for fit in fits), default=(np.nan, np.nan))


def _em(columns: np.ndarray, memberships: np.ndarray, covariance: str, steps: int) -> _State | None:
    previous = -np.inf
    for _ in range(steps):
        logs = _log_densities(columns, memberships, covariance)
        if logs is None:
            return None
        top = logs.max(axis=0)
        memberships = np.exp(np.maximum(logs - top, -100))  # smaller ones only make slow subnormals
        totals = memberships.sum(axis=0)
        memberships /= totals
        overlap = np.log(totals).sum()
        log_likelihood = top.sum() + overlap
        if log_likelihood - previous < TOLERANCE * len(totals):
            break
        previous = log_likelihood
    return _State(log_likelihood, overlap, memberships)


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
