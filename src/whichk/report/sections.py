"""The report's repeated parts: a clustering for each position of the switch, and a card for each method."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from whichk import plots
from whichk.plots.canvas import Size
from whichk.plots.heatmap import center_texts, telling_features
from whichk.plots.panels import ks_around
from whichk.result.result import Result
from whichk.wording import percent

SWITCH = (3, 5)  # the fewest and the most k to offer
CARD = (4.5, 3.2)  # inches: text is legible across a phone, and not large across half a desktop
WIDE_CARD = (9.4, 4.2)
DPI = 220
BUSY, MANY = 8, 20  # clusters
MOST_FEATURES = 40  # in the table of centres
DISPERSION = (
    "The upper line is what data without clusters would give, and the lower one is these rows. "
    "They draw apart for as long as further clusters are real."
)
CLUSTERGRAM = (
    "A clean fork is one cluster splitting in two. "
    "Once lines cross and trade rows, the borders are cutting through groups rather than between them."
)
VARIANCE = (
    "This is the elbow's curve upside down: the share of all variation that lies between clusters. "
    "It always rises, so look at what a further cluster adds."
)


@dataclass(frozen=True)
class Picture:
    uri: str
    alt: str


@dataclass(frozen=True)
class Clustering:
    result: Result
    tag: str  # why this k is on offer
    colors: list[str]
    scatter: Picture
    silhouettes: Picture | None
    heat_map: Picture | None
    features: list[str]
    centers: list[list[str]]  # for each of the features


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
    size: Size | None = None,
    is_busy: bool = False,
) -> Picture:
    """A figure of many marks goes as a bitmap, whose size does not grow with their number."""
    uri = plots.data_uri(plot, result, *args, format="webp" if is_busy else "svg", size=size, dpi=DPI)
    return Picture(uri, alt)


def clusterings(result: Result) -> list[Clustering]:
    """The k that is shown and the other candidates; with too few, the methods' picks and neighbours."""
    fewest, most = SWITCH if result.cut.k <= MANY else (SWITCH[0], SWITCH[0])  # to keep the file small
    candidates = [result.cut.k, result.verdict.k, *(k for k, _ in result.candidates)]
    ks = [k for k in dict.fromkeys(candidates) if k > 1][:most] or [1]
    picks = [pick for pick in result.picks.values() if pick and ks[0] / 2 <= pick <= 1.5 * ks[0]]
    for k in (*picks, *ks_around(result, fewest)):
        if len(ks) < fewest and k > 1 and k not in ks:
            ks.append(k)
    return [_clustering(result.cut if k == result.cut.k else result.at(k), result) for k in sorted(ks)]


def evidence(result: Result) -> list[Card]:
    cards = []
    for name, curve in result.curves.items():
        verdict = f"{curve.title} picks k = {curve.pick}." if curve.pick else f"{curve.title} has no pick."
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
    k = at.k
    features = np.arange(len(at.features)) if len(at.features) <= MOST_FEATURES else telling_features(at)[0]
    size = (CARD[0], float(np.clip(0.11 * k + 1, 3.8, 5)))
    return Clustering(
        at,
        _tag(result, k),
        plots.cluster_colors(at, k),
        picture_of(plots.scatter, at, f"The rows, coloured by cluster at k = {k}", size=size, is_busy=True),
        picture_of(
            plots.silhouette_diagram, at, f"Silhouette diagram at k = {k}", size=size, is_busy=k > BUSY
        )
        if k > 1
        else None,
        picture_of(plots.profiles, at, f"Heat map of the centres at k = {k}", is_busy=k > BUSY)
        if k > 1
        else None,
        [at.features[j] for j in features],
        [center_texts(column) for column in at.fits.centers_at(k)[:, features].T],
    )


def _tag(result: Result, k: int) -> str:
    confidence = dict(result.candidates).get(k)
    if k == result.verdict.segments and result.structure == "none":
        return "practical cut"
    if k == result.verdict.k:
        return "best effort" if result.structure == "other_shape" else "recommended"
    if confidence:
        return f"{percent(confidence)} likely"
    backers = result.support.get(k, [])
    return f"{len(backers)} of {len(result.curves)} methods" if backers else "to compare"
