"""The part of a result that is known when `choose_k` returns, and costs nothing to read."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from whichk.data import Table
from whichk.fitting.fits import Explained, Fits
from whichk.fitting.sample import Sample
from whichk.fitting.study import Study
from whichk.methods import Curve
from whichk.request import Request
from whichk.result.changes import Changes
from whichk.result.coverage import Coverage
from whichk.verdict.decision import Verdict


@dataclass(frozen=True, eq=False, repr=False)
class Answer(Explained):
    """k, the curves and what was clustered. `Result` adds the clusters and the ways out."""

    k: int
    verdict: Verdict  # the recommendation, which `at` leaves as it is
    verdict_reasons: list[str]
    notes: list[str]
    strays: np.ndarray  # input positions of the outliers; on large data, of those sampled
    curves: dict[str, Curve]
    skipped: dict[str, str]  # why each of the other methods could not run
    fits: Fits  # over all rows
    study: Study  # `study.points` and `study.labels` are row for row those of `sample`
    sample: Sample  # in the input's units, with missing cells filled in
    data: Table
    request: Request
    input_path: Path | None  # never to be written over
    fingerprint: int | None  # of rows that were too many to copy
    names_by_k: dict[int, dict[int, str]] = field(default_factory=dict)  # the names that the user gave
    changes_by_k: dict[int, Changes] = field(default_factory=dict)
    coverage: Coverage | None = None  # at each k, where `max_distance` chose k

    # The answer

    @property
    def confidence(self) -> float | None:
        """How often such an answer is right, from 0 to 1. None where that is not calibrated."""
        return None if self.is_cut else dict(self.candidates).get(self.k)

    @property
    def structure(self) -> str:
        """One of "clear", "weak", "none" and "other_shape". Only the recommended k can be "clear"."""
        structure = self.verdict.structure
        return "weak" if structure == "clear" and self.k != self.verdict.k else structure

    @property
    def candidates(self) -> list[tuple[int, float | None]]:
        """(k, confidence), best first."""
        return self.verdict.candidates

    @property
    def plausible(self) -> tuple[int, int]:
        """(low, high): the narrowest range of k that holds 80 % of the probability, allowed or not."""
        return self.verdict.plausible

    @property
    def segments(self) -> int:
        """`k` if that is above 1, else the most useful k that is."""
        return self.k if self.k > 1 else self.verdict.segments

    @property
    def is_cut(self) -> bool:
        """Whether the clusters are mere segments of one population."""
        return self.k > 1 and self.structure == "none"

    @property
    def is_users_choice(self) -> bool:
        """Whether this k was asked for, by `at` or as the only one allowed, rather than recommended."""
        if self.meets_need or self.changes:
            return False
        allowed = self.request.allowed
        is_forced = allowed is not None and len(allowed) == 1
        return is_forced or self.k not in (self.verdict.k, self.verdict.segments)

    @property
    def meets_need(self) -> bool:
        """Whether this is the k that `max_distance` chose."""
        return self.coverage is not None and self.coverage.k == self.k

    @property
    def reasons(self) -> list[str]:
        """Sentences on why this k."""
        if self.k == self.verdict.k or (self.is_cut and not self.is_users_choice):
            return self.verdict_reasons
        explained, backers = self.variance_explained[self.k - 1], self.support.get(self.k, [])
        backing = f", and {len(backers)} of {len(self.curves)} methods back it" * bool(backers)
        return [
            f"k = {self.k} was asked for; the recommendation is k = {self.verdict.k}.",
            f"It explains {explained:.0%} of the variance{backing}.",
        ]

    @property
    def changes(self) -> Changes | None:
        """How a refit with `like` differs from the earlier model. None at any other k."""
        return self.changes_by_k.get(self.k)

    # The curves

    @property
    def ks(self) -> np.ndarray:
        """1, 2, 3, ... Every curve has one value for each."""
        return self.study.ks

    @property
    def wcss(self) -> np.ndarray:
        """The within-cluster sum of squares over all rows but outliers, in the space that was clustered."""
        return self.study.wcss.copy()

    @property
    def tss(self) -> float:
        return self.fits.tss

    @property
    def scores(self) -> dict[str, np.ndarray]:
        """Each method's curve, NaN where it is undefined."""
        return self._by_method("scores")

    @property
    def errors(self) -> dict[str, np.ndarray]:
        """The standard error or spread of each score, NaN where there is none."""
        return self._by_method("errors")

    @property
    def picks(self) -> dict[str, int | None]:
        """Each method's own k. None if it has none, or was skipped."""
        return {name: curve.pick for name, curve in self.curves.items()} | dict.fromkeys(self.skipped)

    @property
    def support(self) -> dict[int, list[str]]:
        """The methods that prefer each k over their whole curve, allowed or not; the best backed first."""
        backers: dict[int, list[str]] = {}
        for name, curve in self.curves.items():
            if curve.favourite is not None:
                backers.setdefault(curve.favourite, []).append(name)
        return dict(sorted(backers.items(), key=lambda entry: (-len(entry[1]), entry[0])))

    # The data

    @property
    def columns(self) -> list[str]:
        """The columns that were used."""
        return list(self.data.schema.columns)

    @property
    def kinds(self) -> dict[str, str]:
        """What each column was taken for, such as "amount", "rating" or "identifier"."""
        return dict(self.data.schema.kinds)

    @property
    def features(self) -> list[str]:
        """`columns`, with one entry for each value of a one-hot encoded column."""
        return list(self.data.schema.features)

    @property
    def rows(self) -> int:
        """How many rows got a label."""
        return self.sample.n_usable

    @property
    def scale(self) -> str:
        """The scaling that was applied: "none", "standard", "within", "robust" or "log"."""
        return self.fits.space.name

    @property
    def metric(self) -> str:
        return "cosine" if self.fits.space.cosine else "euclidean"

    def _by_method(self, part: str) -> dict[str, np.ndarray]:
        found = {name: getattr(self.curves.get(name), part, None) for name in self.picks}
        return {
            name: np.full(len(self.ks), np.nan) if curve is None else curve for name, curve in found.items()
        }
