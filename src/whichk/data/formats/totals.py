"""Rows that only add up others. They are known by their sums, in any language: a label is never enough.

A row is a total if most of its numbers are the sums of a run of rows beside it, and chance is unlikely to
have made them so. Subtotals form a chain from one end of the table, so one pass finds them, also in a stream.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from whichk.data.dialect import COMMA, Dialect
from whichk.data.formats import marks, numbers
from whichk.wording import counted

LABEL = re.compile(
    r"(?i)\b(grand|sub|zwischen)?(totals?|totale|totaal|sum|summe|gesamt\w*|somme|suma|average|mean)\b"
)
MOST_COLUMNS = 24  # of numbers, from the left
HEAD_ROWS, END_ROWS = 1000, 12
ROUNDING = 0.01  # of a sum, as when its terms are shown with fewer places than they have
# The chances of a coincidence below which a row joins the chain, a chain that reaches the table's end is
# believed, and any chain is.
SUSPECT, CLOSING, CERTAIN = 1e-3, 1e-4, 1e-8
# A label such as "Total" makes a row so much likelier to be one, if its sums are at least this unlikely.
LABEL_WEIGHT, LABELLED_SUSPECT = 1e-3, 0.05
SUM, SIZE, NONZERO, FILLED = range(4)  # what is added up for each column

Part = Callable[[], pl.DataFrame]
Cells = Callable[[int], tuple[Any, ...]]  # those of a row


class _Columns(NamedTuple):
    """The columns of numbers."""

    places: list[int]
    commas: list[bool]
    steps: np.ndarray  # between neighbouring values: sums of coarse values often meet by chance

    def values(self, frame: pl.DataFrame) -> np.ndarray:
        columns = {place: frame.to_series(place) for place in self.places}
        values = np.empty((len(frame), len(self.places)))
        texts = [j for j, place in enumerate(self.places) if columns[place].dtype == pl.String]
        if texts:
            read = numbers.parse([columns[self.places[j]] for j in texts], [self.commas[j] for j in texts])
            values[:, texts] = read.values.reshape(len(texts), -1).T
        for j in set(range(len(self.places))).difference(texts):
            values[:, j] = columns[self.places[j]].cast(pl.Float64).to_numpy()
        return np.where(np.abs(values) < 1e100, values, np.nan)


class _Link(NamedTuple):
    row: int
    chance: float
    is_sum: bool  # rather than a row of means without a label


def total_rows(
    glance: pl.DataFrame, signs: Mapping[int, marks.Signs], parts: Sequence[Part], dialect: Dialect
) -> tuple[np.ndarray, list[str]]:
    """The rows to skip, counted through all `parts`, and notes. `glance` has the first and the last rows."""
    none = np.empty(0, dtype=int), _kept_note(glance)
    if len(glance) < 3 or not (found := _numeric(glance, signs, dialect)):
        return none
    columns, head = found
    if len(glance) > HEAD_ROWS and not _is_suspect(glance, columns, head):
        return none
    if len(parts) == 1:
        whole = parts[0]()
        only = whole, head if len(whole) == len(head) else columns.values(whole)

    def pieces(step: int) -> Iterator[tuple[Cells, np.ndarray, bool]]:
        for i, part in enumerate(parts[::step]):
            frame, values = only if len(parts) == 1 else (cells := part(), columns.values(cells))
            yield _rows_of(frame, step), values[::step], i == len(parts) - 1

    for step in 1, -1:  # totals below their rows, or above them
        chain = _Chain(columns.steps, pieces(step))
        if chain.links and not chain.believed():  # a coincidence may have hidden the grand total
            chain = _Chain(columns.steps, pieces(step), only_last=True)
        if chain.believed():
            return _skipped(chain, step)
    return none


def _skipped(chain: "_Chain", step: int) -> tuple[np.ndarray, list[str]]:
    """The totals, the blank rows that set them apart, and any footnotes below the last."""
    totals = np.array([link.row for link in chain.links])
    n_below = chain.n_rows - 1 - chain.last_row
    n_below *= step > 0 and totals[-1] == chain.last_row and n_below <= END_ROWS
    rows = np.unique(np.r_[totals, chain.spacers, chain.n_rows - n_below : chain.n_rows]).astype(int)
    if step < 0:
        totals, rows = chain.n_rows - 1 - totals[::-1], chain.n_rows - 1 - rows[::-1]
    above = totals[0] - np.searchsorted(rows, totals[0])
    # Not by its label, which a report must not show.
    place = f"below data row {above:,}" if above else "above the data"
    notes = [f"Skipped {counted(len(totals), 'row')} of totals, {'the first ' * (len(totals) > 1)}{place}."]
    return rows, notes + [f"Skipped {counted(n_below, 'row')} below the totals."] * bool(n_below)


def _kept_note(glance: pl.DataFrame) -> list[str]:
    cells = (cell for row in glance[-1:, :MOST_COLUMNS].rows() for cell in row if isinstance(cell, str))
    note = "The last row is named like a total, but the other rows do not add up to it, so it was kept."
    return [note] * any(LABEL.fullmatch(cell.strip(" :")) for cell in cells)


def _numeric(
    glance: pl.DataFrame, signs: Mapping[int, marks.Signs], dialect: Dialect
) -> tuple[_Columns, np.ndarray] | None:
    """The columns of numbers, and their values in the first rows."""
    commas = {}
    for j, dtype in enumerate(glance.dtypes):
        if len(commas) == MOST_COLUMNS:
            break
        if dtype.is_numeric():
            commas[j] = False
        elif j in signs and 2 * signs[j].numbers > signs[j].filled:
            commas[j] = marks.mark_of(glance.to_series(j)[:HEAD_ROWS], signs[j], dialect).decimal == COMMA
    if not (places := list(commas)):
        return None
    columns = _Columns(places, [commas[j] for j in places], np.ones(len(places)))
    values = columns.values(glance[:HEAD_ROWS])
    return columns._replace(steps=np.array([_step(column) for column in values.T])), values


def _step(values: np.ndarray) -> float:
    """How finely a column's values are written, or, if they keep to a few levels, how far apart those are."""
    levels = np.unique(values := values[np.abs(values) > 1e-100])
    if not len(levels):
        return 1
    powers = 10.0 ** (np.floor(np.log10(np.median(np.abs(levels)))) - np.arange(12))
    multiples = levels / powers[:, None]
    fits = (np.abs(multiples - multiples.round()) < 1e-3).mean(axis=1) >= 0.8
    step = powers[fits.argmax() if fits.any() else -1]
    is_coarse = 1 < len(levels) < len(values) / 2
    return float(max(step, np.quantile(np.diff(levels), 0.1)) if is_coarse else step)


