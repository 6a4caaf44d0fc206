"""BLAS at one thread while any call is under way: it would fight our threads, and vary the last bits."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


def _one_thread() -> Any:
    return _controller().limit(limits=1, user_api="blas")


class BlasLimit:
    """OpenBLAS has one limit for the process, and threadpoolctl lets only the thread that set it lift it.

    Overlapping calls end in any order, so a thread of our own does both. MKL has a limit for each thread, so
    each call also sets its own.
    """

    def __init__(self) -> None:
        self._reset()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._lock, self._calls, self._held = threading.Lock(), 0, ExitStack()
        self._keeper = ThreadPoolExecutor(1, "whichk-blas")

    @contextmanager
    def __call__(self) -> Iterator[None]:
        try:
            self._count(+1)
            with _one_thread():
                yield
        finally:
            self._count(-1)

    def _count(self, change: int) -> None:
        with self._lock:
            self._calls += change
            if not self._calls:
                self._keeper.submit(self._held.close).result()
            elif self._calls == change:
                self._keeper.submit(lambda: self._held.enter_context(_one_thread())).result()
