"""A table as blocks of rows. Every pass over all rows is written once, against `Rows`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from whichk.engines.threads import Workers

Outcome = TypeVar("Outcome")
Merge = Callable[[list[Outcome]], Outcome] | None

BLOCK_CELLS = 2**18
MIN_BLOCK_ROWS = 1024
MOST_BLOCK_CELLS = 2**21  # overrules that, as each thread holds a few copies of its block in float64
SHARES, SHARE_ROWS, SHARE_CELLS = 8, 2048, 2**17  # a middling table is cut finer, so threads end together


class Block(NamedTuple):
    start: int  # the position of its first row in the table, for `map`
    values: Any  # (rows, columns) float32 or float64 array with NaN for a missing cell, or a CSR array
    weights: np.ndarray | None  # float64, one for each row


class Rows(Protocol):
    @property
    def n_rows(self) -> int:
        """How many rows there are. For some tables, finding out takes a pass."""

    def map(
        self, function: Callable[[Block], Outcome], workers: Workers, merge: Merge[Outcome] = None
    ) -> Iterator[Outcome]:
        """`function` of each block, in order. It must pickle: it may run on another machine.

        There, `merge` may make one outcome of those of neighbouring blocks, so that less has to travel.
        """

    def take(self, positions: np.ndarray, workers: Workers) -> list[Block]:
        """The rows at a few sorted `positions`, in pieces."""

    def per_row(self, function: Callable[[Block], np.ndarray], workers: Workers) -> Any:
        """One value for each row, joined into an array, which is lazy where the rows are remote."""


@dataclass(frozen=True, eq=False)
class ArrayRows:
    """Rows in memory or in a memory map. `values` may be the caller's own array, and is never written."""

    values: Any
    weights: np.ndarray | None = None

    @property
    def n_rows(self) -> int:
        return int(self.values.shape[0])

    def map(
        self, function: Callable[[Block], Outcome], workers: Workers, merge: Merge[Outcome] = None
    ) -> Iterator[Outcome]:
        # The size of a sparse array counts its stored cells only.
        width = max(self.values.size // max(self.n_rows, 1), 4)
        step = min(max(MIN_BLOCK_ROWS, BLOCK_CELLS // width), MOST_BLOCK_CELLS // width + 1)
        step = min(step, max(min(SHARE_ROWS, SHARE_CELLS // width + 1), -(-self.n_rows // SHARES)))

        def run(number: int) -> Outcome:
            part = slice(number * step, (number + 1) * step)
            weights = None if self.weights is None else self.weights[part]
            return function(Block(part.start, self.values[part], weights))

        return iter([run(0)]) if self.n_rows <= step else workers.stream(run, range(-(-self.n_rows // step)))

    def take(self, positions: np.ndarray, workers: Workers) -> list[Block]:
        return [Block(0, self.values[positions], None if self.weights is None else self.weights[positions])]

    def per_row(self, function: Callable[[Block], np.ndarray], workers: Workers) -> np.ndarray:
        return np.concatenate(list(self.map(function, workers)))
