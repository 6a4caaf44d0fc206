"""Criteria that need only the WCSS curve."""

from dataclasses import dataclass

import numpy as np

from whichk.fitting.study import Study
from whichk.methods import rules
from whichk.methods.protocol import Curve
from whichk.methods.rules import after, before

HARTIGAN_LIMIT = 10.0
F_LIMIT = 0.85


@dataclass(frozen=True, kw_only=True)
class Hartigan:
    """The first k at which (W_k / W_{k+1} - 1)(n - k - 1) is at most 10 (Hartigan 1975).

    It grows with the number of rows, so on a large table it never stops.
    """

    name: str = "hartigan"

    def evaluate(self, study: Study) -> Curve:
        wcss = rules.kmeans_wcss(study)
        scores = (wcss / after(wcss) - 1) * (rules.counted_rows(study) - study.ks - 1)
        return Curve(
            scores,
            **rules.picked(study, lambda among: rules.first(scores <= HARTIGAN_LIMIT, among)),
            title="Hartigan's index",
            reading="It shows what one more cluster would gain. Take the first k where that is at most 10.",
            details={"threshold": HARTIGAN_LIMIT},
        )


@dataclass(frozen=True, kw_only=True)
class KrzanowskiLai:
    """The ratio of successive drops in k^(2/d) W_k (Krzanowski & Lai 1988); higher is better.

    A next drop near 0 makes a false peak.
    """

    name: str = "krzanowski_lai"

    def evaluate(self, study: Study) -> Curve:
        scaled = study.ks ** (2 / rules.dimensions(study)) * rules.kmeans_wcss(study)
        drops = np.abs(before(scaled) - scaled)
        scores = drops / np.maximum(after(drops), rules.EXACT_FIT * scaled[0])
        return Curve(
            scores,
            **rules.best_of(scores, study),
            title="Krzanowski-Lai index",
            reading="It compares the gain from this cluster with the gain from the next. Higher is better.",
            details={"best": "max"},
        )


@dataclass(frozen=True, kw_only=True)
class Jump:
    """The largest rise in W_k^(-power) (Sugar & James 2003). It can answer k = 1.

    Parameters
    ----------
    power : float, optional
        Half the number of dimensions by default. Correlated columns call for less.
    """

    power: float | None = None
    name: str = "jump"

    def __post_init__(self) -> None:
        if self.power is not None and not (isinstance(self.power, int | float) and 0 < self.power < np.inf):
            raise ValueError(f"power={self.power!r} must be a positive number.")

    def evaluate(self, study: Study) -> Curve:
        wcss = rules.kmeans_wcss(study)
        # Dividing by the least WCSS leaves the pick alone and cannot overflow.
        scores = np.diff((wcss.min() / wcss) ** (self.power or rules.dimensions(study) / 2), prepend=0)
        return Curve(
            scores,
            **rules.best_of(scores, study),
            title="Jump",
            reading="It shows the rise in a transformed WCSS that climbs evenly where there are no clusters. "
            "Take the largest jump.",
            details={"best": "max"},
        )


@dataclass(frozen=True, kw_only=True)
class FK:
    """f(K): W_k over what uniform data would reach from W_{k-1} (Pham, Dimov & Nguyen 2005).

    Picks the least value if that is under 0.85, and otherwise k = 1.
    """

    name: str = "f_k"

    def evaluate(self, study: Study) -> Curve:
        wcss = rules.kmeans_wcss(study)
        expected = 1 - 3 / (4 * rules.dimensions(study)) * (5 / 6) ** (study.ks - 2.0)
        scores = np.where(before(study.wcss) > 0, wcss / (expected * before(wcss)), 1)
        clear = np.where(scores < F_LIMIT, -scores, np.nan)
        return Curve(
            scores,
            **rules.picked(
                study, lambda among: rules.highest(clear, among) or rules.first(study.ks == 1, among)
            ),
            title="f(K)",
            reading="It compares each drop in WCSS with that expected of uniform data. "
            "Take the lowest value if it is under 0.85; otherwise there are no clusters.",
            details={"best": "min", "threshold": F_LIMIT},
        )
