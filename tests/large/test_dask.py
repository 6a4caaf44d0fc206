import json
import os
import pickle
import socket

import numpy as np
import pandas as pd
import pytest
from large.tables import assert_same_answer, blobs
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import whichk
from whichk.cli import main

dask, distributed = pytest.importorskip("dask"), pytest.importorskip("distributed")
da, dd = pytest.importorskip("dask.array"), pytest.importorskip("dask.dataframe")

X, TRUTH = blobs(120_000, n_rare=60)
FRAME = pd.DataFrame(X, columns=["a", "b", "c"]).assign(town="Ely")
CUTS = [0, 0, 3, 70_000, 70_000, 71_000, 119_940, 120_000]  # empty, uneven, and the rare cluster alone
QUICK = {"methods": "bic", "k": range(1, 8)}


@pytest.fixture(scope="module")
def cluster():
    # The scheduler has an HTTP port even without a dashboard: any free one, on this machine alone.
    options = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **options) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as client:
        client.wait_for_workers(2, timeout=60)
        yield client


@pytest.fixture(scope="module")
def expected():
    return whichk.choose_k(FRAME, **QUICK)


def uneven_frame(load=lambda start, stop: FRAME[start:stop]):
    return dd.from_map(load, CUTS[:-1], CUTS[1:], meta=FRAME[:0])


def test_a_frame_of_unknown_and_uneven_partitions(client, expected):
    frame = uneven_frame()
    found = whichk.choose_k(frame, **QUICK)
    assert_same_answer(found, expected)
    assert found.notes == expected.notes
    assert found.labels.chunks == (tuple(np.diff(CUTS)),)
    assert_array_equal(frame.assign(cluster=found.labels)["cluster"].compute(), expected.labels)
    assert_allclose(found.silhouettes.compute(), expected.silhouettes, atol=1e-5)
    predicted = found.predict(frame[["c", "b", "a"]])
    assert isinstance(predicted, da.Array)
    assert_array_equal(predicted.compute(), expected.labels)


def test_an_array_cut_both_ways_and_filtered(client):
    array = da.from_array(X, chunks=(25_000, 2))
    found = whichk.choose_k(array[array[:, 1] < 10])
    assert_same_answer(found, whichk.choose_k(X[X[:, 1] < 10]))
    assert found.k == 3


def test_the_rows_stay_on_the_workers(client, monkeypatch):
    fetched, gather = [], client.gather

    def watched(futures):
        fetched.append(len(pickle.dumps(outcomes := gather(futures))))
        return outcomes

    array = da.random.default_rng(0).normal(size=(4_000_000, 4), chunks=(500_000, 4))
    monkeypatch.setattr(client, "gather", watched)
    labels = whichk.sweep(array, 3).labels_at(3)
    assert isinstance(labels, da.Array)
    assert 0 < sum(fetched) < array.nbytes / 20


def test_a_worker_that_dies_changes_nothing(client, expected, tmp_path):
    armed, killed = tmp_path / "armed", tmp_path / "killed"

    def load(start, stop):
        if start == 3 and armed.exists() and not killed.exists():
            killed.touch()
            os._exit(1)
        return FRAME[start:stop]

    def progress(stage, fraction):
        if stage == "Fitting all rows":
            armed.touch()

    before = set(client.nthreads())
    assert_same_answer(whichk.choose_k(uneven_frame(load), progress=progress, **QUICK), expected)
    assert killed.exists()
    assert before - set(client.nthreads())


def test_the_command_on_a_cluster(cluster, tmp_path, capsys):
    FRAME.to_parquet(path := tmp_path / "t.parquet")
    n_tasks = cluster.scheduler.n_tasks
    words = [str(path), "--json", "--labels", str(tmp_path / "out.csv")]
    assert main([*words, "--scheduler", cluster.scheduler_address]) == 0
    assert cluster.scheduler.n_tasks > n_tasks
    found, labels = json.loads(capsys.readouterr().out), pd.read_csv(tmp_path / "out.csv")["cluster"]
    assert (found["k"], found["rows"]) == (5, len(X))
    assert len(set(zip(labels, TRUTH, strict=True))) == 5


def test_a_scheduler_that_does_not_answer(monkeypatch, capsys):
    monkeypatch.setattr("whichk.engines.dask.CONNECT_SECONDS", 0.2)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        assert main(["t.parquet", "--scheduler", f"tcp://127.0.0.1:{unheard.getsockname()[1]}"]) == 1
    assert "No Dask scheduler answers" in capsys.readouterr().err


def test_without_a_client_dask_uses_its_threads():
    small, weights = X[::200], np.arange(600) % 3
    for lazy, eager in [
        (da.from_array(small, chunks=77), small),
        (da.from_array(small[:, 0], chunks=77), small[:, 0]),
        (da.from_array(small, chunks=77).map_blocks(sparse.csr_array), sparse.csr_array(small)),
        (dd.from_pandas(pd.Series(small[:, 0], name="a"), 5), pd.Series(small[:, 0], name="a")),
    ]:
        found = whichk.choose_k(lazy, sample_weight=da.from_array(weights), **QUICK)
        assert_same_answer(found, whichk.choose_k(eager, sample_weight=weights, **QUICK))


def test_rows_in_one_of_many_partitions_are_found():
    frame = dd.from_pandas(FRAME[::40], 30)
    assert whichk.sweep(frame[frame.index.to_series().between(5000, 5400)][["a"]], 1).sizes_at(1) == 11
    with pytest.raises(ValueError, match="no rows"):
        whichk.choose_k(frame[frame["a"] > 1000])
