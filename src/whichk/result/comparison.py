"""Why that many: the k in hand beside its neighbours."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from whichk.methods import cluster_stability
from whichk.result.importance import between_by_column
from whichk.result.members import Members
from whichk.result.other_k import widened
from whichk.wording import column_label, grid, percent, short_names, wrapped

REACH = 2  # how many k are shown on either side


class Step(NamedTuple):
    """One k. NaN stands for a figure that could not be measured."""

    k: int
    variance_explained: float
    stability: float  # that of `Profile`, averaged over the rows
    smallest: float  # the smallest cluster's share of the rows
    gain: float  # the further variance that k + 1 explains
    column: str | None  # which contributes the most to that gain
    split: str  # both in words


class Comparison(tuple[Step, ...]):
    """A `Step` for each k near that of the result."""

    k: int
    noun: str

    @property
    def title(self) -> str:
        return f"{self.k} {self.noun}s, compared with fewer and more"

    @property
    def key(self) -> str:
        return (
            f"Variance explained is how much of the differences between rows the {self.noun}s capture. "
            "Stability is how alike they come out when the work is repeated on part of the rows: "
            "1 is identical, and 0.75 or more is stable."
        )

    def rows(self) -> list[tuple[str, ...]]:
        """The table as text, under a header."""
        header: list[tuple[str, ...]] = [
            ("k", "variance explained", "stability", "smallest", "one more adds")
        ]
        return header + [
            (
                str(step.k),
                f"{step.variance_explained:.1%}",
                "" if np.isnan(step.stability) else f"{step.stability:.2f}",
                percent(step.smallest),
                step.split,
            )
            for step in self
        ]

    def __repr__(self) -> str:
        header, *rows = self.rows()
        marked = [("> " * (row[0] == str(self.k)) + row[0], *row[1:]) for row in rows]
        return f"{self.title}\n{grid([header, *marked])}\n{wrapped(self.key)}"


def _points(gain: float) -> str:
    return f"{100 * gain:.1f}" if gain >= 0.0005 else "under 0.1"


def compare(members: Members, noun: str) -> Comparison:
    wider = _with_larger_k(members)
    fits, columns, fitted = wider.fits, members.schema.columns, wider.fits.ks.tolist()
    here = fitted.index(members.k)
    ks = fitted[max(1, here - REACH) : here + REACH + 2]
    between = dict(zip(ks, between_by_column(wider, ks), strict=True))
    explained = dict(zip(fitted, fits.variance_explained.tolist(), strict=True))
    labels, steps = short_names(columns), []
    for k in fitted[max(1, here - REACH) : here + REACH + 1]:
        sizes = fits.sizes_at(k)
        # From the result's own study where it can be, so that the figure is that of the profiles.
        own = cluster_stability((members if k in members.fits.by_k else wider).study, k)
        known = ~np.isnan(own)
        stability = float(np.average(own[known], weights=sizes[known])) if known.any() else np.nan
        gain, column, split = np.nan, None, ""
        if k + 1 in between:
            gain, j = explained[k + 1] - explained[k], int((between[k + 1] - between[k]).argmax())
            column = columns[j]
            split = f"{_points(gain)} points" + f", led by {column_label(labels[j])}" * (len(labels) > 1)
        steps.append(Step(k, explained[k], stability, float(sizes.min() / sizes.sum()), gain, column, split))
    comparison = Comparison(steps)
    comparison.k, comparison.noun = members.k, noun
    return comparison


def _with_larger_k(members: Members) -> Members:
    """The fits end at a k that was forced. A few more are made where that is quick."""
    top = members.k + REACH + 1
    if top <= len(members.study.ks) or not members.is_at_hand:
        return members
    try:
        fits, study = widened(members.fits, members.study, members.sample, top)
    except ValueError:  # too few distinct rows, or the user's own clusterer
        return members
    return replace(members, fits=fits, study=study)
