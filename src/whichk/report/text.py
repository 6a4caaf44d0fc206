"""Result in a screen or two of plain text, answer first. The notebook view shows the same parts."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from whichk.result.notes import Bookkeeping, is_warning
from whichk.result.profiles import card, title_of
from whichk.result.result import Result
from whichk.wording import (
    chance,
    column_label,
    counted,
    grid,
    listed,
    percent,
    short_names,
    shown,
    wrapped,
)

CHANGES = "Since the earlier model"
MOST_CLUSTERS = 12
MOST_COLUMNS = 6  # of those that tell the clusters apart
WIDE = 20  # columns without names, beyond which no three make a rule
UNLISTED = 0.1  # of the probability, from which its whereabouts are told
QUICK_KS = 30  # stability is measured at every k at once, which takes a while for more


def summary(result: Result, *, in_full: bool = False) -> str:
    """`in_full` lists every cluster with its figures in every column, and all the notes."""
    answer = [result.headline, *alternatives(result), *filter(is_warning, result.notes)]
    parts = ["\n".join(wrapped(line, "") for line in answer)]
    if result.changes:
        parts.append(f"{CHANGES}\n{grid(result.changes.rows(result.names))}")
    if result.segments > 1:
        parts += [_clusters(result, in_full), wrapped(importance(result), "")]
        parts += [result.averages.as_text(result.names)] if in_full else []
        parts += [repr(result.comparison)] if in_full or shows_comparison(result) else []
    sections = {
        "Why": _bullets([*result.reasons, *warnings(result)]),
        "Each method's pick": grid(pick_rows(result)),
        "Notes": _bullets(note for note in notes(result, in_full) if not is_warning(note)),
    }
    parts += [f"{title}\n{body}" for title, body in sections.items() if body]
    return "\n\n".join(filter(None, parts))


def alternatives(result: Result) -> list[str]:
    if result.changes:
        return result.changes.sentences(result.names)
    if result.is_cut or result.meets_need:
        return []
    lines = []
    if result.k == 1 and result.cut.is_cut:
        lines.append("k = 1 means no natural clusters. The segments are a practical way to divide the rows.")
    if others := [(k, confidence) for k, confidence in result.candidates if k != result.k]:
        named = (
            f"k = {k}" + ("" if confidence is None else f" ({chance(confidence)})")
            for k, confidence in others
        )
        is_doubt = result.cut.is_cut and result.confidence is not None and not result.verdict.undecided
        start = "The chance of natural clusters after all" if is_doubt else "Other candidates"
        lines.append(f"{start}: {', '.join(named)}.")
    return lines + _unlisted(result)


def _unlisted(result: Result) -> list[str]:
    """Where the rest of the probability went."""
    listed_ones = [confidence for _, confidence in result.candidates if confidence is not None]
    is_guess = result.structure == "other_shape" or result.verdict.cause == "cut"
    if not listed_ones or result.is_users_choice or is_guess:
        return []
    if (rest := 1 - sum(round(confidence, 2) for confidence in listed_ones)) < UNLISTED:
        return []
    is_limited = result.request.allowed is not None or len(result.study.allowed) < len(result.study.fitted)
    among = ", including those that you ruled out," * is_limited
    return [
        f"The remaining {percent(rest)} is spread over other k{among} and shapes that k-means cannot trace."
    ]


def pick_rows(result: Result) -> list[tuple[str, str]]:
    """The methods behind each k; then those without a pick, and those that were skipped."""
    if result.meets_need:  # they answer another question
        return []
    # A curve that is best at its very end may go on improving.
    groups = {f"k = {k}{' or more' * (k == len(result.ks))}": names for k, names in result.support.items()}
    groups["no pick"] = [name for name, curve in result.curves.items() if curve.favourite is None]
    groups["skipped"] = list(result.skipped)
    return [(pick, listed(names, len(names))) for pick, names in groups.items() if names]


def warnings(result: Result) -> list[str]:
    """The diagnostics, where they cast doubt on these clusters. Segments always look like parts of one."""
    is_beside_the_point = result.is_cut or result.meets_need or result.structure == "other_shape"
    if is_beside_the_point or (found := result.diagnostics) is None:
        return []
    if result.k == result.verdict.k:  # the reasons have said which clusters touch
        found = replace(found, chopped=())
    is_doubtful = found.merged or found.chopped or found.badly_placed_share > 0.05
    return list(found.sentences[1:]) if is_doubtful else []


def notes(result: Result, in_full: bool = False) -> list[str]:
    return [note for note in result.notes if in_full or not isinstance(note, Bookkeeping)]


def shows_comparison(result: Result) -> bool:
    """Segments have no other argument for their number. Clusters have the verdict's."""
    is_quick = result.study.fitter.is_kmeans and len(result.ks) <= QUICK_KS
    return result.cut.is_cut and is_quick and not result.meets_need


