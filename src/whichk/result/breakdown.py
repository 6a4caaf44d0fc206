"""How columns that played no part in the clustering fall across the clusters."""

from typing import NamedTuple

import numpy as np

from whichk.data import Table
from whichk.data.table import Names, as_several
from whichk.wording import column_label, grid, percent, shown

MOST_SHOWN = 5  # values of one cluster, in print
MISSING = "(missing)"


class CrossTab(NamedTuple):
    levels: tuple[str, ...]  # the column's values; quarters for a numeric one that has many
    counts: np.ndarray  # (k, levels) rows


class Breakdown(dict[str, CrossTab]):
    """A `CrossTab` for each column, by name."""

    noun: str

    def __repr__(self) -> str:
        return "\n\n".join(
            f"{column_label(name)}, by {self.noun}\n"
            + grid([(str(i), _commonest(levels, row)) for i, row in enumerate(counts)])
            for name, (levels, counts) in self.items()
        )


def break_down(table: Table, columns: Names, labels: np.ndarray, k: int, is_cut: bool) -> Breakdown:
    breakdown, labelled = Breakdown(), labels >= 0
    breakdown.noun = "segment of the practical cut" if is_cut else "cluster"
    for name in map(str, as_several(columns)):
        levels, codes = table.groups(name)
        counts = np.zeros((k, len(levels) + 1), np.int64)
        np.add.at(counts, (labels[labelled], codes[labelled]), 1)  # -1, for no value, is the last column
        breakdown[name] = (
            CrossTab((*levels, MISSING), counts) if counts[:, -1].any() else CrossTab(levels, counts[:, :-1])
        )
    return breakdown


def _commonest(levels: tuple[str, ...], counts: np.ndarray) -> str:
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    parts = [
        f"{shown(levels[j])} {percent(counts[j] / counts.sum())} ({counts[j]:,})" for j in order[:MOST_SHOWN]
    ]
    return ", ".join(parts) + f" and {len(order) - MOST_SHOWN:,} more" * (len(order) > MOST_SHOWN)
