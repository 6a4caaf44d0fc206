"""The answer in one sentence."""

from typing import TYPE_CHECKING

from whichk.wording import chance, counted

if TYPE_CHECKING:
    from whichk.result.result import Result

NO_GAPS = "there are no natural gaps between them"
_FINDINGS = {
    "clear": "clear clusters",
    "weak": "weak clusters",
    "none": "no natural clusters",
    "other_shape": "groups in shapes that k-means cannot trace",
}


def headline_of(result: "Result") -> str:
    k, verdict = result.k, result.verdict
    confidence = "" if result.confidence is None else f"confidence {chance(result.confidence)}"
    if result.meets_need and result.coverage:
        return f"k = {k}: the fewest centres that bring {result.coverage.goal}."
    if result.changes:
        return f"{counted(k, result.noun)}, as in the earlier model{f'; {NO_GAPS}' * result.is_cut}."
    if result.is_cut:
        return f"{k} segments{' (your choice)' * result.is_users_choice}; {NO_GAPS}."
    if k != verdict.k:
        return f"k = {k}: your choice{_aside(confidence)}. The recommendation is k = {verdict.k}."
    if result.is_users_choice:
        return f"k = {k}: your choice{_aside(confidence)}."
    if result.cut.is_cut:
        return f"{result.segments} segments; {NO_GAPS}{_aside('k = 1', confidence)}."
    confidence = "low confidence" if result.structure == "other_shape" and confidence else confidence
    return f"k = {k}: {_FINDINGS[result.structure]}{_aside(confidence)}."


def _aside(*remarks: str) -> str:
    return f" ({', '.join(filter(None, remarks))})" if any(remarks) else ""