def importance(result: Result) -> str:
    if len(shares := result.importance) == 1 or result.fits.space.in_km:
        return ""
    named = zip(short_names(list(shares)), list(shares.values())[:MOST_COLUMNS], strict=False)
    leading = [f"{column_label(name)} ({percent(share)})" for name, share in named if share >= 0.005]
    rest = len(shares) - len(leading)
    more = f" and {counted(rest, 'other column')} ({percent(sum(list(shares.values())[-rest:]))})"
    return f"What tells the {result.noun}s apart: {', '.join(leading)}{more * bool(rest)}." if leading else ""


def cluster_title(result: Result) -> str:
    return title_of(result.cut.k, result.cut.is_cut)


def cluster_key(result: Result, in_full: bool = False) -> str:
    portrait = result.cut.portrait if in_full else result.cut.portrait.brief
    used = dict.fromkeys(trait.statistic for traits in portrait.traits for trait in traits)
    figures = " or ".join(statistic for statistic in used if statistic != "median") or "figure"
    key = f'"vs" sets the {result.noun}\'s {figures} beside that of all rows.' * bool(used)
    key += " A median is given where a few extreme values would distort the mean." * ("median" in used)
    return key + " These figures are estimated from the sample." * (
        bool(used) and portrait.members.is_estimate
    )


def cluster_facts(result: Result, in_full: bool = False) -> list[tuple[str, float, float, dict[str, str]]]:
    """Each cluster's name, size and share, and what else is said of it, by heading."""
    cut = result.cut
    portrait, sizes = cut.portrait if in_full else cut.portrait.brief, cut.sizes
    facts = [{"Set apart by": description} for description in portrait.descriptions]
    is_wide = len(cut.features) > WIDE and not cut.data.schema.named
    if in_full or (cut.k <= MOST_CLUSTERS and not is_wide):
        for own, rule in zip(facts, portrait.rules, strict=True):
            own["Rule"] = rule.with_score
    if (j := portrait.averages.leading_amount) is not None:
        for own, share in zip(facts, portrait.averages.share_of_total[:, j].tolist(), strict=True):
            own["Holds"] = f"{percent(share)} of the total of {portrait.averages.label(j)}"
    for own, profile in zip(facts, cut.profiles if in_full else (), strict=False):
        own["Stability"] = "" if np.isnan(profile.stability) else f"{profile.stability:.2f}"
    rows = list(zip(cut.names, sizes.tolist(), (sizes / sizes.sum()).tolist(), facts, strict=True))
    return rows if in_full else rows[:MOST_CLUSTERS]


def more_clusters(result: Result) -> str:
    if result.segments <= MOST_CLUSTERS:
        return ""
    return f"And {result.segments - MOST_CLUSTERS:,} more: see --details, or profiles in Python."


def _clusters(result: Result, in_full: bool) -> str:
    cards = [card(label, *facts) for label, facts in enumerate(cluster_facts(result, in_full))]
    last = ["" if in_full else more_clusters(result), cluster_key(result, in_full)]
    return "\n".join([cluster_title(result), *cards, *(wrapped(line) for line in last if line)])


def _bullets(sentences: Iterable[str]) -> str:
    return "\n".join(wrapped(shown(text, len(text)), "  - ") for text in sentences)
