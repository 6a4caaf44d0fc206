"""The verdict's record in plain sentences. Nothing is measured here."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from whichk.fitting.study import Study
from whichk.methods import Curve, quality
from whichk.request import Request
from whichk.verdict.decision import Verdict
from whichk.wording import chance, counted, distinct, joined, percent

_CALLED = {"aic": "AIC", "bic": "BIC", "icl": "ICL", "elbow": "the elbow", "gap": "the gap statistic"}
_CALLED["silhouette"] = "the silhouette"
_CAN_SAY_ONE = ("gap", "aic", "bic", "icl", "prediction_strength", "gabriel", "hartigan", "jump", "f_k")
_SCALED = {
    "none": "as given",
    "standard": "standardised",
    "range": "scaled by their ranges",
    "within": "scaled by their spread within groups",
    "log": "on a log scale",
}


def reasons(
    verdict: Verdict, study: Study, curves: Mapping[str, Curve], request: Request, *, is_imposed: bool
) -> list[str]:
    """`is_imposed` says that an earlier model or a need set k, which has a sentence of its own."""
    return [
        *_cause(verdict, request, is_imposed),
        *_finding(verdict, study, curves),
        *_rivals(verdict),
        *_scaling(verdict),
        *_methods(verdict, study, curves),
    ]


def _cause(verdict: Verdict, request: Request, is_imposed: bool) -> Iterator[str]:
    best, allowed = verdict.preferred, request.allowed
    if verdict.stopped_at:
        yield (
            f"The search stopped at k = {verdict.stopped_at:,}, the most that it can judge on these rows. "
            "There may well be more clusters."
        )
    if verdict.undecided and not is_imposed:
        low, high = verdict.plausible
        yield f"No one k is likely: it takes all of {low} to {high} to be 80% sure of the right one."
    if verdict.cause == "cut" and verdict.undecided and best > 1:
        yield f"k = {verdict.k} is only a practical choice: its clusters are few, even and stable."
    if verdict.cause == "cut" or best in (1, verdict.k) or verdict.structure == "other_shape":
        return
    points = f"The evidence points to k = {best}"
    if is_imposed:
        yield f"Left to itself, the evidence would point to k = {best}."
    elif verdict.cause == "choice":
        yield f"You asked for k = {verdict.k}. {points}."
    elif verdict.cause == "vote" and (allowed is None or best in allowed):
        yield f"{points}, but the methods overrule it, since they were asked to decide."
    elif verdict.cause == "sizes":
        yield f"{points}, but its cluster sizes break your limits, which overrule it."
    elif allowed is not None and best > allowed[-1]:
        yield f"The range of k looks too short. {points}, beyond {allowed[-1]}."
    else:
        yield f"{points}, which lies outside the allowed values; they overrule it."


def _finding(verdict: Verdict, study: Study, curves: Mapping[str, Curve]) -> Iterator[str]:
    k = verdict.k
    if verdict.structure == "other_shape":
        yield (
            "The rows form groups such as rings, spirals or chains. k-means draws straight borders, which "
            "cut through such groups, so do not rely on its labels."
            + " Try HDBSCAN or spectral clustering."
            * study.fitter.is_kmeans
        )
        if verdict.cause == "peaks":
            yield f"k = {k} is the number of dense regions, which is a starting point for such a method."
    elif len(study.ks) == 1 and study.wcss[0] == 0:
        yield "All rows are the same, so there is nothing to part."
    elif verdict.preferred == 1 and verdict.undecided:
        yield f"One population is the likeliest answer, but at only {chance(verdict.one_population)}."
    elif verdict.preferred == 1:
        hedge = "convincingly " * (verdict.one_population < 0.9)
        yield (
            f"No k {hedge}splits the rows into groups that stand apart. As far as the evidence shows, they "
            "are one population, with no natural clusters."
        )
    elif verdict.borders:
        width = curves["silhouette"].scores[k - 1] if "silhouette" in curves else np.nan
        yield _borders(verdict) + (
            f" The mean silhouette is {width:.2f}, which is {quality(width)}." if np.isfinite(width) else ""
        )
    if (
        verdict.structure == "none"
        and (cut := verdict.segments) > 1
        and verdict.cause != "choice"
        and verdict.preferred == 1
    ):
        sizes = study.sizes[cut - 1] / study.n_rows
        yield (
            f"To split the rows anyway, {cut} segments strike the best balance. They explain "
            f"{percent(1 - study.wcss[cut - 1] / study.wcss[0])} of the variance and hold "
            f"{percent(sizes.min())} to {percent(sizes.max())} of the rows each. More segments would explain "
            "more, but too little to make up for being harder to use, less even or less stable."
        )


def _borders(verdict: Verdict) -> str:
    assert verdict.borders
    k, ((a, b), n_touching, depth) = verdict.k, verdict.borders
    if n_touching:
        others = n_touching - 1
        more = f", as do {counted(others, 'other pair')}" if others > 1 else ", as does another pair" * others
        return (
            f"At k = {k}, clusters {a} and {b} run into each other with no clear valley between them{more}."
        )
    parted = f"At k = {k}, each cluster is parted from its neighbours by a valley, where the rows thin out."
    if depth is None:
        return parted
    where = "Between the two" if k == 2 else f"Even between the closest, {a} and {b},"
    return f"{parted} {where} the density falls by {percent(depth)}."


def _rivals(verdict: Verdict) -> Iterator[str]:
    k, chances = verdict.k, dict(verdict.candidates)
    if verdict.structure in ("none", "other_shape") or k == 1:
        return
    rivals = [other for other, _ in verdict.candidates[1:2]] or [k - 1] * (k > 2)
    rivals += [k + 1] * (max(rivals, default=0) < k)
    for other in dict.fromkeys(rivals + [level for level in verdict.levels if level in chances]):
        if other == 1:
            yield f"The chance that the rows are one population is {chance(verdict.one_population)}."
        elif other in verdict.levels and other < k - 1:
            yield f"They gather into {other} larger groups, so k = {other} is right at a coarser level."
        elif other in verdict.levels and other > k:
            yield (
                f"At a finer level, valleys also part {other} groups. The evidence takes them for parts of "
                f"the {k} clusters, but k = {other} is a fair choice if you want more detail."
            )
        elif change := _change(verdict, other):
            yield f"k = {other} {change}."


def _change(verdict: Verdict, other: int) -> str:
    if other not in verdict.changes:
        return ""
    clusters, has_valley = verdict.changes[other]
    if other < verdict.k:
        return f"joins clusters {clusters[0]} and {clusters[1]}, which " + (
            "a valley parts" if has_valley else "run into each other"
        )
    return f"cuts cluster {clusters[0]} " + (
        "at a lesser valley inside it" if has_valley else "where it has no clear valley"
    )


def _scaling(verdict: Verdict) -> Iterator[str]:
    """Only where another scaling would have changed the answer."""
    others = {name: k for name, k in verdict.other_scalings.items() if k != verdict.k}
    if others and verdict.cause == "evidence" and verdict.k > 1 and verdict.structure != "other_shape":
        by_k = {k: [_SCALED[name] for name in others if others[name] == k] for k in others.values()}
        said = "; ".join(f"{' or '.join(names)}, they suggest k = {k}" for k, names in by_k.items())
        yield f"The clusters show best with the columns {_SCALED[verdict.scaling]}; {said}."


def _methods(verdict: Verdict, study: Study, curves: Mapping[str, Curve]) -> Iterator[str]:
    k, picks = (
        verdict.k,
        {name: curve.pick if verdict.cause == "vote" else curve.favourite for name, curve in curves.items()},
    )
    backers = [name for name, pick in picks.items() if pick == k]
    if len(picks) == 1 and verdict.cause == "vote":
        name = _joined(list(picks))
        yield f"k = {k} is the pick of {name}." if backers else f"There is no pick from {name}."
        return
    if (
        not picks
        or len(study.allowed) == 1
        or verdict.structure == "other_shape"
        or (verdict.structure == "none" and k > 1)
    ):
        return
    if backers:
        ending = "s" * (len(backers) == 1)
        what = f"find{ending} no clusters either" if k == 1 else f"back{ending} k = {k}"
        yield f"{len(backers)} of {len(picks)} methods {what}: {_joined(backers)}."
    dissent: dict[str, list[str]] = {}
    for name, pick in picks.items():
        if pick is not None and pick != k and (why := _why(verdict, name, pick, curves[name], study.wcss)):
            dissent.setdefault(why, []).append(name)
    for why, names in dissent.items():
        said, who = joined(list(dict.fromkeys(str(picks[name]) for name in names))), _joined(names)
        yield f"{who[0].upper()}{who[1:]} {'says' if len(names) == 1 else 'say'} {said}: {why}."


def _why(verdict: Verdict, name: str, pick: int, curve: Curve, wcss: np.ndarray) -> str:
    k, here = verdict.k, curve.scores[verdict.k - 1]
    if name in ("aic", "bic") and pick > k:
        return "such a test expects round clusters of one width, and cuts up any other shape"
    if k == 1:
        if name in _CAN_SAY_ONE:
            return "skewed or rounded values can pass for clusters in such a test"
        return "such a rule names a best k even where there are no clusters"
    if name == "elbow" and pick < k:
        first = (wcss[0] - wcss[pick - 1]) / (wcss[0] - wcss[k - 1])
        return (
            f"{pick} clusters already give {percent(first)} of the fall in WCSS, which hides the later steps"
        )
    if name == "silhouette" and pick < k:
        scores = " against ".join(distinct([curve.scores[pick - 1], here]))
        return f"it favours a few groups far apart over more that lie closer ({scores})"
    if name == "gap" and pick < k and here > curve.scores[pick - 1]:
        return f"its rule stops at the first plateau, though its score is higher at {k}"
    if name == "prediction_strength" and pick < k and np.isfinite(here):
        return (
            f"at {k}, a fit to other rows keeps just {percent(here)} of one cluster's pairs of rows together"
        )
    if pick > 1:
        return f"k = {pick} {change}" if (change := _change(verdict, pick)) else ""
    return "the clusters are too close together for it to tell from one population"


def _joined(names: Sequence[str]) -> str:
    return joined([_CALLED.get(name, name.replace("_", " ")) for name in names])
