"""A table that is never whole in memory, as parts that are loaded, used and dropped."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from whichk.engines.threads import Workers

Outcome = TypeVar("Outcome")
Tasks = Mapping[int, Callable[[Any], Outcome]]  # what to do with the part of each number


@dataclass(frozen=True, eq=False)
class Parts:
    """Parts that this machine's threads load, each by calling its loader."""

    loaders: Sequence[Any]

    def __len__(self) -> int:
        return len(self.loaders)

    def map(self, tasks: Tasks[Outcome], workers: Workers) -> Iterator[Outcome]:
        """The outcome of each task, in order."""
        return workers.stream(lambda number: tasks[number](self.loaders[number]()), list(tasks))

    def joined(
        self, tasks: Tasks[np.ndarray], lengths: Sequence[int] | None, dtype: np.dtype, workers: Workers
    ) -> Any:
        """The tasks' arrays end to end. Known `lengths` halve the memory that this takes.

        A row's value must depend on that row alone, not on its place: any task may be given any part.
        """
        if lengths is None:
            return np.concatenate(list(self.map(tasks, workers)))
        whole, ends = np.empty(sum(lengths), dtype), np.cumsum(lengths)
        for end, piece in zip(ends, self.map(tasks, workers), strict=True):
            whole[end - len(piece) : end] = piece
        return whole
