"""Which k a figure stresses, and what each method's curve points to."""

from whichk.result.result import Result


def is_fixed(result: Result) -> bool:
    """Whether one k alone was allowed, so that the methods had no choice."""
    return len(result.study.allowed) == 1


def marked_k(result: Result) -> int:
    """The answer or, without natural clusters, the number of segments."""
    return result.cut.k if result.cut.is_cut else result.k


def caption(result: Result, method: str, verb: str = "") -> str:
    """Such as "Highest at k = 4", and true of the whole curve, whichever k were allowed."""
    found = result.curves[method]
    if not found.favourite:
        return "No pick"
    if found.favourite == found.pick:
        return f"{verb or 'Picks'} k = {found.pick}"
    allowed = f"; of those allowed, picks {found.pick}" if found.pick and not is_fixed(result) else ""
    return f"{verb or 'Points to'} k = {found.favourite}{allowed}"
