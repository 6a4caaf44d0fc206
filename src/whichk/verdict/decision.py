"""From the weighed evidence and the user's limits to one answer, with a record of what set it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from whichk.fitting.fits import Fits
from whichk.fitting.study import Study
from whichk.methods import Curve
from whichk.request import Request
from whichk.verdict.borders import Borders, Change, borders_at, change_between
from whichk.verdict.cut import MAX_CUT, Cut
from whichk.verdict.network import LIKELY
from whichk.verdict.search import Search

MAX_CANDIDATES = 5
WORTH_LISTING = 0.01
CALIBRATED_ROWS = 10
MAX_CONFIDENCE = 0.99  # no training data can vouch for more
DOUBTFUL_ROWS = 2  # so many rows could always have fallen otherwise, which limits the confidence of a few
CLEARLY_NOT_ONE, CLEARLY_BEST = 0.1, 0.5  # the probabilities that "clear" asks for
MOST_PEAKS = 12  # more are the chance bumps along a ring or a road
OTHER_SHAPE, SURELY_OTHER_SHAPE = 0.6, 0.8
SURE_LEVEL, SURE_ENOUGH = 3.5, 0.05  # a finer level needs valleys of so many standard errors, or this chance
LEVEL_SILHOUETTE = 0.8  # of the answer's, for another level of groups to be worth a mention


@dataclass(frozen=True)
class Verdict:
    """The answer, and all that the reasons say about it."""

    k: int
    structure: str
    candidates: list[tuple[int, float | None]]
    segments: int
    plausible: tuple[int, int]
    undecided: bool  # no k is likely
    preferred: int  # by the evidence alone
    cause: str  # what set k: "evidence", "choice", "range", "sizes", "vote", "peaks" or "cut"
    one_population: float  # the probability of k = 1
    borders: Borders | None  # between the clusters at k
    changes: dict[int, Change]  # what each rival or pick does to those clusters
    levels: list[int]  # other k at which valleys part all the clusters
    scaling: str
    other_scalings: dict[str, int]  # the k that each of the others favours
    n_draws: int
    stopped_at: int | None  # the largest k that was judged, if more clusters are likely


def feasible_ks(fits: Fits, request: Request) -> np.ndarray:
    """The fitted k that meet the user's range and cluster sizes."""
    ks = fits.ks if request.allowed is None else np.intersect1d(fits.ks, request.allowed)
    if not len(ks):
        assert request.allowed is not None
        raise ValueError(
            f"k={request.allowed[0]} needs more distinct rows: X has {fits.ks[-1]} to part. Lower k."
        )
    low, high = request.size_limits(n_rows := fits[1].sizes.sum())
    fitting = [
        k for k in ks if low * (1 - 1e-9) <= fits[k].sizes.min() and fits[k].sizes.max() <= high * (1 + 1e-9)
    ]
    if not fitting:
        raise ValueError(
            f"No k from {ks[0]} to {ks[-1]} gives clusters of {low:,.0f} to {min(high, n_rows):,.0f} rows. "
            "Loosen min_cluster_size or max_cluster_size, or allow other k."
        )
    return np.array(fitting)


def is_other_shape(search: Search) -> bool:
    return search.opinion.other_shape > OTHER_SHAPE


def goes_by_peaks(search: Search) -> bool:
    """For rings and chains, the density's own count serves better than probabilities about round groups."""
    return search.opinion.other_shape > (SURELY_OTHER_SHAPE if search.opinion.k > 1 else OTHER_SHAPE)


def counted_peaks(search: Search) -> list[int]:
    """That count, if it is wanted and tells groups apart; else nothing."""
    peaks = int(search.evidence.overall["hills_2"])
    return [peaks] if goes_by_peaks(search) and 1 < peaks <= MOST_PEAKS else []


def likely_ks(search: Search) -> list[int]:
    """The best k, its other levels, and the rest that are worth listing, likeliest first."""
    opinion = search.opinion
    ranked = np.argsort(-opinion.by_k, kind="stable")[: int((opinion.by_k >= WORTH_LISTING).sum())] + 1
    return list(
        dict.fromkeys([opinion.k, *ranked[:3].tolist(), *levels(search, opinion.k), *ranked.tolist()])
    )


def levels(search: Search, k: int) -> list[int]:
    """The best coarser k and the finest, of those at which valleys part all the clusters."""
    evidence, chances = search.evidence, np.pad(search.opinion.by_k, (1, search.evidence.top))
    parted = [other for other in sorted(evidence.valleys) if evidence.figure("islands", other) == other]

    def apart(k: int) -> float:
        return float(np.nan_to_num(evidence.figure("silhouette", k)))

    coarser = [
        other
        for other in parted
        if other < k and apart(other) > max(apart(other - 1), apart(other + 1), LEVEL_SILHOUETTE * apart(k))
    ]
    # Among so many partitions, one finer cut through a single hill will pass a lenient test by chance.
    finer = [
        other
        for other in parted
        if other > k > 1
        and (evidence.figure("surprise", other) > SURE_LEVEL or chances[other] >= SURE_ENOUGH)
    ]
    return sorted(coarser, key=apart)[-1:] + finer[-1:]


