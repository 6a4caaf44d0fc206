"""Sentences on how the run went: first what may change the answer, and last what only saved time."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from whichk.data.columns.space import Space, squared_norms
from whichk.fitting.clusterer import MAX_ROWS, Clusterer
from whichk.fitting.sample import Sample
from whichk.fitting.study import Study
from whichk.methods import Curve
from whichk.verdict.finish import Finished
from whichk.verdict.search import Search
from whichk.wording import counted, figure, joined, listed

NAMED_OUTLIERS = 5


class Bookkeeping(str):
    """A note on a short cut that only saves time. A summary leaves it out."""


def is_warning(note: str) -> bool:
    return note.startswith("Beware")


def in_order(*groups: Iterable[str]) -> list[str]:
    notes = [note for group in groups for note in group]
    return sorted(notes, key=lambda note: isinstance(note, Bookkeeping) - is_warning(note))


def on_values(sample: Sample, space: Space) -> Iterator[str]:
    """Rows that were clustered as they are, though they may say nothing."""
    values, noun = sample.values, "row" if sample.is_whole else "sampled row"
    if space.cosine and (n_zeros := len(np.unique(sample.positions[squared_norms(values) == 0]))):
        yield (
            f"Beware: all zeros in {counted(n_zeros, noun)}. Such a row has no direction, "
            "so its cluster means nothing, here or in predict."
        )


def on_fitting(
    sample: Sample, search: Search, finished: Finished, clusterer: Clusterer | None
) -> Iterator[str]:
    if len(finished.strays):
        yield _on_outliers(sample, finished)
    if clusterer:
        yield from _on_clusterer(clusterer, sample)
    if (last := finished.fits.ks[-1]) < finished.top:
        yield f"k was capped at {last}, {_why_capped(last, finished, clusterer)}."
    if not sample.is_whole:
        yield (
            f"k and the medians come from a weighted sample of {len(sample):,} rows. Labels, centres and "
            f"sizes cover all {sample.n_usable:,}."
        )
    yield from map(Bookkeeping, _on_short_cuts(sample, search, finished.study))


def _on_outliers(sample: Sample, finished: Finished) -> str:
    count = len(finished.strays) if sample.is_whole else finished.fits.n_outliers
    rows = [f"{position + 1}" for position in finished.strays[:NAMED_OUTLIERS].tolist()]
    which = f"{'such as ' * (count != len(rows))}data row{'s' * (len(rows) > 1)} {joined(rows)}"
    return (
        f"Outliers, far from every cluster: {figure(count)} ({which}). They get a label, but play no part in "
        "choosing k or placing the centres. --outliers lists them, as does outliers in Python."
    )


def _on_short_cuts(sample: Sample, search: Search, study: Study) -> Iterator[str]:
    if not sample.is_whole:
        yield "The sample keeps small groups. Each row's silhouette is measured against rows of that sample."
    elif len(search.evidence.core.rows) < 0.8 * len(sample):
        yield f"The evidence for k was weighed on a sample of {len(search.evidence.core.rows):,} rows."
    if (width := study.points.shape[1]) < sample.values.shape[1]:
        yield f"For the search and the methods, the columns were reduced to {width} by SVD."
    if study.unions:
        yield (
            f"To save time, {len(study.fitted)} of the {len(study.ks):,} values of k were fitted, among them "
            "all near the answer. At the others, the WCSS is that of a finer fit with its closest clusters "
            "merged, and there are no other scores. Any of them is fitted when you ask for it."
        )


def _why_capped(last: int, finished: Finished, clusterer: Clusterer | None) -> str:
    if clusterer:
        return f"the most clusters that {clusterer.name} gave"
    study, aside = finished.study.inliers, " that are not outliers" * bool(len(finished.strays))
    if study.positions is not None and last == len(np.unique(study.positions)):
        return f"the number of rows{aside}"
    return f"as the rows{aside} are too much alike to fill more clusters"


def _on_clusterer(clusterer: Clusterer, sample: Sample) -> Iterator[str]:
    yield (
        f"The clusters are those of {clusterer.name}, and their centres are means. The methods' vote "
        "decides k (by default, prediction strength alone where the groups are not round). There is no "
        "confidence, which is calibrated for k-means alone."
    )
    if len(sample) > MAX_ROWS:
        yield (
            f"{clusterer.name} was fitted on {MAX_ROWS:,} rows. The others were labelled by its predict "
            "if it has one, or else like the nearest of those rows."
        )
    if sample.is_whole and np.ptp(sample.weights) and not clusterer.takes_weights:
        yield f"{clusterer.name} takes no weights, so they count only in the sizes, centres and scores."


def on_methods(curves: Mapping[str, Curve], skipped: Mapping[str, str]) -> Iterator[str]:
    """The methods' own notes, each once, with the names of those that it is about."""
    about: dict[str, list[str]] = {}
    for name, curve in curves.items():
        for note in curve.notes:
            about.setdefault(note, []).append(name)
    for name, reason in skipped.items():
        about.setdefault(f"Skipped. {reason}", []).append(name)
    for note, names in about.items():
        kind = Bookkeeping if note.startswith("Computed ") else str
        yield kind(f"{listed(names, len(names))}: {note}")
