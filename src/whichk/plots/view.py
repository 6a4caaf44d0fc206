"""The plane on which the rows are drawn. It is worked out once for a result and serves every k."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from whichk.data.wording import counted
from whichk.engines.threads import single_threaded_blas
from whichk.findings import Findings
from whichk.fitting.passes import group_means
from whichk.fitting.study import Study

MOST_DRAWN = 5_000
FEWEST_PER_CLUSTER = 12


@dataclass(frozen=True, eq=False)
class View:
    points: np.ndarray  # (sample rows, 1 or 2): the columns in the input's units, or principal components
    drawn: np.ndarray  # positions of the rows that a scatter plot shows
    shares: np.ndarray | None = None  # of the variance, along each principal component


def shown_at(findings: Findings, k: int | None) -> Findings:
    """The clustering to draw: by default the one chosen, or at k = 1 the practical cut."""
    return findings.cut if k is None else findings.at(k)


def pieces(findings: Findings) -> str:
    """Such as "3 clusters". The parts of one population are only segments."""
    return f"Practical cut: {findings.k} segments" if findings.is_cut else counted(findings.k, "cluster")


def view_of(findings: Findings) -> View:
    return findings.study.shared("view", lambda: _view(findings))


def cluster_means(study: Study, values: Any, k: int) -> np.ndarray:
    """(k, columns) weighted means of `values`; NaN for a cluster that the sample missed."""
    labels, weights = study.labels_at(k), study.weights
    return np.where(
        np.bincount(labels, minlength=k)[:, None], group_means(values, labels, k, weights), np.nan
    )


def principal_components(findings: Findings) -> tuple[np.ndarray, np.ndarray]:
    """The sample on its first two axes, or its only one, and the share of the variance along each."""
    with single_threaded_blas():
        return findings.study.shared("principal components", lambda: _principal_components(findings))


def _view(findings: Findings) -> View:
    study, values = findings.study, findings.sample.values
    if study.n_columns > 2:
        points, shares = principal_components(findings)
        return View(points, _drawn(study), shares)
    return View(
        np.asarray(values if isinstance(values, np.ndarray) else values.toarray(), float), _drawn(study)
    )


def _principal_components(findings: Findings) -> tuple[np.ndarray, np.ndarray]:
    study = findings.study
    weights = study.weights / study.weights.sum()
    centred = study.points - weights @ study.points
    # A few strays would otherwise turn the view towards themselves.
    say = np.sqrt(weights * ~np.isin(findings.sample.positions, findings.strays))
    step = max(1, centred.size // 2**21)
    rows = (centred - say**2 @ centred / (say @ say))[::step] * say[::step, None]
    directions = np.linalg.eigh(rows.T @ rows)[1][:, ::-1][:, :2]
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
