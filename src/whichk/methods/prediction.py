"""Prediction strength (Tibshirani & Walther 2005)."""

from dataclasses import dataclass

import numpy as np

from whichk.fitting.study import Study
from whichk.methods import rules
from whichk.methods.agreement import Overlaps
from whichk.methods.protocol import Curve
from whichk.methods.resampling import Resampling, mean_and_error
from whichk.methods.subsample import Subsample, brief_ks, brisk

FEWEST_SPLITS, FIRST_SPLITS = 2, 4
BRIEF_BUDGET = 5e8  # multiply-adds for one assignment at every k, over all splits
DOUBT = 3  # standard errors


@dataclass(frozen=True, kw_only=True)
class PredictionStrength(Resampling):
    """Whether the clusters of one half of the rows predict those of the other (Tibshirani & Walther 2005).

    Picks the largest k above the threshold, which can be 1. One small unstable cluster sinks a k.

    Parameters
    ----------
    n_resamples : int
        Random splits, each of which costs two sweeps on half the sample.
    threshold : float
    max_rows : int, optional
        The size of the sample, as in `Gap`.
    """

    n_resamples: int = 10
    threshold: float = 0.8
    name: str = "prediction_strength"

    def __post_init__(self) -> None:
        super().__post_init__()
        rules.check_share("threshold", self.threshold)

    def evaluate(self, study: Study) -> Curve:
        sample = self._sample(study)
        strengths, notes = self._strengths(study, sample)
        # With under two rows for each cluster, most are singletons, which cannot fail.
        scores, errors = mean_and_error(strengths, 4 * study.ks <= len(sample.points))
        return Curve(
            scores,
            **rules.picked(study, lambda among: rules.last(scores > self.threshold, among)),
            errors=errors,
            title="Prediction strength",
            reading="It shows how well the clusters of one half of the rows predict the weakest cluster of "
            f"the other half. Take the largest k above {self.threshold:g}.",
            notes=(*sample.notes, *notes),
            details={"best": "max", "threshold": self.threshold},
        )

    def _strengths(self, study: Study, sample: Subsample) -> tuple[np.ndarray, tuple[str, ...]]:
        """(splits, K), and the notes on them."""
        return _split_strengths(study, sample, study.ks, range(self.n_resamples)), ()


@dataclass(frozen=True, kw_only=True)
class BriefPredictionStrength(PredictionStrength):
    """The default: more splits only while they could change the pick, and fewer k in a long range."""

    def _strengths(self, study: Study, sample: Subsample) -> tuple[np.ndarray, tuple[str, ...]]:
        study, ks = brisk(study), brief_ks(study)
        most = int(np.clip(BRIEF_BUDGET // (sample.points.size * ks.sum()), FEWEST_SPLITS, self.n_resamples))
        strengths = _split_strengths(study, sample, ks, range(min(most, FIRST_SPLITS)))
        scores, errors = mean_and_error(strengths, 4 * study.ks <= len(sample.points))
        if len({rules.last(scores + off * errors > self.threshold, study) for off in (-DOUBT, DOUBT)}) > 1:
            strengths = np.r_[strengths, _split_strengths(study, sample, ks, range(len(strengths), most))]
        some = f", at {len(ks)} values of k" * (len(ks) < len(study.ks))
        return strengths, (f"Computed from {len(strengths)} random splits{some}.",)


def _split_strengths(study: Study, sample: Subsample, ks: np.ndarray, numbers: range) -> np.ndarray:
    def split(number: int) -> np.ndarray:
        rng = study.rng("halves", number)
        left, right = np.array_split(rng.permutation(sample.points), 2)
        a, b = study.refit(left, rng, ks), study.refit(right, rng, ks)
        return (
            Overlaps(a.labels, b.predict(left)).strength() + Overlaps(b.labels, a.predict(right)).strength()
        ) / 2

    return study.over_ks(np.reshape(study.workers.map(split, numbers), (-1, len(ks))), ks)
