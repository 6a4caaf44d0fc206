"""The shape of a column with few values: rounded from a smooth scale, or a set of labels."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

MOST_LEVELS = 60
ROWS_PER_LEVEL = 5  # with fewer, values repeat by chance
TAPER = 0.5  # a hump has an end this much lower than its peak


class Levels(NamedTuple):
    values: np.ndarray  # ascending
    counts: np.ndarray

    @classmethod
    def of(cls, ordered: np.ndarray) -> "Levels | None":
        """Of a sorted column without missing values. None unless it repeats a few."""
        is_new = ordered[1:] != ordered[:-1]
        if np.count_nonzero(is_new) >= min(MOST_LEVELS, max(2, len(ordered) // ROWS_PER_LEVEL)):
            return None
        starts = np.r_[0, np.flatnonzero(is_new) + 1]
        return cls(ordered[starts].astype(np.float64), np.diff(starts, append=len(ordered)))

    @property
    def are_whole(self) -> bool:
        return bool((self.values % 1 == 0).all())

    @property
    def step(self) -> float:
        """Between neighbouring values, where those are evenly spaced."""
        steps = np.sort(np.diff(self.values))
        return float(steps[len(steps) // 4])

    @property
    def are_even(self) -> bool:
        """Nearly all rows lie on one unbroken run of equal steps, as ratings and small counts do."""
        runs = np.split(self.counts, np.flatnonzero(np.diff(self.values) > 1.25 * self.step) + 1)
        return bool(max(run.sum() for run in runs) >= 0.98 * self.counts.sum())

    @property
    def have_spread(self) -> bool:
        """Most rows lie in humps of three or more neighbouring values that thin out, as measurements do."""
        rows = sum(
            hump.sum()
            for hump in self._humps()
            if len(hump) >= 3 and (len(hump) >= 8 or min(hump[0], hump[-1]) < TAPER * hump.max())
        )
        return len(self.values) > 3 and rows >= 0.6 * self.counts.sum()

    def _humps(self) -> list[np.ndarray]:
        """The counts, cut at each hole in the grid and each valley that chance would not make."""
        holes = np.flatnonzero(np.diff(self.values) > 2.5 * self.step) + 1
        humps = []
        for counts in np.split(self.counts, holes):
            roots = np.sqrt(counts)  # a count's root has a standard error of 1/2
            cuts, peak, valley = [0], 0, 0
            for i, root in enumerate(roots):
                if min(roots[peak], root) - roots[valley] > max(2.5, 0.3 * min(roots[peak], root)):
                    cuts.append(valley)
                    peak = valley = i
                elif root > roots[peak]:
                    peak = valley = i
                elif root < roots[valley]:
                    valley = i
            humps += [counts[start : end + 1] for start, end in pairwise([*cuts, len(counts)])]
        return humps
