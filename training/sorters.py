"""The scorers that say what kind of table it is: of another shape, or like the real ones."""

from typing import NamedTuple

import numpy as np
from cases import GOOD, POOR
from networks import fit, fresh, input_scales, together
from ranking import stacked
from scipy.special import expit
from simulate import SHAPES

from whichk.verdict.features import candidate_table, summary_row

SHAPE_STEPS, LIKENESS_STEPS = 2500, 1000
SHAPE_NETWORKS = 3
LOOKALIKES = ("people", "purchases", "needles")  # flat or bent, yet no other shape
FILLED = ("regions", "mixtures")  # as one population, these look like sparse curves, and are far commoner


class Summaries(NamedTuple):
    """A row for each case."""

    cases: list
    scales: object
    encoded: np.ndarray

    @classmethod
    def of(cls, cases, ranker):
        def summary(case):
            table = candidate_table(case.spaces)
            return summary_row(table, int(ranker(table)[:, 0].argmax()), case.spaces)

        table = stacked([summary(case) for case in cases])
        return cls(cases, scales := input_scales(table), scales.encoded(table))

    def other_shape_without(self, sources):
        chances = np.array([has_plain_shape(case) and case.teaches(sources) for case in self.cases], float)
        chances *= [1 + 2 * (case.family in LOOKALIKES) for case in self.cases]
        chances *= [1 + 9 * (case.k == 1 and case.family in FILLED) for case in self.cases]
        return self._fitted(
            [case.recovered < GOOD for case in self.cases], chances, SHAPE_STEPS, SHAPE_NETWORKS
        )

    def likeness_without(self, sources):
        """Linear, since with so few sources a network would know them one by one."""
        is_table = np.array([case.family == "tables" for case in self.cases])
        chances = np.array([case.k > 1 and case.teaches(sources) for case in self.cases], float)
        chances *= [case.recovered >= GOOD for case in self.cases]
        chances /= np.where(is_table, chances[is_table].sum(), chances[~is_table].sum())
        return self._fitted(is_table, chances, LIKENESS_STEPS, 1, hidden=())

    def _fitted(self, truth, chances, steps, count, **layout):
        truth, rng = np.array(truth), np.random.default_rng(2)

        def gradient(scores, rows, _):
            return expit(scores) - truth[rows, None]

        starts = [fresh(self.encoded.shape[1], 1, rng, **layout) for _ in range(count)]
        lesson = self.encoded, np.ones(len(truth), int), chances, gradient
        return together(self.scales, [fit(start, *lesson, steps, rng) for start in starts])


def has_plain_shape(case):
    """Whether the case is plainly of another shape, or plainly not."""
    limit = GOOD if case.family in SHAPES else POOR if case.family == "regions" else -1
    return case.recovered < limit or (case.recovered >= GOOD and case.family != "tangles")
