"""One draw of the evidence: the same random rows in every space, judged up to some k."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from whichk.engines.threads import Workers
from whichk.verdict.core import build_core
from whichk.verdict.evidence import Evidence, Measured
from whichk.verdict.view import View

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# The search widens by these steps alone. Were they cut to fit a likely k, they would be evidence for it.
TOPS = (12, 24, 40, 64, 104, 170, 280, 450, 720, 1000)
PILOT_ROWS, CORE_ROWS = 1500, 3000
ROWS_PER_CLUSTER = 24  # a core grows to hold so many, if the sample has them


def past(k: Any) -> Any:
    """How far the search must go to see that nothing better follows k."""
    return k + k // 10 + 1


def top_for(k: float) -> int:
    return next((top for top in TOPS if top >= past(k)), TOPS[-1])


def side_by_side(
    function: Callable[[Item], Outcome], items: Sequence[Item], workers: Workers
) -> list[Outcome]:
    """A lone task stays on this thread, from where its own parts can be shared out."""
    return workers.map(function, items) if len(items) > 1 else list(map(function, items))


class Draw:
    """`number` sets the random stream, and `size` the rows."""

    def __init__(self, views: Sequence[View], size: int, seed: int, number: int, workers: Workers) -> None:
        self.views, self.size, self._seed, self._workers = list(views), size, [seed, 3, number], workers
        self.evidence: dict[View, Evidence] = {}
        self.top = 0

    @property
    def measured(self) -> list[Measured]:
        everything = list(self.evidence.values())
        return [each.measured([other for other in everything if other is not each]) for each in everything]

    @property
    def first_top(self) -> int:
        return top_for(max(view.probed_count for view in self.views))

    @property
    def is_exhausted(self) -> bool:
        """Whether the rows allow no further k."""
        return self.top == TOPS[-1] or all(self.evidence[view].top < self.top for view in self.views)

    def extend(self, top: int) -> "Draw":
        if self.size < top * ROWS_PER_CLUSTER and self.size < len(self.views[0].rows):
            self.size, self.evidence = max(top * ROWS_PER_CLUSTER, min(CORE_ROWS, 2 * self.size)), {}
        self.top = top
        self.evidence = dict(
            zip(self.views, side_by_side(self._extended, self.views, self._workers), strict=True)
        )
        return self

    def _extended(self, view: View) -> Evidence:
        if (evidence := self.evidence.get(view)) is None:
            rng = np.random.default_rng(self._seed)
            evidence = Evidence(view, build_core(view, self.size, rng, self._workers), rng, self._workers)
        # Beyond half the rows, clusters would have under two each.
        evidence.extend(min(self.top, view.n_distinct, max(1, len(evidence.core.rows) // 2)))
        return evidence
