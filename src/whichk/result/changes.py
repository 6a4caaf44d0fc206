"""How a refit differs from the model that it was made like."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whichk.data.columns.schema import Schema
from whichk.result.digits import in_units
from whichk.wording import column_label, figure, grid, percent, shown

STILL = (
    0.05  # of the typical distance from a row to its centre: a centre that moves less is not worth a mention
)


@dataclass(frozen=True, eq=False, repr=False)
class Changes:
    """Both sides are about the new rows: where the earlier model puts them, and where the refit does.

    Attributes
    ----------
    moves : (k, k) rows, or their total weight, by the earlier model's label and then the new one
    before, after : (k, features) centres, in the input's units
    shifts : (k,) how far each centre moved, in units of the typical distance from a row to its centre
    leading : (k,) the feature along which each moved most
    preferred, preferred_before : the k that the evidence favours now, and did then
    """

    moves: np.ndarray
    before: np.ndarray
    after: np.ndarray
    shifts: np.ndarray
    leading: np.ndarray
    schema: Schema
    preferred: int
    preferred_before: int

    @property
    def kept(self) -> float:
        """The share of the rows that have the label that the earlier model gives them."""
        return float(self.moves.trace() / self.moves.sum())

    def sentences(self, names: Sequence[str]) -> list[str]:
        moved = self.moves - np.diag(self.moves.diagonal())
        told = "Every row keeps the label that the earlier model gives it."
        if moved.any():
            source, target = np.unravel_index(moved.argmax(), moved.shape)
            told = (
                f"{percent(self.kept)} of the rows keep the label that the earlier model gives them, and "
                f"{figure(moved.sum())} moved. The largest move is from {shown(names[source])} to "
                f"{shown(names[target])}: {figure(moved.max())}."
            )
        if self.preferred in (len(self.moves), self.preferred_before):
            return [told]
        finding = "finds no natural clusters" if self.preferred == 1 else f"prefers k = {self.preferred}"
        return [told, f"The evidence now {finding}. To follow it, start afresh without the earlier model."]

    def rows(self, names: Sequence[str]) -> list[tuple[str, ...]]:
        """A table for people: a header, and a line for each cluster."""
        lines = [
            (
                shown(name, 24),
                *map(figure, (row.sum(), self.moves[:, i].sum())),
                self._left(i, names),
                self._shift(i),
            )
            for i, (name, row) in enumerate(zip(names, self.moves, strict=True))
        ]
        return [("", "earlier model", "refit", "rows that left", "centre"), *lines]

    def __repr__(self) -> str:
        labels = [str(label) for label in range(len(self.moves))]
        return "\n".join([*self.sentences(labels), grid(self.rows(labels))])

    def _left(self, label: int, names: Sequence[str]) -> str:
        moved = np.where(np.arange(len(names)) == label, 0, self.moves[label])
        if not moved.any():
            return "none"
        most = f"{figure(moved.max())} to {shown(names[int(moved.argmax())], 24)}"
        return (
            most if moved.max() == moved.sum() else f"{most}, {figure(moved.sum() - moved.max())} elsewhere"
        )

    def _shift(self, label: int) -> str:
        if self.shifts[label] < STILL:
            return "hardly moved"
        j = self.leading[label]
        ends = float(self.before[label, j]), float(self.after[label, j])
        before, after = (in_units(end, 10 * abs(ends[1] - ends[0]), self.schema, j) for end in ends)
        return f"{column_label(self.schema.features[j])} from {before} to {after}"
