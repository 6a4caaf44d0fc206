"""How much of the machine this process may use."""

import math
import os
import sys

import proclimits

from whichk.engines.forks import is_child


def usable_cores() -> int:
    """The least of the cores that it may run on, a container's CPU quota and its share as a worker."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, math.ceil(proclimits.get_cpu_limit() or cores), *_thread_settings())


def memory_bytes() -> float:
    """The memory of the machine, or of the container where that is less."""
    budget = proclimits.get_memory_budget()
    return budget.limit if budget else proclimits.get_machine_memory_bytes() or math.inf


def _thread_settings() -> list[int]:
    """joblib and Dask tell each worker its share of the cores through these variables."""
    names = ["NUMBA_NUM_THREADS", "OMP_NUM_THREADS"]
    if "distributed.nanny" in sys.modules and not is_child():
        names.pop()  # Dask also leaves it at 1 in the process that starts the workers
    settings = (os.environ.get(name, "").partition(",")[0].strip() for name in names)
    return [int(setting) for setting in settings if setting.isdecimal() and int(setting)]
