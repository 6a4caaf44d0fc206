"""How columns that played no part in the clustering fall across the clusters."""

from typing import NamedTuple

import numpy as np

from whichk.data import Table
from whichk.data.table import Names, as_several
from whichk.wording import column_label, cross_table, percent, short_names, shown, wrapped

MOST_SHOWN = 20  # values, in print
MISSING = "(missing)"


class CrossTab(NamedTuple):
    levels: tuple[str, ...]  # the column's values; quarters for a numeric one that has many
    counts: np.ndarray  # (k, levels) rows


class Breakdown(dict[str, CrossTab]):
    """A `CrossTab` for each column, by name."""

    names: list[str]
    noun: str

    def __repr__(self) -> str:
        return "\n\n".join(
            wrapped(f"{column_label(name)}: the share of each {self.noun}'s rows, and their number", "")
            + f"\n{cross_table(self.rows(name))}"
            for name in self
        )

    def rows(self, name: str) -> list[list[str]]:
        """One column's table as text: a header, and a line for each value. Rare values share the last."""
        levels, counts = self[name]
        counts = np.vstack([counts, counts.sum(axis=0)])
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        kept = np.sort(np.argsort(-shares.max(axis=0), kind="stable")[:MOST_SHOWN])
        lines = list(zip(short_names([levels[j] for j in kept], 30), counts.T[kept], strict=True))
        if len(kept) < len(levels):
            lines.append((f"({len(levels) - len(kept):,} others)", np.delete(counts, kept, 1).sum(axis=1)))
        return [[short_names([name], 30)[0], *(shown(own, 20) for own in self.names), "All rows"]] + [
            [
                level,
                *(
                    f"{percent(n / total)} ({n:,})" if n else "-"
                    for n, total in zip(line, counts.sum(axis=1), strict=True)
                ),
            ]
            for level, line in lines
        ]


def break_down(table: Table, columns: Names, labels: np.ndarray, names: list[str], noun: str) -> Breakdown:
    breakdown, labelled, k = Breakdown(), labels >= 0, len(names)
    breakdown.names, breakdown.noun = names, noun
    for name in map(str, as_several(columns)):
        levels, codes = table.groups(name)
        counts = np.zeros((k, len(levels) + 1), np.int64)
        np.add.at(counts, (labels[labelled], codes[labelled]), 1)  # -1, for no value, is the last column
        breakdown[name] = (
            CrossTab((*levels, MISSING), counts) if counts[:, -1].any() else CrossTab(levels, counts[:, :-1])
        )
    return breakdown
