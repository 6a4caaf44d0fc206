"""Gabriel cross-validation (Fu & Perry 2020): hold out rows and columns together."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from whichk.fitting.reduce import principal_axes
from whichk.fitting.study import Study
from whichk.methods import rules
from whichk.methods.partition import Partition
from whichk.methods.protocol import CannotRun, Curve
from whichk.methods.subsample import check_max_rows, draw

ROW_FOLDS = 5
LEAST_VARIANCE = 1e-6  # of the largest, when whitening


@dataclass(frozen=True, kw_only=True)
class Gabriel:
    """The error with which clusters predict half the columns of unseen rows from the other half.

    Lower is better, and it can answer k = 1. The clusters must show in both halves.

    Parameters
    ----------
    correct : bool
        Run again on whitened, randomly rotated data, since correlated columns otherwise inflate k.
    max_rows : int, optional
        The size of the sample, as in `Gap`.
    """

    correct: bool = True
    max_rows: int | None = None
    name: str = "gabriel"

    def __post_init__(self) -> None:
        check_max_rows(self.max_rows)

    def evaluate(self, study: Study) -> Curve:
        rules.kmeans_wcss(study)
        sample = draw(study, self.max_rows)
        points = sample.points[:, np.ptp(sample.points, axis=0) > 0]
        if rules.dimensions(study) < 2 or points.shape[1] < 2 or len(points) < 2 * ROW_FOLDS:
            raise CannotRun(f"It needs at least 2 independent columns and {2 * ROW_FOLDS} rows.")
        points = points - points.mean(axis=0)
        if sample.points.shape[1] < study.n_columns:  # the first few principal components hold the signal
            points = _turned(points, study.rng("gabriel components"))
        folds = _fold_errors(points, study)
        if self.correct:
            labels = sample.labels[folds.mean(axis=0).argmin()]
            folds = _fold_errors(_turned(_whitened(points, labels), study.rng("gabriel whitened")), study)
        scores = folds.mean(axis=0)
        return Curve(
            scores,
            **rules.best_of(-scores, study),
            errors=folds.std(axis=0, ddof=1) / np.sqrt(len(folds)),
            title="Gabriel cross-validation",
            reading="It shows the error with which the clusters predict half the columns of unseen rows "
            "from the other half. Lower is better.",
            notes=sample.notes,
            details={"best": "min"},
        )


def _fold_errors(points: np.ndarray, study: Study) -> np.ndarray:
    """(folds, K) mean squared errors."""
    shuffle = study.rng("gabriel folds")
    row_fold = shuffle.permutation(len(points)) % ROW_FOLDS
    column_fold = shuffle.permutation(points.shape[1]) % 2

    def fold(pair: tuple[int, int]) -> list[float]:
        rng = study.rng("gabriel", 2 * pair[0] + pair[1])
        train, test = points[row_fold != pair[0]], points[row_fold == pair[0]]
        hidden = column_fold == pair[1]
        errors = []
        for labels in study.refit(train[:, hidden], rng).labels:
            centres = Partition.of(train, labels).centres
            seen = centres[:, ~hidden]
            distances = (seen**2).sum(axis=1) - 2 * test[:, ~hidden] @ seen.T
            tied = distances <= distances.min(axis=1, keepdims=True)
            chosen = (tied * rng.random(tied.shape)).argmax(axis=1)
            errors.append(((test - centres[chosen])[:, hidden] ** 2).mean())
        return errors

    return np.array(study.workers.map(fold, product(range(ROW_FOLDS), range(2))))


def _turned(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rotated at random, so that every column carries some of the signal."""
    return points @ np.linalg.qr(rng.normal(size=(points.shape[1],) * 2))[0]


def _whitened(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Stretched so that the clusters are round."""
    points = points @ principal_axes(points)
    partition = Partition.of(points, labels)
    residuals = points - partition.centres[partition.labels]
    variances, axes = np.linalg.eigh(residuals.T @ residuals / len(points))
    floor = LEAST_VARIANCE * points[:, 0].var()
    return points @ (axes / np.sqrt(np.maximum(variances, floor)))
