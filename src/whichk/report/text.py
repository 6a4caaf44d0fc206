"""Result in a few lines of plain text, answer first. The notebook view shows the same parts."""

from collections.abc import Iterable
from dataclasses import replace

from whichk.result.profiles import title_of
from whichk.result.result import Result
from whichk.wording import chance, figure, grid, listed, percent, shown, wrapped

MOST_CLUSTERS = 12


def summary(result: Result) -> str:
    sections = {
        "Each method's pick": grid(pick_rows(result)),
        "Why": _bullets([*result.reasons, *warnings(result)]),
        cluster_title(result): grid(cluster_rows(result)),
        "Notes": _bullets(result.notes),
    }
    answer = "\n".join(wrapped(line, "") for line in (result.headline, *alternatives(result)))
    return "\n\n".join([answer, *(f"{title}\n{body}" for title, body in sections.items() if body)])


def alternatives(result: Result) -> list[str]:
    lines = []
    if others := [(k, confidence) for k, confidence in result.candidates if k != result.k]:
        named = (
            f"k = {k}" + ("" if confidence is None else f" ({chance(confidence)})")
            for k, confidence in others
        )
        lines.append(f"Other candidates: {', '.join(named)}.")
    if result.cut.is_cut and result.k == 1:
        lines.append(f"To segment the rows anyway, use k = {result.segments}.")
    return lines


def pick_rows(result: Result) -> list[tuple[str, str]]:
    """The methods behind each k; then those without a pick, and those that were skipped."""
    groups = {f"k = {k}": names for k, names in result.support.items()}
    groups["no pick"] = [name for name, curve in result.curves.items() if curve.pick is None]
    groups["skipped"] = list(result.skipped)
    return [(pick, listed(names, len(names))) for pick, names in groups.items() if names]


def warnings(result: Result) -> list[str]:
    """The diagnostics, where they cast doubt on these clusters. Segments of a cut always look chopped."""
    if result.is_cut or (found := result.diagnostics) is None:
        return []
    if result.k == result.verdict.k:  # the reasons have said which clusters touch
        found = replace(found, chopped=())
    is_doubtful = found.merged or found.chopped or found.badly_placed_share > 0.05
    return list(found.sentences[1:]) if is_doubtful else []


def cluster_title(result: Result) -> str:
    return title_of(result.cut.k, result.cut.is_cut)


def cluster_rows(result: Result) -> list[tuple[str, ...]]:
    """The profiles in brief, under a header; none for a single cluster."""
    cut = result.cut
    if cut.k == 1:
        return []
    rows = [
        (str(i), figure(size), percent(size / cut.sizes.sum()), description)
        for i, (size, description) in enumerate(
            zip(cut.sizes[:MOST_CLUSTERS], cut.portrait.brief.descriptions, strict=False)
        )
    ]
    more = [("", "", "", f"and {cut.k - MOST_CLUSTERS} more")] * (cut.k > MOST_CLUSTERS)
    return [("label", "size", "share", "set apart by"), *rows, *more]


def _bullets(sentences: Iterable[str]) -> str:
    return "\n".join(wrapped(shown(text, len(text)), "  - ") for text in sentences)
