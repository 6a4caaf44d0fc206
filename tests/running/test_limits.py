import os
import threading
from types import SimpleNamespace

import numpy as np
import proclimits
import pytest
from joblib import Parallel, delayed
from threadpoolctl import threadpool_info, threadpool_limits

import whichk
from whichk.engines.threads import Workers, single_threaded_blas


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_overlapping_calls_give_blas_its_threads_back():
    """The call that began first also ends first, on another thread."""
    began, may_end = threading.Event(), threading.Event()

    def first():
        with single_threaded_blas():
            began.set()
            may_end.wait()

    with single_threaded_blas():
        pass
    before, thread = blas_threads(), threading.Thread(target=first)
    thread.start()
    began.wait()
    with single_threaded_blas():
        may_end.set()
        thread.join()
        assert 1 in blas_threads()
    assert blas_threads() == before


def test_the_callers_own_blas_limit_comes_back():
    with threadpool_limits(3, "blas"):
        with single_threaded_blas():
            assert 1 in blas_threads()
        assert blas_threads() == {3}


def test_joblib_workers_keep_to_their_share(monkeypatch):
    for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    sizes = Parallel(2, inner_max_num_threads=1, backend="loky")(
        delayed(lambda: Workers().size)() for _ in "ab"
    )
    assert sizes == [1, 1]


def test_a_cpu_quota_limits_the_default_threads_alone(monkeypatch):
    for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(proclimits, "get_cpu_limit", lambda: 2.5)
    assert [Workers(n_jobs).size for n_jobs in (None, -2, 8)] == [3, 2, 8]


def test_a_containers_memory_limit_refuses_a_job_that_cannot_fit(monkeypatch):
    monkeypatch.setattr(proclimits, "get_memory_budget", lambda: SimpleNamespace(limit=2 * 10**8))
    with pytest.raises(ValueError, match=r"has 0\.2 GB"):
        whichk.choose_k(np.broadcast_to(1.0, (10**7, 4)))
