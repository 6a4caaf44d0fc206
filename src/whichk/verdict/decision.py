"""From the weighed evidence and the user's constraints to one answer."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from whichk.fitting.fits import Fits
from whichk.fitting.kmeans import MAX_K
from whichk.methods import Curve
from whichk.request import Request
from whichk.verdict.evidence import Evidence
from whichk.verdict.network import Opinion

MIN_TOP = 10
MAX_CUT = 8  # more segments than this are seldom of practical use
MAX_CANDIDATES = 5
WORTH_LISTING = 0.01
CALIBRATED_ROWS = 10
MAX_CONFIDENCE = 0.99  # simulations cannot vouch for more


@dataclass(frozen=True)
class Verdict:
    k: int
    structure: str
    candidates: list[tuple[int, float | None]]
    segments: int


def top_to_fit(opinion: Opinion, request: Request, n_rows: float) -> int:
    """The largest k to fit on all rows: the user's, or enough to show the curves past every candidate."""
    if request.allowed is not None:
        return int(request.allowed[-1])
    likely = int(np.flatnonzero(opinion.by_k >= min(0.05, opinion.by_k.max())).max()) + 1
    needed = n_rows / request.size_limits(n_rows)[1]
    return min(MAX_K, max(MIN_TOP, int(1.2 * likely) + 3, int(2.5 * needed)))


def practical_cut(evidence: Evidence, ks: np.ndarray) -> int:
    """Of `ks`, the cut that is stable, even and explains much of the variance, with few segments."""
    judged = ks[(ks > 1) & (ks <= evidence.top)]
    if not len(judged):
        return int(ks[ks > 1].min(initial=ks[-1]))
    judged = judged[judged <= max(MAX_CUT, judged[0])]
    curves = {name: curve[judged - 1] for name, curve in evidence.curves.items()}
    explained = 1 - np.exp(curves["log_wcss"] - evidence.curves["log_wcss"][0])
    evenness = np.minimum(1, 2 * curves["evenness"])
    return int(judged[np.argmax(explained + 0.4 * curves["stability"] + 0.3 * evenness - 0.04 * judged)])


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


def decide(
    opinion: Opinion, evidence: Evidence, feasible: np.ndarray, curves: Mapping[str, Curve], request: Request
) -> Verdict:
    probabilities = np.pad(opinion.by_k, (1, feasible[-1])) * (1 - opinion.other_shape)  # indexed by k
    cut, is_other_shape = practical_cut(evidence, feasible), opinion.other_shape > 0.5
    if request.by_vote:
        if is_other_shape and not request.has_own_methods:  # the other methods want round groups
            curves = {name: curve for name, curve in curves.items() if name == "prediction_strength"}
        votes = Counter(curve.pick for curve in curves.values() if curve.pick is not None)
        ranked = sorted(votes, key=lambda k: (-votes[k], -probabilities[k], k)) or [
            1 if feasible[0] == 1 else cut
        ]
    else:
        ranked = _by_evidence(opinion, evidence, feasible, probabilities, cut)
    k = int(ranked[0])
    if is_other_shape:
        structure = "other_shape"
    elif k == 1 or (opinion.k == 1 and (not request.by_vote or feasible[0] > 1)):
        structure = "none"
    else:
        structure = "clear" if _is_clear(opinion, evidence, k) else "weak"
    is_cut = structure == "none" and k > 1
    calibrated = not request.by_vote and not is_cut and evidence.overall["rows"] >= CALIBRATED_ROWS
    candidates = [
        (int(other), round(min(float(probabilities[other]), MAX_CONFIDENCE), 3) if calibrated else None)
        for other in ranked[:MAX_CANDIDATES]
    ]
    return Verdict(k, structure, candidates, k if k > 1 else cut)


def _by_evidence(
    opinion: Opinion, evidence: Evidence, feasible: np.ndarray, probabilities: np.ndarray, cut: int
) -> list[int]:
    if opinion.other_shape > (0.8 if opinion.k > 1 else 0.5):
        # The probabilities are about round groups, so the density's own count serves better
        hills = int(evidence.overall["hills_2"])
        return [hills if hills > 1 and hills in feasible else cut]
    if opinion.k == 1 and feasible[0] > 1:
        return [cut]
    if opinion.k > 1 and opinion.k not in feasible and feasible[-1] > 1:
        feasible = feasible[feasible > 1]  # there are clusters, so "none" would be the worst stand-in
        if probabilities[feasible].max() < WORTH_LISTING:
            return [min(feasible, key=lambda k: abs(k - opinion.k))]
    best, *others = feasible[np.argsort(-probabilities[feasible], kind="stable")].tolist()
    levels = coarser_levels(evidence, best)
    return [best, *(k for k in others if probabilities[k] >= WORTH_LISTING or k in levels)]


def coarser_levels(evidence: Evidence, k: int) -> list[int]:
    """Smaller k whose clusters are groups of groups: all parted, and more so than at the k beside them."""
    if k < 3 or k > evidence.top:
        return []
    apart, ks = np.nan_to_num(evidence.curves["silhouette"][:k]), np.arange(2, k)
    is_level = (evidence.curves["islands"][ks - 1] == ks) & (
        apart[ks - 1] > np.maximum(apart[ks - 2], apart[ks])
    )
    return ks[is_level & (apart[ks - 1] > 0.8 * apart[-1])].tolist()


def _is_clear(opinion: Opinion, evidence: Evidence, k: int) -> bool:
    """A gap parts every cluster from its neighbours, even if a finer or coarser k is also possible."""
    is_level = k == opinion.k or k in coarser_levels(evidence, opinion.k)
    is_likely = opinion.by_k[0] < 0.1 and opinion.by_k.max() > 0.5
    return is_level and is_likely and k <= evidence.top and evidence.curves["islands"][k - 1] == k
