"""Threads for kernels that release the GIL, with progress and quick cancelling."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from functools import cache
from itertools import islice
from numbers import Integral
from typing import Any, TypeVar

import numpy as np

from whichk.engines.blas import BlasLimit
from whichk.engines.machine import usable_cores

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Progress = Callable[[str, float], None]

TICK_SECONDS = 0.1
_thread = threading.local()


@cache
def _pool(size: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(size, "whichk")


def _is_in_task() -> bool:
    return hasattr(_thread, "halt")


def _run(function: Callable[[Item], Outcome], item: Item, halt: np.ndarray) -> Outcome:
    """On a pool's thread. The parts of a task share its `halt`, so that none begins once it is cancelled."""
    if halt[0]:
        raise CancelledError
    _thread.halt = halt
    return function(item)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child inherits pools without their threads


class Workers:
    """Runs tasks on `n_jobs` threads and hands back their results in order.

    Tasks are cut by the shape of the data, never by `n_jobs`, so results do not depend on it.
    `progress(stage, fraction)` is called on the caller's thread; an exception from it cancels the work.
    """

    def __init__(self, n_jobs: int | None = None, progress: Progress | None = None) -> None:
        if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
            raise ValueError(f"n_jobs={n_jobs!r} must be a number of threads, or None or -1 for every core.")
        self.n_jobs = n_jobs
        wanted = -1 if n_jobs is None else int(n_jobs)
        self.size = wanted if wanted > 0 else max(1, usable_cores() + 1 + wanted)
        self.progress = progress
        self.stage = ""
        # Long kernels poll this flag, since compiled code does not see Ctrl-C.
        self.halt = np.zeros(1, np.uint8)

    def __reduce__(self) -> tuple[Any, ...]:
        return Workers, (self.n_jobs,)

    def report(self, stage: str, fraction: float = 0.0) -> None:
        self.stage = stage
        if self.progress:
            self.progress(stage, fraction)

    def map(self, function: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
        items = list(items)
        if self.size > 1 and len(items) > 1 and _is_in_task():
            return self._with_help(function, items)
        return list(self.stream(function, items))

    def each(self, *jobs: Callable[[], Any]) -> list[Any]:
        """The outcomes of unlike jobs, done side by side."""
        return self.map(lambda job: job(), jobs)

    def stream(self, function: Callable[[Item], Outcome], items: Sequence[Item]) -> Iterator[Outcome]:
        """Like `map`, but only a few results wait in memory at a time."""
        if _is_in_task():  # a task that waited on its own pool could deadlock it
            yield from (_run(function, item, _thread.halt) for item in items)
            return
        halt = self.halt
        futures = (_pool(self.size).submit(_run, function, item, halt) for item in items)
        running: deque[Future[Outcome]] = deque(islice(futures, 3 * self.size))
        try:
            for done in range(len(items)):
                self.report(self.stage, done / len(items))
                while wait([running[0]], TICK_SECONDS).not_done:
                    self.report(self.stage, done / len(items))
                running.extend(islice(futures, 1))
                yield running.popleft().result()
        finally:
            if running:
                halt[0], self.halt = 1, np.zeros(1, np.uint8)
                for future in running:
                    future.cancel()

    def _with_help(self, function: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        """A task offers its parts to idle threads, does those that none has begun, and waits for the rest."""
        halt = _thread.halt
        offers = {i: _pool(self.size).submit(_run, function, items[i], halt) for i in range(1, len(items))}
        try:
            own = {
                i: _run(function, item, halt) for i, item in enumerate(items) if not i or offers[i].cancel()
            }
            return [own[i] if i in own else offers[i].result() for i in range(len(items))]
        finally:
            for offer in offers.values():
                offer.cancel()


single_threaded_blas = BlasLimit()
