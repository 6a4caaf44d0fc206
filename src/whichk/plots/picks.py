"""What each method's curve points to, which is not its pick where the user has ruled that k out."""

from dataclasses import replace

import numpy as np

from whichk.methods import Elbow, rules
from whichk.methods.gap import gap_picks
from whichk.result.result import Result


def is_fixed(result: Result) -> bool:
    """Whether one k alone was allowed, so that the methods had no choice."""
    return len(result.study.allowed) == 1


def marked_k(result: Result) -> int:
    """The k that the figures stress: the answer or, without natural clusters, the number of segments."""
    return result.cut.k if result.cut.is_cut else result.k


def shown_picks(result: Result) -> dict[str, int | None]:
    """Each method's pick; where k was fixed, the one that it would have made."""
    return {
        name: _free_pick(result, name) if is_fixed(result) else found.pick
        for name, found in result.curves.items()
    }


def caption(result: Result, method: str, verb: str = "Picks") -> str:
    """Such as "Highest at k = 4", and true of the whole curve, whichever k were allowed."""
    pick, free = shown_picks(result)[method], _free_pick(result, method)
    other_verb = "Points to" if verb == "Picks" else verb
    if is_fixed(result):
        verb = other_verb
    elif free and free not in result.study.allowed:
        allowed = f"of those allowed, picks {pick}" if pick else "that k was not allowed"
        return f"{other_verb} k = {free}; {allowed}"
    return f"{verb} k = {pick}" if pick else "No pick"


def _free_pick(result: Result, method: str) -> int | None:
    found, study = result.curves[method], replace(result.study, allowed=result.ks)
    if method == "elbow":
        return Elbow().evaluate(study).pick
    if method == "gap" and found.errors is not None:
        return next(iter(gap_picks(found.scores, found.errors, study).values()))
    if method == "prediction_strength":
        return rules.last(found.scores > found.details["threshold"], study)
    if best := found.details.get("best"):
        return rules.highest(np.where(best == "max", found.scores, -found.scores), study)
    return None
