"""Methods that cluster resamples of the rows, and ask at which k the clusterings agree."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from whichk.fitting.routes import EVERY_K_UP_TO
from whichk.fitting.study import Study
from whichk.methods import rules
from whichk.methods.agreement import Overlaps, best_matches
from whichk.methods.protocol import Curve
from whichk.methods.resampling import Resampling, mean_and_error
from whichk.methods.subsample import draw


@dataclass(frozen=True, kw_only=True)
class Stability(Resampling):
    """How often two subsamples are clustered alike (Ben-Hur, Elisseeff & Guyon 2002).

    The score is the share of pairs whose similarity passes the threshold, and the pick is the k from 2
    up before its largest fall. Unlike in the paper, a fall counts in proportion to the share that it starts
    from: where the share drops in two steps, the plain rule picks the half-stable k between them.

    Parameters
    ----------
    n_resamples : int
        Pairs of subsamples.
    fraction : float
        The share of the rows in a subsample; above 0.5, so that two of them overlap.
    similarity : "pair_jaccard" or "fowlkes_mallows"
        The second is more lenient, and often passes a k too many.
    threshold : float
    max_rows : int, optional
    """

    fraction: float = 0.8
    similarity: str = "pair_jaccard"
    threshold: float = 0.9
    name: str = "stability"

    def __post_init__(self) -> None:
        super().__post_init__()
        rules.check_share("fraction", self.fraction)
        if self.fraction <= 0.5:
            raise ValueError(f"fraction={self.fraction!r} must be above 0.5, so that subsamples overlap.")
        rules.check_choice("similarity", self.similarity, ("fowlkes_mallows", "pair_jaccard"))
        rules.check_share("threshold", self.threshold)

    def evaluate(self, study: Study) -> Curve:
        sample = self._sample(study)
        n = len(sample.points)
        size = min(int(self.fraction * n) + 1, n - 1)

        def pair(rng: np.random.Generator) -> np.ndarray:
            left, right = rng.permutation(n)[:size], rng.permutation(n)[:size]
            _, in_left, in_right = np.intersect1d(left, right, assume_unique=True, return_indices=True)
            a, b = study.refit(sample.points[left], rng), study.refit(sample.points[right], rng)
            return getattr(Overlaps(a.labels[:, in_left], b.labels[:, in_right]), self.similarity)()

        similarities = self._repeat(study, "subsamples", pair)
        defined = (study.ks > 1) & (study.ks < size)
        scores, errors = mean_and_error(similarities > self.threshold, defined)
        falls = scores * (scores - rules.after(scores))
        return Curve(
            scores,
            **_last_best(np.where(falls > 0, falls, np.nan), study),
            errors=errors,
            title="Subsample stability",
            reading="It shows how often two random subsamples are clustered alike. "
            "Take the k just before the largest fall.",
            notes=sample.notes,
            details={"best": "max", "similarity": mean_and_error(similarities, defined)[0]},
        )


@dataclass(frozen=True, kw_only=True)
class Bootstrap(Resampling):
    """How far the clusterings of two bootstrap samples disagree (Fang & Wang 2012); lower is better.

    It drifts towards 0 at large k, where few pairs share a cluster. `n_resamples` counts pairs of
    samples. `details["jaccard"]` holds each cluster's stability.
    """

    name: str = "bootstrap"

    def evaluate(self, study: Study) -> Curve:
        sample = self._sample(study)
        n = len(sample.points)

        def pair(rng: np.random.Generator) -> np.ndarray:
            fits = [study.refit(sample.points[rng.integers(n, size=n)], rng) for _ in range(2)]
            return Overlaps(*(fit.predict(sample.points) for fit in fits)).disagreement()

        disagreements = self._repeat(study, "bootstrap", pair)
        scores, errors = mean_and_error(disagreements, (study.ks > 1) & (2 * study.ks <= n))
        return Curve(
            scores,
            **_last_best(-scores, study),
            errors=errors,
            title="Bootstrap instability",
            reading="It shows the share of pairs of rows that one bootstrap sample's clustering joins and "
            "another's parts. Lower is better, though it also drifts down as k grows.",
            notes=sample.notes,
            details={"best": "min", "jaccard": self.jaccard(study)},
        )

    def jaccard(self, study: Study, ks: np.ndarray | None = None) -> np.ndarray:
        """For each k, each cluster's mean Jaccard index with its best match in a sample's distinct rows."""
        sample, ks = draw(study, self.max_rows), study.ks if ks is None else ks
        n, labels = len(sample.points), np.array([sample.labels_at(k) for k in ks])

        def match(rng: np.random.Generator) -> np.ndarray:
            rows = np.unique(rng.integers(n, size=n))
            pairs = zip(labels[:, rows], study.refit(sample.points[rows], rng, ks).labels, strict=True)
            return np.array([best_matches(ours, theirs, ks[-1])[0] for ours, theirs in pairs])

        means = study.shared(
            ("jaccard", self.n_resamples, self.max_rows, *ks.tolist()),
            lambda: self._repeat(study, "jaccard", match).mean(axis=0),
        )
        return np.where(means > 0, means, np.nan)


@dataclass(frozen=True, kw_only=True)
class CrossValidation(Resampling):
    """How far fits on two thirds of the rows, one each, disagree on the last (Wang 2010); lower is better.

    Parameters
    ----------
    n_resamples : int
        Random three-way splits.
    rule : "mean" or "vote"
        Pick the k with the least mean disagreement, or the k that is least in the most splits.
    max_rows : int, optional
    """

    rule: str = "mean"
    name: str = "cross_validation"

    def __post_init__(self) -> None:
        super().__post_init__()
        rules.check_choice("rule", self.rule, ("mean", "vote"))

    def evaluate(self, study: Study) -> Curve:
        sample = self._sample(study)

        def split(rng: np.random.Generator) -> np.ndarray:
            held, *parts = np.array_split(rng.permutation(sample.points), 3)
            return Overlaps(*(study.refit(part, rng).predict(held) for part in parts)).disagreement()

        draws = self._repeat(study, "thirds", split)
        defined = (study.ks > 1) & (3 * study.ks < len(sample.points))
        scores, errors = mean_and_error(draws, defined)

        def pick(among: Study) -> int | None:
            if self.rule == "mean":
                return _last_highest(-scores, among)
            votes = [_last_highest(np.where(defined, -draw, np.nan), among) for draw in draws]
            return _last_highest(np.where(defined, [votes.count(k) for k in study.ks], np.nan), among)

        return Curve(
            scores,
            **rules.picked(study, pick),
            errors=errors,
            title="Cross-validation instability",
            reading="It shows how far two clusterings, fitted on separate rows, disagree about held-out "
            "rows. Lower is better, though it also drifts down as k grows.",
            notes=sample.notes,
            details={"best": "min"},
        )


def cluster_stability(study: Study, k: int) -> np.ndarray:
    """Each cluster's mean Jaccard index with its best match in 20 bootstrap samples (Hennig 2007).

    From 0.85 a cluster is highly stable, from 0.75 stable, and at 0.5 or less dissolved. NaN for one
    that is too small to be in the sample.
    """
    if len(study.ks) <= EVERY_K_UP_TO:  # one sweep then serves every k
        return Bootstrap().jaccard(study)[k - 1, :k]
    return Bootstrap().jaccard(study, np.array([k]))[0]


def _last_best(merit: np.ndarray, study: Study) -> dict[str, Any]:
    return rules.picked(study, lambda among: _last_highest(merit, among))


def _last_highest(scores: np.ndarray, study: Study) -> int | None:
    """Ties go to the larger k: joining whole clusters is often as stable as keeping them apart."""
    k = rules.highest(scores, study)
    return k and rules.last(scores >= scores[k - 1] - 1e-12, study)