def decide(search: Search, cut: Cut, study: Study, curves: Mapping[str, Curve], request: Request) -> Verdict:
    opinion, evidence, feasible = search.opinion, search.evidence, study.allowed
    segments = (
        cut.best(feasible) if cut.merits or opinion.k == 1 else _nearest(feasible[feasible > 1], opinion.k)
    )
    chances = np.pad(opinion.by_k, (1, feasible[-1])) * (1 - opinion.other_shape)  # indexed by k
    ranked, cause = (
        _by_vote(search, curves, chances, request)
        if request.by_vote
        else _by_evidence(search, feasible, chances)
    )
    k = int(ranked[0]) if ranked else 1 if request.by_vote and feasible[0] == 1 else segments
    if request.allowed is not None and len(request.allowed) == 1:
        cause = "choice"
    elif cause == "range" and (request.allowed is None or opinion.k in request.allowed):
        cause = "sizes"
    core = evidence.core
    borders = borders_at(core, study, k) if k > 1 else None
    structure = _structure(search, k, cause, borders, is_voted=request.by_vote and feasible[0] == 1)
    is_likely = not search.is_adrift and opinion.near[opinion.k - 1] * (1 - opinion.other_shape) >= LIKELY
    n_rows, is_cut = len(core.rows), structure == "none" and k > 1
    is_calibrated = not request.by_vote and not is_cut and n_rows >= CALIBRATED_ROWS
    most = min(MAX_CONFIDENCE, 1 - DOUBTFUL_ROWS / n_rows)
    others = [int(other) for other in ranked[1:MAX_CANDIDATES]]
    listed = [k, *(others if request.by_vote else sorted(others, key=lambda other: -chances[other]))]
    picks = {pick for curve in curves.values() for pick in (curve.pick, curve.favourite) if pick}
    rivals = {*listed[1:2], k - 1, k + 1, *picks} - {0, 1, k} if k > 1 else set()
    favourites = dict(zip(search.scalings, (opinion.probabilities.argmax(axis=1) + 1).tolist(), strict=True))
    return Verdict(
        k=k,
        structure=structure,
        candidates=[
            (each, round(min(float(chances[each]), most), 3) if is_calibrated else None) for each in listed
        ],
        segments=k if k > 1 else segments,
        plausible=opinion.plausible(),
        undecided=not is_likely and structure != "other_shape" and not request.by_vote,
        preferred=opinion.k,
        cause=cause,
        one_population=float(opinion.by_k[0]),
        borders=borders,
        changes={
            other: change for other in sorted(rivals) if (change := change_between(core, study, k, other))
        },
        levels=levels(search, k) if k == opinion.k else [],
        scaling=evidence.view.space.name,
        other_scalings={name: own for name, own in favourites.items() if name != evidence.view.space.name},
        n_draws=search.n_draws,
        stopped_at=evidence.top if search.stopped_short else None,
    )


def _structure(search: Search, k: int, cause: str, borders: Borders | None, *, is_voted: bool) -> str:
    """`is_voted` says that the methods chose k, and were free to choose 1."""
    opinion = search.opinion
    if is_other_shape(search):
        return "other_shape"
    if k == 1 if is_voted else opinion.k == 1:
        return "none"
    is_level = cause != "cut" and (k == opinion.k or k in levels(search, opinion.k))
    is_sure = opinion.by_k[0] < CLEARLY_NOT_ONE and opinion.near[opinion.k - 1] > CLEARLY_BEST
    return "clear" if is_level and is_sure and borders and not borders.n_touching else "weak"


def _nearest(ks: np.ndarray, k: int) -> int:
    return int(min(ks, key=lambda other: abs(other - k), default=1))


def _by_vote(
    search: Search, curves: Mapping[str, Curve], chances: np.ndarray, request: Request
) -> tuple[list[int], str]:
    if is_other_shape(search) and not request.has_own_methods:  # the other methods want round groups
        curves = {name: curve for name, curve in curves.items() if name == "prediction_strength"}
    votes = Counter(curve.pick for curve in curves.values() if curve.pick is not None)
    return sorted(votes, key=lambda k: (-votes[k], -chances[k], k)), "vote"


def _by_evidence(search: Search, feasible: np.ndarray, chances: np.ndarray) -> tuple[list[int], str]:
    """The k to list, best first, and what set the first. None where the practical cut must serve."""
    best = search.opinion.k
    if goes_by_peaks(search):
        peaks = [k for k in counted_peaks(search) if k in feasible]
        return peaks, "peaks" if peaks else "cut"
    if search.is_adrift and feasible[0] <= MAX_CUT:
        return [], "cut"
    if best in feasible:
        return [k for k in likely_ks(search) if k in feasible], "evidence"
    if best == 1:
        return [], "cut"
    # There are clusters, so k = 1 would be the worst stand-in.
    likely = sorted((k for k in likely_ks(search) if k in feasible and k > 1), key=lambda k: -chances[k])
    return likely or [_nearest(feasible[feasible > 1], best)], "range"
