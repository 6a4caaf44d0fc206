"""The gap statistic (Tibshirani, Walther & Hastie 2001)."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from whichk.data.columns.space import unit_rows
from whichk.fitting.reduce import principal_axes
from whichk.fitting.study import Study
from whichk.methods import rules
from whichk.methods.protocol import CannotRun, Curve
from whichk.methods.subsample import Subsample, brief_ks, brief_rows, brisk, check_max_rows, draw

RULES = ("one_se", "first_max", "global_max", "first_se_max", "global_se_max")
FEWEST_REFS, FIRST_REFS = 5, 20  # from 20, the p-value can fall below 0.05
BRIEF_BUDGET = 2e8  # multiply-adds for one assignment at every k, over all references

Uniform = Callable[[np.random.Generator], np.ndarray]


@dataclass(frozen=True, kw_only=True)
class Gap:
    """How far log WCSS lies below that of uniform data of the same extent. It can answer k = 1.

    Long tails stretch the reference, and the default rule stops at the first plateau.

    Parameters
    ----------
    n_refs : int
        Reference sets, each of which costs one sweep.
    reference : "pca" or "box"
        Draw them in a box along the principal axes, or along the columns.
    rule : str
        "one_se", the smallest k whose gap is within one error of the next; "first_max"; "global_max";
        or "first_se_max" and "global_se_max", the smallest k within one error of that maximum.
    max_rows : int, optional
        The size of the sample: by default 2,000 rows, or 40 for each cluster if that is more.
    """

    n_refs: int = 50
    reference: str = "pca"
    rule: str = "one_se"
    max_rows: int | None = None
    name: str = "gap"

    def __post_init__(self) -> None:
        rules.check_count("n_refs", self.n_refs, 2)
        rules.check_choice("reference", self.reference, ("pca", "box"))
        rules.check_choice("rule", self.rule, RULES)
        check_max_rows(self.max_rows)

    def evaluate(self, study: Study) -> Curve:
        sample = self._sample(study)
        if len(sample.points) < 3 or not np.ptp(sample.points, axis=0).any():
            raise CannotRun("It needs at least 3 rows that are not all the same.")
        logs, notes = self._logs(
            study, sample, _uniform_like(sample.points, self.reference == "pca", study.cosine)
        )
        logs[:, study.ks >= len(sample.points)] = np.nan
        gaps, errors = gap_statistic(logs[0], logs[1:])
        return Curve(
            gaps,
            **rules.picked(study, lambda among: gap_picks(gaps, errors, among)[self.rule]),
            errors=errors,
            title="Gap statistic",
            reading="It shows how much tighter the clusters are than those found in uniform data. "
            "Look for the first k after which the gap stops rising by more than its error.",
            notes=(*sample.notes, *notes),
            details={
                "best": "max",
                "observed": logs[0],
                "expected": logs[1:].mean(axis=0),
                "p_value": _p_value(logs),
                "picks": gap_picks(gaps, errors, study),
            },
        )

    def _sample(self, study: Study) -> Subsample:
        return draw(study, self.max_rows, narrow=self.reference == "pca")

    def _logs(self, study: Study, sample: Subsample, uniform: Uniform) -> tuple[np.ndarray, tuple[str, ...]]:
        """Log WCSS of the data and then of each reference, and the notes on them."""

        def fit(number: int) -> np.ndarray:
            rng = study.rng("gap", number)
            if number:
                return study.refit(uniform(rng), rng).wcss
            # Unless the study's own fits are of the same kind and size as those of the references.
            return study.refit(sample.points, rng).wcss if sample.notes or study.cosine else study.wcss

        return np.log(rules.positive(np.array(study.workers.map(fit, range(self.n_refs + 1))))), ()


@dataclass(frozen=True, kw_only=True)
class BriefGap(Gap):
    """The default: more references only while they could change the pick, and fewer k in a long range."""

    def _sample(self, study: Study) -> Subsample:
        return draw(study, brief_rows(study))

    def _logs(self, study: Study, sample: Subsample, uniform: Uniform) -> tuple[np.ndarray, tuple[str, ...]]:
        ks = brief_ks(study)
        # Uniform data has a smooth curve, which needs no fits of its own around the candidates.
        smooth = brief_ks(replace(study, candidates=()))

        def fit(number: int) -> np.ndarray:
            rng = study.rng("gap", number)
            points, own = (uniform(rng), smooth) if number else (sample.points, ks)
            logs = np.log(rules.positive(brisk(study, regroups=not number).refit(points, rng, own).wcss))
            return study.over_ks(np.interp(np.log(ks), np.log(own), logs), ks)

        n_refs = int(np.clip(BRIEF_BUDGET // (sample.points.size * smooth.sum()), FEWEST_REFS, self.n_refs))
        logs = study.workers.map(fit, range(min(n_refs, FIRST_REFS) + 1))
        if len(logs) <= n_refs and _is_close_call(np.array(logs), study):
            logs += study.workers.map(fit, range(len(logs), n_refs + 1))
        some = f", at {len(ks)} values of k" * (len(ks) < len(study.ks))
        return np.array(logs), (f"Computed against {len(logs) - 1} reference sets{some}.",)


def _is_close_call(logs: np.ndarray, study: Study) -> bool:
    """Whether the default rule stops elsewhere if each error is off by as much as it may well be."""
    gaps, errors = gap_statistic(logs[0], logs[1:])
    doubt = 2 / np.sqrt(len(logs))
    return len({gap_picks(gaps, errors * (1 + off), study)["one_se"] for off in (-doubt, doubt)}) > 1


def gap_statistic(observed: np.ndarray, references: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The gap and s_k, from log WCSS: (K,) for the data and (B, K) for its references."""
    return references.mean(axis=0) - observed, references.std(axis=0, ddof=1) * np.sqrt(
        1 + 1 / len(references)
    )


def gap_picks(gaps: np.ndarray, errors: np.ndarray, study: Study) -> dict[str, int | None]:
    """Each rule's k. One that never stops gives the largest k that has a gap."""
    known = ~np.isnan(gaps)

    def stop(floor: np.ndarray) -> int | None:
        return rules.first(gaps >= floor, study) or rules.last(known, study)

    def after(curve: np.ndarray) -> np.ndarray:
        return study.over_ks(rules.after(curve[known]), study.ks[known])

    def near(k: int | None) -> int | None:
        return k and stop(gaps[k - 1] - errors[k - 1])

    local, top = stop(after(gaps)), rules.highest(gaps, study)
    return dict(zip(RULES, (stop(after(gaps - errors)), local, top, near(local), near(top)), strict=True))


def _uniform_like(points: np.ndarray, rotate: bool, cosine: bool) -> Uniform:
    centre = points.mean(axis=0)
    axes = principal_axes(points - centre) if rotate else np.eye(len(centre))
    aligned = (points - centre) @ axes
    low, extent = aligned.min(axis=0), np.ptp(aligned, axis=0)

    def sample(rng: np.random.Generator) -> np.ndarray:
        box = low + extent * rng.random(aligned.shape)
        # Moving the box back changes no distance, so only angles need it.
        return unit_rows(box @ axes.T + centre) if cosine else box

    return sample


def _p_value(logs: np.ndarray) -> float:
    """The rank of the data (row 0) among its references, by the most unusual fall in log WCSS at any k.

    Taking each set's best k allows for the search over k.
    """
    falls = (logs[:, :1] - logs)[:, ~np.isnan(logs[0])]
    spread = falls.std(axis=0)
    peaks = ((falls - falls.mean(axis=0)) / np.where(spread > 0, spread, np.inf)).max(axis=1)
    return float((peaks >= peaks[0]).mean())
