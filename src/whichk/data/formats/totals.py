"""Rows that only add up others. They are known by their sums, in any language: a label is never enough.

A row is a total if most of its numbers are the sums of a run of rows beside it, and chance is unlikely to
have made them so. Subtotals form a chain from one end of the table, so one pass finds them, also in a stream.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from whichk.data.dialect import COMMA, Dialect
from whichk.data.formats import marks, numbers
from whichk.data.formats.sums import (
    END_ROWS,
    MEAN_LABEL,
    SUM,
    SUM_LABEL,
    Cells,
    Chain,
    Piece,
    has_label,
    near,
)
from whichk.wording import counted

MOST_COLUMNS = 24  # of numbers, from the left
HEAD_ROWS = 1000  # a longer table is added up only if something suggests totals

Part = Callable[[], pl.DataFrame]


class _Columns(NamedTuple):
    """The columns of numbers."""

    places: list[int]
    commas: list[bool]
    steps: np.ndarray  # between neighbouring values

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

    def pieces(step: int, n_passed: int = 0) -> Iterator[Piece]:
        """From the top or the bottom, where the numbers of the first `n_passed` rows are passed over."""
        for i, part in enumerate(parts[::step]):
            frame, values = only if len(parts) == 1 else (cells := part(), columns.values(cells))
            values = values[::step]
            if n_passed and not i:
                values = np.where(np.arange(len(values))[:, None] < n_passed, np.nan, values)
            yield _rows_of(frame, step), values, i == len(parts) - 1

    def chain_of(step: int, n_passed: int = 0) -> Chain:
        chain = Chain(columns.steps, pieces(step, n_passed))
        if chain.links and not chain.believed():  # a coincidence may have hidden the grand total
            return Chain(columns.steps, pieces(step, n_passed), only_last=True)
        return chain

    if (down := chain_of(1)).believed():
        return _skipped(np.array([link.row for link in down.links]), down.spacers, down)
    # A pivot table has each subtotal above its rows, and last of all a total of half of everything else.
    last = down.last_values
    is_pivot = last.any() and 2 * near(3 * last, down.running[SUM]).sum() >= np.count_nonzero(last)
    if (up := chain_of(-1, (down.n_rows - down.last_row) * bool(is_pivot))).believed():
        totals = [up.n_rows - 1 - link.row for link in up.links[::-1]] + [down.last_row] * bool(is_pivot)
        return _skipped(np.array(totals), [up.n_rows - 1 - row for row in up.spacers], down)
    return none


def _skipped(totals: np.ndarray, spacers: list[int], down: Chain) -> tuple[np.ndarray, list[str]]:
    """The totals, the blank rows that set them apart, and any footnotes below the last."""
    n_below = down.n_rows - 1 - down.last_row
    n_below *= totals[-1] == down.last_row and n_below <= END_ROWS
    rows = np.unique(np.r_[totals, spacers, down.n_rows - n_below : down.n_rows]).astype(int)
    above = totals[0] - np.searchsorted(rows, totals[0])
    # Not by its label, which a report must not show.
    place = f"below data row {above:,}" if above else "above the data"
    notes = [f"Skipped {counted(len(totals), 'row')} of totals, {'the first ' * (len(totals) > 1)}{place}."]
    return rows, notes + [f"Skipped {counted(n_below, 'row')} below the totals."] * bool(n_below)


def _kept_note(glance: pl.DataFrame) -> list[str]:
    words = [
        cell.strip(" :") for row in glance[-1:, :MOST_COLUMNS].rows() for cell in row if isinstance(cell, str)
    ]
    note = "The last row is named like a total, but the other rows do not add up to it, so it was kept."
    return [note] * any(label.fullmatch(word) for label in (SUM_LABEL, MEAN_LABEL) for word in words)


def _numeric(
    glance: pl.DataFrame, signs: Mapping[int, marks.Signs], dialect: Dialect
) -> tuple[_Columns, np.ndarray] | None:
    """The columns of numbers, and their values in the first rows."""
    commas: dict[int, bool] = {}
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
        or any(has_label(row, label) for row in ends.rows() for label in (SUM_LABEL, MEAN_LABEL))
        or Chain(columns.steps, [(glance.row, head, False)]).believed()
    )


def _rows_of(frame: pl.DataFrame, step: int) -> Cells:
    return lambda row: frame.row(row if step > 0 else len(frame) - 1 - row)
