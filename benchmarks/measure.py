"""Time and peak memory of one job, in a process of its own so that no other library's threads disturb it."""

import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor, wait
from typing import Any, NamedTuple

import psutil

ENOUGH_SECONDS = 1.0  # a quick job is repeated for this long, and its best time counts


class Measurement(NamedTuple):
    seconds: float
    megabytes: float  # the peak, beyond what the process held with its input and libraries loaded
    outcome: Any


_loaded = {}


def _load(job, data):
    X = _loaded["X"] = data()
    job(X[:300])  # imports, compiled code and thread pools are not what is being timed
    return os.getpid()


def _time(job):
    times = []
    while sum(times) < ENOUGH_SECONDS and len(times) < 25:
        start = time.perf_counter()
        outcome = job(_loaded["X"])
        times.append(time.perf_counter() - start)
    return min(times), outcome


def free_the_peers():
    """They get all cores, and their BLAS's own choice of kernels."""
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.pop(name, None)


def measure(job, data):
    """Run `job(data())`. Both must pickle."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        process = psutil.Process(pool.submit(_load, job, data).result())
        before = peak = process.memory_info().rss
        running = pool.submit(_time, job)
        while wait([running], 0.01).not_done:
            peak = max(peak, process.memory_info().rss)
        seconds, outcome = running.result()
    return Measurement(seconds, (peak - before) / 1e6, outcome)