def _is_suspect(glance: pl.DataFrame, columns: _Columns, head: np.ndarray) -> bool:
    """Whether a long table is worth adding up: an end of it stands out, or it starts with subtotals."""
    ends = pl.concat([glance[:1], glance[-END_ROWS:]])
    usual = [np.quantile(np.abs(c[np.abs(c) > 0]), 0.9) if (np.abs(c) > 0).any() else 0 for c in head.T]
    return bool(
        (np.abs(columns.values(ends)) > 10 * np.array(usual)).any()
        or any(_is_labelled(row) for row in ends.rows())
        or _Chain(columns.steps, [(glance.row, head, False)]).believed()
    )


def _rows_of(frame: pl.DataFrame, step: int) -> Cells:
    return lambda row: frame.row(row if step > 0 else len(frame) - 1 - row)


def _is_labelled(row: tuple[Any, ...]) -> bool:
    return any(isinstance(cell, str) and LABEL.search(cell) for cell in row[:MOST_COLUMNS])


class _Chain:
    """The rows that hold the sums since an earlier such row, or since the start."""

    def __init__(
        self,
        steps: np.ndarray,
        pieces: Iterable[tuple[Cells, np.ndarray, bool]],
        only_last: bool = False,
    ) -> None:
        self.steps, self.only_last = steps, only_last
        self.links: list[_Link] = []
        self.spacers: list[int] = []
        self.n_rows, self.last_row = 0, -1  # the last that has a number
        self.running = np.zeros((4, len(steps)))  # over the rows that are data
        self.starts = [self.running]  # `running`, wherever a run of rows may have begun
        for piece in pieces:
            self._extend(*piece)

    def believed(self) -> bool:
        if not any(link.is_sum for link in self.links):
            return False
        chance, row = np.prod([link.chance for link in self.links]), self.links[-1].row
        return bool(chance < (CLOSING if row == self.last_row else CERTAIN if row >= 10 else 0))

    def _extend(self, cells: Cells, values: np.ndarray, is_last: bool) -> None:
        filled = ~np.isnan(values)
        values = np.where(filled, values, 0)
        if len(used := np.flatnonzero(filled.any(axis=1))):
            self.last_row = self.n_rows + int(used[-1])
        ending = used[-END_ROWS:][0] if is_last and len(used) else len(values)
        start, length = 0, 64
        while start < len(values):
            block = values[start : start + length]
            terms = np.stack([block, np.abs(block), block != 0, filled[start : start + length]], axis=1)
            above = self.running + terms.cumsum(axis=0) - terms
            if self.only_last:
                rows = np.zeros(len(block), dtype=bool)
            else:
                near = _near(block, above[:, SUM]) | _near(block, above[:, SUM] - self.starts[-1][SUM])
                rows = near.sum(axis=1) >= np.maximum(np.count_nonzero(block, axis=1) / 2, 1)
                rows[0] |= self._follows_link(start)
            if (first := max(ending - start, 0)) < len(block):  # a row of means may close the table
                sums, counts = above[first:, SUM], np.maximum(above[first:, FILLED], 1)
                is_mean = np.abs(block[first:] - sums / counts) <= self.steps
                rows[first:] |= (is_mean | _near(block[first:], sums)).any(axis=1)
            for i in np.flatnonzero(rows & block.any(axis=1)).tolist():
                if link := self._link(cells, start + i, block[i], above[i], start + i >= ending):
                    self.links.append(link)
                    self._add_spacers(cells, start + i, filled)
                    self.running, start, length = above[i], start + i + 1, 64
                    self.starts.append(self.running)
                    break
            else:
                self.running, start, length = (
                    above[-1] + terms[-1],
                    start + len(block),
                    min(4 * length, 2**14),
                )
        self.n_rows += len(values)

    def _add_spacers(self, cells: Cells, row: int, filled: np.ndarray) -> None:
        for step in -1, 1:
            other = row + step
            while 0 <= other < len(filled) and not filled[other].any() and not any(cells(other)):
                self.spacers.append(self.n_rows + other)
                other += step

    def _follows_link(self, row: int) -> bool:
        return bool(self.links) and self.n_rows + row <= self.links[-1].row + 1

    def _link(
        self, cells: Cells, row: int, stated: np.ndarray, above: np.ndarray, is_ending: bool
    ) -> _Link | None:
        follows = bool(self.links) and (above[FILLED] == self.starts[-1][FILLED]).all()
        # Only a total of totals reaches back over other totals.
        runs = above - np.array([self.starts[0], *self.starts[-1000 if follows else -1 :]])
        sums, size, n_stated = runs[:, SUM], np.abs(stated), np.count_nonzero(stated)
        with np.errstate(divide="ignore", invalid="ignore"):
            is_sum = _near(stated, sums)
            is_mean = (np.abs(stated - sums / runs[:, FILLED]) <= 0.51 * self.steps) & (size > 0)
            is_telling = is_sum & (runs[:, NONZERO] >= 2)
            # The sum of terms with either sign could have been anywhere in a bell of this width.
            span = np.maximum(
                size, 2.5 * runs[:, SIZE] / np.sqrt(runs[:, NONZERO]) * (runs[:, SIZE] > 1.5 * size)
            )
            each = np.where(is_telling, np.minimum((2 * np.abs(stated - sums) + self.steps) / span, 1), 1)
            # A sum of many terms stands far out. If they cancel, it does not, and any row might have met it.
            alike = np.where(is_telling, (runs[:, SIZE] / size) ** 2 / runs[:, NONZERO], np.inf).min(axis=1)
            alike = np.minimum(alike, 1) if self.n_rows + row == self.last_row and is_ending else alike
        chances = np.where(is_telling.any(axis=1), np.minimum(each.prod(axis=1) * alike * n_stated, 1), 1)
        adds_up = is_sum.any(axis=1) & (2 * (is_sum | is_mean).sum(axis=1) >= n_stated)  # ratios do not
        place = self.n_rows + row
        if adds_up.any():
            chance = float(chances[adds_up].min())
            is_labelled, is_exact = _is_labelled(cells(row)), (is_sum.sum(axis=1) == n_stated).any()
            if is_labelled and chance < LABELLED_SUSPECT:
                return _Link(place, chance * LABEL_WEIGHT, True)
            is_alone = runs[-1, FILLED].max() == 1  # a group of one row
            if chance < SUSPECT or (is_exact and is_labelled + is_alone + bool(self.links) >= 2):
                return _Link(place, chance, True)
        if (follows or is_ending) and (
            (is_mean.sum(axis=1) == n_stated) & (runs[:, FILLED].max(axis=1) > 2)
        ).any():
            if is_ending and _is_labelled(cells(row)):
                return _Link(place, LABELLED_SUSPECT * LABEL_WEIGHT, True)
            # A row of data may well lie at the mean, so this takes an exact one that stands beside a total.
            if (
                not self.only_last
                and np.prod(np.minimum(self.steps / np.where(size, size, self.steps), 1)) < SUSPECT
            ):
                return _Link(place, 1, False)
        return None


def _near(stated: np.ndarray, sums: np.ndarray) -> np.ndarray:
    return np.abs(stated - sums) < ROUNDING * np.abs(stated)
