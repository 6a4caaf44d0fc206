"""Findings in a few lines of plain text, answer first. The notebook view shows the same parts."""

from collections.abc import Iterable
from dataclasses import replace

from whichk.clusters.layout import grid, wrapped
from whichk.clusters.profiles import in_words, title_of
from whichk.data.wording import figure, listed, odds, percent, shown
from whichk.findings import Findings

MOST_CLUSTERS = 12


def summary(findings: Findings) -> str:
    sections = {
        "Each method's pick": grid(pick_rows(findings)),
        "Why": _bullets([*findings.reasons, *warnings(findings)]),
        cluster_title(findings): grid(cluster_rows(findings)),
        "Notes": _bullets(findings.notes),
    }
    answer = "\n".join(wrapped(line, "") for line in (findings.headline, *alternatives(findings)))
    return "\n\n".join([answer, *(f"{title}\n{body}" for title, body in sections.items() if body)])


def alternatives(findings: Findings) -> list[str]:
    lines = []
    if others := [(k, confidence) for k, confidence in findings.candidates if k != findings.k]:
        named = (
            f"k = {k}" + ("" if confidence is None else f" ({odds(confidence)})") for k, confidence in others
        )
        lines.append(f"Other candidates: {', '.join(named)}.")
    if findings.cut.is_cut and findings.k == 1:
        lines.append(f"To segment the rows anyway, use k = {findings.segments}.")
    return lines


def pick_rows(findings: Findings) -> list[tuple[str, str]]:
    """The methods behind each k; then those without a pick, and those that were skipped."""
    groups = {f"k = {k}": names for k, names in findings.support.items()}
    groups["no pick"] = [name for name, curve in findings.curves.items() if curve.pick is None]
    groups["skipped"] = list(findings.skipped)
    return [(pick, listed(names, len(names))) for pick, names in groups.items() if names]


def warnings(findings: Findings) -> list[str]:
    """The diagnostics, where they cast doubt on these clusters. Segments of a cut always look chopped."""
    if findings.is_cut or (found := findings.diagnostics) is None:
        return []
    if findings.k == findings.verdict.k:  # the reasons have said which clusters touch
        found = replace(found, chopped=())
    is_doubtful = found.merged or found.chopped or found.badly_placed_share > 0.05
    return list(found.sentences[1:]) if is_doubtful else []


def cluster_title(findings: Findings) -> str:
    return title_of(findings.cut.k, findings.cut.is_cut)


def cluster_rows(findings: Findings) -> list[tuple[str, ...]]:
    """The profiles in brief, under a header; none for a single cluster."""
    cut = findings.cut
    if cut.k == 1:
        return []
    rows = [
        (str(i), figure(size), percent(size / cut.sizes.sum()), in_words(traits))
        for i, (size, traits) in enumerate(zip(cut.sizes[:MOST_CLUSTERS], cut.traits, strict=False))
    ]
    more = [("", "", "", f"and {cut.k - MOST_CLUSTERS} more")] * (cut.k > MOST_CLUSTERS)
    return [("label", "size", "share", "set apart by"), *rows, *more]


def _bullets(sentences: Iterable[str]) -> str:
    return "\n".join(wrapped(shown(text, len(text)), "  - ") for text in sentences)
