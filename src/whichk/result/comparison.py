"""Why that many: the k in hand beside its neighbours."""

from typing import NamedTuple

import numpy as np

from whichk.methods import cluster_stability
from whichk.result.importance import between_by_column
from whichk.result.members import Members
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
    study, schema, explained = members.study, members.schema, members.fits.variance_explained
    fitted = members.fits.ks.tolist()
    here = fitted.index(members.k)
    near = range(max(1, here - REACH), min(len(fitted), here + REACH + 1))
    between = dict(zip(ks := fitted[near.start : near.stop + 1], between_by_column(members, ks), strict=True))
    labels, steps = short_names(schema.columns), []
    for i in near:
        k, sizes = fitted[i], members.fits.sizes_at(fitted[i])
        own = cluster_stability(study, k)
        known = ~np.isnan(own)
        stability = float(np.average(own[known], weights=sizes[known])) if known.any() else np.nan
        gain, column, split = np.nan, None, ""
        if k + 1 in between:
            gain, j = float(explained[i + 1] - explained[i]), int((between[k + 1] - between[k]).argmax())
            column = schema.columns[j]
            split = f"{_points(gain)} points" + f", led by {column_label(labels[j])}" * (len(labels) > 1)
        steps.append(
            Step(k, float(explained[i]), stability, float(sizes.min() / sizes.sum()), gain, column, split)
        )
    comparison = Comparison(steps)
    comparison.k, comparison.noun = members.k, noun
    return comparison
