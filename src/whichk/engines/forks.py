"""A forked process inherits other libraries' pools without their threads, and would wait for ever."""

import os
import sys
import threading
from functools import cache

PATIENCE_SECONDS = 2
_FIRST_PID = os.getpid()  # `import whichk` loads this file, so that every later fork is seen


def is_forked() -> bool:
    return os.getpid() != _FIRST_PID


def is_child() -> bool:
    """Whether this is a worker. One that imported whichk for itself may have been forked too."""
    import multiprocessing

    return is_forked() or multiprocessing.parent_process() is not None


def check_polars(job: str) -> None:
    """Refuse a `job` (the subject of the message) that would hang. Plain numbers never need this."""
    if not _polars_answers(os.getpid()):
        raise RuntimeError(
            f"{job} needs Polars, which cannot work in a process that was forked after Polars had been used. "
            'Start the workers with multiprocessing.get_context("spawn") or joblib, or give them an array or '
            "a data frame of numbers alone."
        )


@cache
def _polars_answers(pid: int) -> bool:
    if "polars" not in sys.modules or not is_child():
        return True
    import polars as pl

    probe = threading.Thread(target=lambda: pl.read_csv(b"a,b\n1,2").drop("a"), daemon=True)
    probe.start()
    probe.join(PATIENCE_SECONDS)
    return not probe.is_alive()
