"""The report's repeated parts: a clustering for each position of the switch, and a card for each method."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from whichk import plots
from whichk.plots.canvas import Size
from whichk.plots.panels import ks_around
from whichk.plots.picks import is_fixed
from whichk.plots.series import series_of
from whichk.plots.view import view_of
from whichk.report import tables
from whichk.report.text import warnings
from whichk.result.result import Result
from whichk.wording import percent

SWITCH = (3, 5)  # the fewest and the most k to offer
CARD = (4.5, 3.2)  # inches: text is legible across a phone, and not large across half a desktop
WIDE_CARD, WIDE_MAP = (9.4, 4.2), (9.4, 6.4)
DPI = 220
BUSY, MANY = 8, 20  # clusters
DISPERSION = (
    "The upper line shows how tight the clusters would be in rows scattered evenly, and the lower one how "
    "tight they are in these rows. The lines draw apart for as long as each further cluster is real."
)
CLUSTERGRAM = (
    "Each dot is a cluster, and the lines show where its rows go when k grows by one. A clean fork is one "
    "cluster splitting in two. Lines that cross mean that the borders cut through groups, not between them."
)
VARIANCE = (
    "This is the elbow's curve upside down: the share of all the differences between rows that the clusters "
    "capture. It always rises, so look at what a further cluster adds."
)


@dataclass(frozen=True)
class Picture:
    uri: str
    alt: str
    narrow: str = ""  # the same, drawn for a phone


@dataclass(frozen=True)
class Clustering:
    result: Result
    tag: str  # why this k is on offer
    colors: list[str]
    wide: list[Picture]  # across the page
    figures: list[Picture]  # in pairs
    doubts: list[str]
    averages: tables.ByColumn
    totals: tables.ByColumn
    centers: tables.ByColumn


@dataclass(frozen=True)
class Card:
    picture: Picture
    verdict: str
    reading: str
    notes: tuple[str, ...] = ()
    is_wide: bool = False


def picture_of(
    plot: Callable[..., Any],
    result: Result,
    alt: str,
    *args: Any,
    size: tuple[float, float | None] | None = None,
    is_busy: bool = False,
) -> Picture:
    """A figure of many marks goes as a bitmap, whose size does not grow with their number."""
    uri = plots.data_uri(plot, result, *args, format="webp" if is_busy else "svg", size=size, dpi=DPI)
    return Picture(uri, alt)


def clusterings(result: Result) -> list[Clustering]:
    """The k that is shown and the other candidates; with too few, the methods' picks and neighbours."""
    fewest, most = SWITCH if result.cut.k <= MANY else (SWITCH[0], SWITCH[0])  # to keep the file small
    candidates = [result.cut.k, result.verdict.k, *(k for k, _ in result.candidates if not result.cut.is_cut)]
    candidates[2:2] = [k for k in [result.verdict.preferred] if k <= len(result.ks)]
    ks = [k for k in dict.fromkeys(candidates) if k > 1][:most] or [1]
    picks = [pick for pick in result.support if ks[0] / 2 <= pick <= 1.5 * ks[0] and not result.cut.is_cut]
    for k in (*picks, *ks_around(result, fewest)):
        if len(ks) < fewest and k > 1 and k not in ks:
            ks.append(k)
    return [_clustering(result.cut if k == result.cut.k else result.at(k), result) for k in sorted(ks)]


def evidence(result: Result) -> list[Card]:
    cards = []
    for name, curve in result.curves.items():
        verb = "picks" if curve.favourite == curve.pick else "would pick"
        verdict = f"{curve.title} " + (
            f"{verb} k = {curve.favourite}." if curve.favourite else "has no pick."
        )
        cards.append(
            Card(
                picture_of(plots.curve, result, f"{curve.title} against k", name, size=CARD),
                verdict,
                curve.reading,
                curve.notes,
            )
        )
        if name == "elbow":
            picture = picture_of(plots.variance_explained, result, "Variance explained against k", size=CARD)
            cards.append(Card(picture, "Variance explained.", VARIANCE))
        elif name == "gap":
            picture = picture_of(
                plots.dispersion, result, "Observed and expected log WCSS against k", size=CARD
            )
            cards.append(Card(picture, "Where the gap comes from.", DISPERSION))
    if len(result.ks) > 1:
        is_wide = len(result.ks) > MANY
        picture = picture_of(
            plots.clustergram, result, "Clustergram", size=WIDE_CARD if is_wide else CARD, is_busy=True
        )
        cards.append(Card(picture, "The clustergram.", CLUSTERGRAM, is_wide=is_wide))
    return cards


def _clustering(at: Result, result: Result) -> Clustering:
    k, wide, figures = at.k, list[Picture](), list[Picture]()
    rows, has_map = f"coloured by {at.noun} at k = {k}", bool(at.data.schema.coordinates)
    square = (CARD[0], 3.8 if k <= BUSY else 4.5)
    if len(series_of(at)):
        wide.append(
            _in_two_sizes(plots.center_lines, at, f"Each {at.noun}'s means as a line", WIDE_CARD, CARD)
        )
    if has_map and k > BUSY:
        wide.append(
            _in_two_sizes(plots.places, at, f"A map of the rows, {rows}", WIDE_MAP, square, is_busy=True)
        )
    elif has_map:
        figures.append(
            picture_of(plots.places, at, f"A map of the rows, {rows}", k, size=square, is_busy=True)
        )
    if not view_of(at).is_map:
        figures.append(picture_of(plots.scatter, at, f"The rows, {rows}", k, size=square, is_busy=True))
    if k > 1:
        alt, tall = f"Silhouette diagram at k = {k}", (CARD[0], square[1] if k <= 16 else None)
        figures.append(picture_of(plots.silhouette_diagram, at, alt, size=tall, is_busy=k > BUSY))
    colors, tag = plots.cluster_colors(at, k), _tag(result, k)
    return Clustering(
        at,
        tag,
        colors,
        wide,
        figures,
        warnings(at),
        tables.averages(at),
        tables.totals(at),
        tables.centers(at),
    )


def _in_two_sizes(
    plot: Callable[..., Any], at: Result, alt: str, *sizes: Size, is_busy: bool = False
) -> Picture:
    broad, narrow = (picture_of(plot, at, alt, at.k, size=size, is_busy=is_busy) for size in sizes)
    return replace(broad, narrow=narrow.uri)


def _tag(result: Result, k: int) -> str:
    verdict, confidence = result.verdict, dict(result.candidates).get(k)
    if k == result.cut.k and (result.meets_need or result.changes):
        return "as in the model" if result.changes else "meets your need"
    if k == result.cut.k and result.is_users_choice:
        return "your choice"
    if k == verdict.segments and not is_fixed(result):
        if result.structure == "other_shape" or (verdict.undecided and verdict.k > 1):
            return "best guess"
        return "best allowed" if verdict.cause in ("range", "sizes") else "recommended"
    if k == verdict.preferred and result.structure != "other_shape":
        return "favoured by the evidence"
    return f"{percent(confidence)} likely" if confidence and not result.cut.is_cut else "to compare"
