"""The cells that hold no number, and the notes about them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from whichk.data.source import is_sparse
from whichk.wording import column_label, counted, listed, shown

if TYPE_CHECKING:
    from whichk.data.columns.schema import Schema


class Words(NamedTuple):
    """The words in a column of numbers: how many, and the first."""

    n_cells: int
    row: int
    word: str

    def __str__(self) -> str:
        return f'"{shown(self.word.strip(), 20)}" in data row {self.row + 1:,}'


class Missing(NamedTuple):
    missing: Any = 0  # cells, for each feature
    n_empty: int = 0  # rows without any number
    words: Mapping[str, Words] = {}

    def followed_by(self, later: "Missing", n_rows: int) -> "Missing":
        """What these `n_rows` rows lack, and what the rows below do."""
        words = dict(self.words)
        for name, found in later.words.items():
            first = words.get(name, Words(0, n_rows + found.row, found.word))
            words[name] = first._replace(n_cells=first.n_cells + found.n_cells)
        return Missing(self.missing + later.missing, self.n_empty + later.n_empty, words)

    def notes(self, schema: "Schema", sparse: bool) -> list[str]:
        notes = [
            f"In {column_label(name)}, {counted(found.n_cells, 'cell')} of text counted as missing: "
            f"first {found}."
            for name in schema.inputs
            if (found := self.words.get(name))
        ]
        if not np.any(self.missing):
            return notes
        if sparse:
            cells = counted(int(self.missing.sum()), "missing or infinite cell")
            return [f"{cells} of the sparse matrix counted as 0."]
        scattered = self.missing[np.unique(schema.sources, return_index=True)[1]] - self.n_empty
        if scattered.any():
            where = listed([column_label(schema.columns[j]) for j in np.flatnonzero(scattered)], 6)
            notes.append(
                f"{counted(int(scattered.sum()), 'cell')} missing or infinite, in {where}: "
                "such rows are labelled from the numbers that they have."
            )
        if self.n_empty:
            notes.append(
                f"No label for {counted(self.n_empty, 'row')} without any number in the columns used."
            )
        return notes


def empty_rows(values: Any, missing: np.ndarray) -> np.ndarray:
    """Whether each row has no number at all."""
    if missing.all() and not is_sparse(values):
        return np.isnan(values).all(axis=1)
    return np.zeros(values.shape[0], dtype=bool)
