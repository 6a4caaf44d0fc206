"""Finding the rows that hold the sums of a run of rows above them, and how likely that is by chance."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

MEAN_LABEL = re.compile(r"(?i)\b(average|mean|mittelwert|durchschnitt|moyenne|promedio)\b")
SUM_LABEL = re.compile(r"(?i)\b(grand|sub|zwischen)?(totals?|totale|totaal|sum|summe|gesamt\w*|somme|suma)\b")
END_ROWS = 12
ROUNDING = 0.01  # of a sum, as when its terms are shown with fewer places than they have
# The chances of a coincidence below which a row joins the chain; one does whose other numbers are no sums;
# a chain that reaches the table's end is believed; and any chain is.
SUSPECT, PARTLY_SUSPECT, CLOSING, CERTAIN = 1e-3, 1e-6, 1e-4, 1e-8
# A label such as "Total" makes a row so much likelier to be one, if its sums are at least this unlikely.
LABEL_WEIGHT, LABELLED_SUSPECT = 1e-3, 0.05
SUM, SIZE, NONZERO, FILLED = range(4)  # what is added up for each column

Cells = Callable[[int], tuple[Any, ...]]  # those of a row
Piece = tuple[Cells, np.ndarray, bool]  # some rows, their numbers, and whether they are the last


class Link(NamedTuple):
    row: int
    chance: float
    is_telling: bool = True  # unlike a row of means without a label


class Chain:
    """The rows that hold the sums since an earlier such row, or since the start.

    `steps` lie between neighbouring values of each column: sums of coarse values often meet by chance.
    """

    def __init__(self, steps: np.ndarray, pieces: Iterable[Piece], *, only_last: bool = False) -> None:
        self.steps, self.only_last = steps, only_last
        self.links: list[Link] = []
        self.spacers: list[int] = []  # blank rows beside the links
        self.n_rows, self.last_row = 0, -1  # the last that has a number
        self.last_values = np.zeros(len(steps))
        self.running = np.zeros((4, len(steps)))  # over the rows that are data
        self.starts = [self.running]  # `running`, wherever a run of rows may have begun
        for piece in pieces:
            self._extend(*piece)

    def believed(self) -> bool:
        if not any(link.is_telling for link in self.links):
            return False
        chance, row = np.prod([link.chance for link in self.links]), self.links[-1].row
        return bool(chance < (CLOSING if row == self.last_row else CERTAIN if row >= 10 else 0))

    def _extend(self, cells: Cells, values: np.ndarray, is_last: bool) -> None:
        filled = ~np.isnan(values)
        values = np.where(filled, values, 0)
        if len(used := np.flatnonzero(filled.any(axis=1))):
            self.last_row, self.last_values = self.n_rows + int(used[-1]), values[used[-1]]
        ending = used[-END_ROWS:][0] if is_last and len(used) else len(values)
        start, length = 0, 64  # what lies beyond a link must be added up anew, so the blocks start small
        while start < len(values):
            block = values[start : start + length]
            terms = np.stack([block, np.abs(block), block != 0, filled[start : start + length]], axis=1)
            above = self.running + terms.cumsum(axis=0) - terms
            for i in self._suspects(block, above, max(ending - start, 0)):
                if link := self._link(cells, start + i, block[i], above[i], start + i >= ending):
                    self.links.append(link)
                    self._add_spacers(cells, start + i, filled)
                    self.running, start, length = above[i], start + i + 1, 64
                    self.starts.append(self.running)
                    break
            else:
                self.running = above[-1] + terms[-1]
                start, length = start + len(block), min(4 * length, 2**14)
        self.n_rows += len(values)

    def _suspects(self, block: np.ndarray, above: np.ndarray, ending: int) -> list[int]:
        """A quick first test. The rows from `ending` are the last of the table."""
        rows = np.zeros(len(block), dtype=bool)
        if not self.only_last:
            run = above - self.starts[-1]
            is_near = near(block, above[:, SUM]) | near(block, run[:, SUM])
            rows = 2 * is_near.sum(axis=1) >= np.count_nonzero(block, axis=1)
            rows |= (is_near & (np.abs(block) * run[:, NONZERO] > 5 * run[:, SIZE])).any(axis=1)  # stands out
            rows |= bool(self.links) & ~run[:, FILLED].any(axis=1)
        if ending < len(block):
            sums, counts = above[ending:, SUM], np.maximum(above[ending:, FILLED], 1)
            is_mean = np.abs(block[ending:] - sums / counts) <= self.steps
            rows[ending:] |= (is_mean | near(block[ending:], sums)).any(axis=1)
        return np.flatnonzero(rows & block.any(axis=1)).tolist()

    def _link(
        self, cells: Cells, row: int, stated: np.ndarray, above: np.ndarray, is_ending: bool
    ) -> Link | None:
        follows = bool(self.links) and (above[FILLED] == self.starts[-1][FILLED]).all()
        # Only a total of totals reaches back over other totals.
        runs = above - np.array([self.starts[0], *self.starts[-1000 if follows else -1 :]])
        place, n_stated = self.n_rows + row, np.count_nonzero(stated)
        is_sum, means = near(stated, runs[:, SUM]), runs[:, SUM] / np.maximum(runs[:, FILLED], 1)
        is_mean = (np.abs(stated - means) <= 0.51 * self.steps) & (stated != 0)
        chances = self._chances(stated, runs, is_last=is_ending and place == self.last_row)
        is_mostly = 2 * (is_sum | is_mean).sum(axis=1) >= n_stated  # ratios and counts do not add up
        if (adds_up := is_sum.any(axis=1) & (is_mostly | (chances < PARTLY_SUSPECT))).any():
            chance, is_labelled = float(chances[adds_up].min()), has_label(cells(row), SUM_LABEL)
            if is_labelled and chance < LABELLED_SUSPECT:
                return Link(place, chance * LABEL_WEIGHT)
            # A very small group cannot prove its total, but it need not break the chain.
            hints = sum([is_labelled, runs[-1, FILLED].max() == 1, bool(self.links)])
            if chance < SUSPECT or (hints >= 2 and (is_sum.sum(axis=1) == n_stated).any()):
                return Link(place, chance)
        if (
            not (follows or is_ending)
            or not (is_mean.sum(axis=1) == n_stated)[runs[:, FILLED].max(1) > 2].any()
        ):
            return None
        if is_ending and has_label(cells(row), MEAN_LABEL):
            return Link(place, LABELLED_SUSPECT * LABEL_WEIGHT)
        # A row of data may well lie near the means, so this takes exact ones, and counts only beside a total.
        is_exact = np.prod(self.steps / np.maximum(np.abs(stated), self.steps)) < SUSPECT
        return Link(place, 1, is_telling=False) if is_exact and not self.only_last else None

    def _chances(self, stated: np.ndarray, runs: np.ndarray, *, is_last: bool) -> np.ndarray:
        """For each run, how likely a row of data is to come as near to its sums."""
        is_telling = near(stated, runs[:, SUM]) & (runs[:, NONZERO] >= 2)
        size, n_terms = np.where(is_telling, np.abs(stated), 1), np.maximum(runs[:, NONZERO], 1)
        # The sum of terms with either sign could have been anywhere in a bell of this width.
        bell = 2.5 * runs[:, SIZE] / np.sqrt(n_terms) * (runs[:, SIZE] > 1.5 * size)
        each = np.minimum((2 * np.abs(stated - runs[:, SUM]) + self.steps) / np.maximum(size, bell), 1)
        # A sum of many terms stands far out. If they cancel, it does not, and any row might have met it.
        alike = np.where(is_telling, np.minimum(runs[:, SIZE] / size, 1e9) ** 2 / n_terms, np.inf).min(axis=1)
        chances = np.maximum(np.where(is_telling, each, 1).prod(axis=1), 1e-300) * np.count_nonzero(stated)
        return np.minimum(chances * (np.minimum(alike, 1) if is_last else alike), 1)

    def _add_spacers(self, cells: Cells, row: int, filled: np.ndarray) -> None:
        for step in -1, 1:
            other = row + step
            while 0 <= other < len(filled) and not filled[other].any() and not any(cells(other)):
                self.spacers.append(self.n_rows + other)
                other += step


def near(stated: np.ndarray, sums: np.ndarray) -> np.ndarray:
    return np.abs(stated - sums) < ROUNDING * np.abs(stated)


def has_label(row: tuple[Any, ...], label: re.Pattern[str]) -> bool:
    return any(isinstance(cell, str) and label.search(cell) for cell in row[:64])
