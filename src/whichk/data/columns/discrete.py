"""The shape of a column with few values: rounded from a smooth scale, or a set of labels."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

MOST_LEVELS, MOST_FRACTIONS = 60, 6
ROWS_PER_LEVEL = 5  # with fewer, values repeat by chance
FRACTIONS = np.unique([top / bottom for bottom in range(1, 11) for top in range(bottom + 1)])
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
    def are_on_grid(self) -> bool:
        """Most values are whole steps apart; or, after a change of unit and new rounding, about one step."""
        steps = np.diff(self.values) / self.step
        is_exact = np.abs(steps - steps.round()) <= (0 if self.are_whole else 0.1)
        return bool(is_exact.mean() > 0.7 or (len(steps) >= 10 and (np.abs(steps - 1.2) < 0.4).mean() > 0.7))

    @property
    def are_even(self) -> bool:
        """Nearly all rows lie on one unbroken run of equal steps, as ratings and small counts do."""
        runs = np.split(self.counts, np.flatnonzero(np.diff(self.values) > 1.25 * self.step) + 1)
        return self.are_on_grid and bool(max(run.sum() for run in runs) >= 0.98 * self.counts.sum())

    @property
    def have_spread(self) -> bool:
        """Most rows lie in humps of three or more neighbouring values that thin out, as measurements do."""
        humps = self._humps()
        flat = 4 if len(humps) > 1 else 8  # a hump of so many values need not thin out
        rows = sum(
            hump.sum()
            for hump in humps
            if len(hump) >= 3 and (len(hump) >= flat or min(hump[0], hump[-1]) < TAPER * hump.max())
        )
        # Beside so few values, one that stands alone is a code among codes.
        if len(self.values) < 10 and any(
            len(hump) == 1 and hump[0] > 0.03 * self.counts.sum() + 3 for hump in humps
        ):
            return False
        if len(humps) > 1 and self._are_numbered_within_tens():
            return False
        return len(self.values) > 3 and self.are_on_grid and rows >= 0.6 * self.counts.sum()

    @property
    def are_labels(self) -> bool:
        """Each value is a set of rows of its own, rather than a step on a scale or a rare number."""
        if len(self.values) > MOST_FRACTIONS and not self.are_whole:
            return False
        if step_of_shares(np.repeat(self.values, self.counts)):
            return False
        return len(self.values) == 2 or (np.median(self.counts) >= 4 and not self.have_spread)

    @property
    def could_be_codes(self) -> bool:
        """A few whole numbers without a deep valley among them, as for regions 1 to 6 or months 1 to 12."""
        least = self.counts.min() / self.counts.max()
        if not (self.are_whole and self.are_even) or len(self.values) > (12 if least > 0.3 else 7):
            return False
        return least > 0.2 or len(self._humps()) == 1

    def _are_numbered_within_tens(self) -> bool:
        """As 101 to 105 and 201 to 208: each run starts at a 1, and with no thin tail."""
        starts = np.flatnonzero(np.diff(self.values, prepend=-np.inf) > 1)
        is_abrupt = self.counts[starts].mean() >= TAPER * self.counts.mean()
        return len(starts) > 1 and bool((self.values[starts] % 10 == 1).all() and is_abrupt)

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


def step_of_shares(ordered: np.ndarray) -> float:
    """The step of ratios of small counts, such as 1/2 and 2/3, also as percentages. 0 for other columns."""
    for whole in (1, 100) if 1 < ordered[-1] <= 100 else (1,):
        parts = ordered[:: len(ordered) // 1000 + 1] / whole % 1
        on_fraction = np.abs(parts[:, None] - FRACTIONS) < 0.0051
        shares = on_fraction.mean(axis=0)
        halves, thirds = (shares[np.isin(FRACTIONS, some)].sum() for some in ([1 / 2], [1 / 3, 2 / 3]))
        between = shares[1:-1].sum()
        if shares.sum() > 0.5 and between > 0.55 * (1 - shares[[0, -1]].sum()) and halves and thirds:
            # The neighbours of 0 and 1 lie furthest off: by one over the usual count.
            return whole * float(np.quantile(np.minimum(parts, 1 - parts)[parts > 0], 0.25))
    return 0
