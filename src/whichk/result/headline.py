"""The answer in one sentence."""

from typing import TYPE_CHECKING

from whichk.wording import chance, counted

if TYPE_CHECKING:
    from whichk.result.result import Result

NO_GAPS = "there are no natural gaps between them"
NO_VALLEYS_SHOWN = "whether there are natural clusters is undecided"
_FINDINGS = {
    "clear": "clear clusters",
    "weak": "weak clusters, which run into each other",
    "none": "no natural clusters",
}


def headline_of(result: "Result") -> str:
    k, verdict = result.k, result.verdict
    confidence = "" if result.confidence is None else f"confidence {chance(result.confidence)}"
    if result.meets_need and result.coverage:
        return f"k = {k}: the fewest centres that bring {result.coverage.goal}."
    if result.changes:
        return f"{counted(k, result.noun)}, as in the earlier model{f'; {NO_GAPS}' * result.is_cut}."
    if result.is_cut:
        finding = NO_VALLEYS_SHOWN if verdict.undecided else NO_GAPS
        return f"{k} segments{' (your choice)' * result.is_users_choice}; {finding}."
    if k != verdict.k:
        return f"k = {k}: your choice{_aside(confidence)}. The recommendation is k = {verdict.k}."
    other = f" The evidence favours k = {verdict.preferred}." * (verdict.preferred != k)
    if verdict.cause == "choice":
        return f"k = {k}: your choice{_aside(confidence)}.{other}"
    if verdict.undecided and verdict.cause == "evidence":
        low, high = verdict.plausible
        use = f"; to split the rows anyway, use {result.segments} segments" * result.cut.is_cut
        guess = f"The best guess is k = {k}{_aside(confidence)}{use}."
        return f"Undecided: k may be anything from {low} to {high}. {guess}"
    if verdict.undecided and verdict.cause == "cut":
        return "Undecided: k may be anything from {} to {}. To split the rows anyway, use k = {}.".format(
            *verdict.plausible, k
        )
    if result.cut.is_cut:
        return f"{result.segments} segments; {NO_GAPS}{_aside('k = 1', confidence)}."
    if result.structure == "other_shape":
        return (
            f"Not a job for k-means: the groups have shapes that it cannot trace (k = {k} is only a guess)."
        )
    if verdict.cause in ("range", "sizes"):
        return f"k = {k}: the best that your limits allow{_aside(confidence)}.{other}"
    if result.structure == "weak" and verdict.borders and not verdict.borders.n_touching:
        return f"k = {k}: well-parted clusters, though k is in doubt{_aside(confidence)}."
    return f"k = {k}: {_FINDINGS[result.structure]}{_aside(confidence)}."


def _aside(*remarks: str) -> str:
    return f" ({', '.join(filter(None, remarks))})" if any(remarks) else ""
