"""What each cluster is: its size, its figures, what sets it apart, how stable it is, and its typical rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whichk.data.columns.space import squared_norms
from whichk.engines.threads import single_threaded_blas
from whichk.fitting.passes import group_means
from whichk.methods import cluster_stability
from whichk.result.averages import Averages
from whichk.result.digits import rows
from whichk.result.members import Members
from whichk.result.names import numbered
from whichk.result.rules import Rule, rules_of
from whichk.result.traits import Trait, in_words, lacked_by, traits_of
from whichk.wording import percent, shown, wrapped

TYPICAL_ROWS = 3


@dataclass(frozen=True, eq=False)
class Profile:
    """One cluster. Arrays are in the input's units, with one value for each of the result's `features`."""

    cluster: int
    name: str
    size: float  # rows, or their total weight
    share: float
    center: np.ndarray  # what rows are measured against; in a logged column, a geometric mean
    mean: np.ndarray  # of all of its rows that have a value
    median: np.ndarray  # likewise; of the sample, where one was used
    share_of_total: np.ndarray  # its part of the sum of each amount; NaN for other columns
    traits: tuple[Trait, ...]
    lacks: tuple[str, ...]  # columns in which it has next to no values
    rule: Rule
    stability: float  # the mean Jaccard index with its match in bootstrap samples; NaN if too small to tell
    typical_rows: tuple[int, ...]  # positions in the input of the rows nearest its centre

    @property
    def description(self) -> str:
        return in_words(self.traits, self.lacks)

    def __repr__(self) -> str:
        facts = {
            "Set apart by": self.description,
            "Rule": self.rule.with_score,
            "Stability": "" if np.isnan(self.stability) else f"{self.stability:.2f}",
            "Typical rows": ", ".join(map(str, self.typical_rows)),
        }
        return card(self.cluster, self.name, self.size, self.share, facts)


class Profiles(tuple[Profile, ...]):
    """The profile of each cluster, in the order of their labels."""

    title: str

    def __repr__(self) -> str:
        return "\n".join([self.title, *map(repr, self)])


def card(label: int, name: str, size: float, share: float, facts: Mapping[str, str]) -> str:
    """One cluster in a few lines."""
    lines = (wrapped(text, f"    {heading + ':':<14}") for heading, text in facts.items() if text)
    return "\n".join(
        [wrapped(f"{numbered(shown(name, len(name)), label)}: {rows(size)} ({percent(share)})"), *lines]
    )


def title_of(k: int, is_cut: bool) -> str:
    if is_cut:
        return f"The {k} segments (not natural clusters)"
    return f"The {k} clusters" if k > 1 else "All rows"


class Portrait:
    """All that describes the clusters at one k. Each part is worked out when it is first read."""

    def __init__(self, members: Members) -> None:
        self.members = members

    @cached_property
    def averages(self) -> Averages:
        with single_threaded_blas():
            return Averages(self.members)

    @cached_property
    def traits(self) -> list[tuple[Trait, ...]]:
        with single_threaded_blas():
            return traits_of(self.members, self.averages)

    @cached_property
    def lacks(self) -> list[tuple[str, ...]]:
        return lacked_by(self.members, self.averages)

    @property
    def descriptions(self) -> list[str]:
        return list(map(in_words, self.traits, self.lacks))

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        if self.members.is_large and not self.members.is_estimate:
            return self._of_sample.rules
        with single_threaded_blas():
            return rules_of(self.members, self.averages)

    @property
    def brief(self) -> "Portrait":
        """This portrait or, where printing must not wait for a pass, one drawn from the sample."""
        return self if self.members.is_at_hand or self.members.sample.is_whole else self._of_sample

    def profiles(self, names: Sequence[str], is_cut: bool) -> Profiles:
        members, averages, k = self.members, self.averages, self.members.k
        sizes, centers = members.fits.sizes_at(k).tolist(), members.centers
        with single_threaded_blas():
            stability = cluster_stability(members.study, k).tolist() if k > 1 else [1.0]
        typical = _typical_rows(members)
        profiles = Profiles(
            Profile(
                cluster=i,
                name=names[i],
                size=sizes[i],
                share=sizes[i] / sum(sizes),
                center=centers[i],
                mean=averages.mean[i],
                median=averages.median[i],
                share_of_total=averages.share_of_total[i],
                traits=self.traits[i],
                lacks=self.lacks[i],
                rule=self.rules[i],
                stability=stability[i],
                typical_rows=typical[i],
            )
            for i in range(k)
        )
        profiles.title = title_of(k, is_cut)
        return profiles

    @cached_property
    def _of_sample(self) -> "Portrait":
        return Portrait(replace(self.members, is_estimate=True))


def _typical_rows(members: Members) -> list[tuple[int, ...]]:
    points, labels, positions = members.study.points, members.labels, members.sample.positions
    distances = squared_norms(points - group_means(points, labels, members.k, members.inlier_weights)[labels])
    holes = np.zeros(len(labels)) if members.sample.holes is None else members.sample.holes.sum(axis=1)
    distinct = np.unique(positions, return_index=True)[1]  # a weighted row is in the sample several times
    nearest = distinct[np.lexsort((distances[distinct], holes[distinct]))]
    return [tuple(positions[nearest[labels[nearest] == i][:TYPICAL_ROWS]].tolist()) for i in range(members.k)]
