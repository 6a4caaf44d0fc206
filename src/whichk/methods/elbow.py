"""The elbow of the WCSS curve, by six rules."""

from dataclasses import dataclass, replace

import numpy as np

from whichk.fitting.study import Study
from whichk.methods import rules
from whichk.methods.protocol import Curve
from whichk.methods.rules import after, before
from whichk.methods.subsample import draw

RULES = ("kneedle", "first_difference", "second_difference", "curvature", "threshold", "variance")
THRESHOLDS = {"threshold": 0.1, "variance": 0.8}
STRAIGHT = 1e-9  # a bend below this share of the curve's height is rounding


@dataclass(frozen=True, kw_only=True)
class Elbow:
    """Where the within-cluster sum of squares stops falling steeply. The pick moves with the range of k.

    Parameters
    ----------
    rule : str
        "kneedle" (Satopää et al. 2011); "first_difference", the largest ratio of one drop to the next;
        "second_difference"; "curvature"; "threshold", the first k after which WCSS falls by less than
        that share; or "variance", the first k that explains that share of the variance.
    threshold : float, optional
        For the last two rules: 0.1 and 0.8 by default.
    n_runs : int, optional
        Repeat the sweep from this many independent starts (10 is usual), for its mean and spread.
    """

    rule: str = "kneedle"
    threshold: float | None = None
    n_runs: int | None = None
    name: str = "elbow"

    def __post_init__(self) -> None:
        rules.check_choice("rule", self.rule, RULES)
        if self.threshold is not None:
            rules.check_share("threshold", self.threshold)
            if self.rule not in THRESHOLDS:
                raise ValueError(f"threshold does not apply to rule={self.rule!r}. Use rule='threshold'.")
        if self.n_runs is not None:
            rules.check_count("n_runs", self.n_runs, 2)

    def evaluate(self, study: Study) -> Curve:
        picks = self._picks(study)
        curve = Curve(
            study.wcss.copy(),
            **rules.picked(study, lambda among: self._picks(among)[self.rule]),
            title="Elbow",
            reading="The within-cluster sum of squares falls as clusters are added. "
            "Look for the bend after which a further cluster gains little.",
            notes=() if picks[self.rule] else ("The curve has no elbow at an allowed k.",),
            details={"picks": picks},
        )
        return _with_spread(curve, study, self.n_runs) if self.n_runs else curve

    def _picks(self, study: Study) -> dict[str, int | None]:
        # Merged clusters, which stand in for a skipped k, would leave false bends at the fitted ones.
        wcss = np.interp(study.ks, study.fitted, rules.positive(study.wcss)[study.fitted - 1])
        if wcss[-1] >= wcss[0]:
            return dict.fromkeys(RULES)
        shares = THRESHOLDS | ({self.rule: self.threshold} if self.threshold else {})
        step = 1 / (len(wcss) - 1)
        height = (wcss - wcss[-1]) / (wcss[0] - wcss[-1])
        gain, next_gain = before(height) - height, height - after(height)
        bend = np.where(gain - next_gain > STRAIGHT, gain - next_gain, np.nan)
        slope = (gain + next_gain) / (2 * step)
        return {
            "kneedle": rules.first(_knees(height), study),
            "first_difference": rules.highest(bend / np.maximum(next_gain, rules.EXACT_FIT), study),
            "second_difference": rules.highest(bend, study),
            "curvature": rules.highest(bend / (1 + slope**2) ** 1.5, study),
            "threshold": rules.first(1 - after(wcss) / wcss < shares["threshold"], study),
            "variance": rules.first(1 - wcss / wcss[0] >= shares["variance"], study),
        }


def _knees(height: np.ndarray) -> np.ndarray:
    """Peaks of the distance from the chord, after which it falls by one step before it turns up again."""
    lift = np.linspace(1, 0, len(height)) - height
    knees = np.zeros(len(lift), bool)
    for peak in np.flatnonzero((lift > before(lift) + STRAIGHT) & (lift >= after(lift) - STRAIGHT)):
        turns = np.flatnonzero(np.diff(lift[peak:]) > STRAIGHT)
        trough = lift[peak + turns[0]] if len(turns) else lift[-1]
        knees[peak] = trough < lift[peak] - 1 / (len(lift) - 1)
    return knees


def _with_spread(curve: Curve, study: Study, n_runs: int) -> Curve:
    sample, ks = draw(study, len(study.points), narrow=False), study.fitted
    fits = study.workers.map(
        lambda i: study.refit(sample.points, study.rng("elbow", i), ks).wcss, range(n_runs)
    )
    runs = study.over_ks(np.array(fits), ks)
    runs = runs / rules.positive(runs)[:, :1] * study.wcss[0]
    return replace(
        curve,
        errors=runs.std(axis=0, ddof=1),
        notes=(*curve.notes, f"The spread is over {n_runs} independent starts.", *sample.notes),
        details={**curve.details, "mean": runs.mean(axis=0)},
    )
