"""A table as blocks of rows. Every pass over all rows is written once, against `Rows`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from whichk.engines.threads import Workers

Outcome = TypeVar("Outcome")

BLOCK_CELLS = 2**18
MIN_BLOCK_ROWS = 1024


class Block(NamedTuple):
    number: int  # its place in the table, which also seeds its random draws
    values: Any  # (rows, columns) float32 or float64 array with NaN for a missing cell, or a CSR array
    weights: np.ndarray | None  # float64, one for each row


class Rows(Protocol):
    @property
    def n_blocks(self) -> int:
        """How many blocks there are. An estimate will do."""

    def map(self, function: Callable[[Block], Outcome], workers: Workers) -> Iterator[Outcome]:
        """`function` of each block, in order. It must pickle: it may run on another machine."""

    def per_row(self, function: Callable[[Block], np.ndarray], workers: Workers) -> Any:
        """One value for each row, joined into an array, which is lazy where the rows are remote."""


@dataclass(frozen=True, eq=False)
class ArrayRows:
    """Rows in memory or in a memory map. `values` may be the caller's own array, and is never written."""

    values: Any
    weights: np.ndarray | None = None

    @property
    def _block_rows(self) -> int:
        n_rows = self.values.shape[0]
        # The size of a sparse array counts its stored cells only.
        return max(MIN_BLOCK_ROWS, BLOCK_CELLS * n_rows // max(self.values.size, 4 * n_rows, 1))

    @property
    def n_blocks(self) -> int:
        return max(1, -(-self.values.shape[0] // self._block_rows))

    def map(self, function: Callable[[Block], Outcome], workers: Workers) -> Iterator[Outcome]:
        def run(number: int) -> Outcome:
            part = slice(number * self._block_rows, (number + 1) * self._block_rows)
            weights = None if self.weights is None else self.weights[part]
            return function(Block(number, self.values[part], weights))

        return iter([run(0)]) if self.n_blocks == 1 else workers.stream(run, range(self.n_blocks))

    def per_row(self, function: Callable[[Block], np.ndarray], workers: Workers) -> np.ndarray:
        return np.concatenate(list(self.map(function, workers)))
