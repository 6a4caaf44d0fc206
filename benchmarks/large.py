"""Time, memory, passes and traffic on a table beyond memory, and the same job by a loop over dask-ml.

python benchmarks/large.py FOLDER [--rows 100000000] [--peer-rows 1000000] [--only stream cluster peer]

The tables are written to FOLDER on the first run: 6.6 GB at the default size. It needs Linux and dask-ml.
"""

import argparse
import json
import logging
import os
import pickle
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import dask.dataframe as dd
import distributed
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from sklearn.metrics import pairwise_distances_argmin_min

import whichk
from whichk.data import read
from whichk.engines.dask import DaskParts

K, COLUMNS, RARE, FILES, GROUP_ROWS = 12, 8, 0.0005, 10, 2**20
KS = range(1, 18)  # what whichk fits for this table when it is left to itself
READERS = {
    "Polars": "import polars as pl\nfor _ in pl.scan_parquet(folder).collect_batches(): pass",
    "PyArrow": "import pyarrow.parquet as pq\nfor file in folder.iterdir():\n"
    "    for _ in pq.ParquetFile(file).iter_batches(): pass",
}
PEAK = """import atexit, pathlib, sys, time
folder = pathlib.Path(sys.argv[1])
peak = lambda: open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
atexit.register(lambda: print(peak(), time.process_time()))
"""
COMMAND = "from whichk.cli import main\nsys.exit(main())"


def table(parent, n_rows):
    """A folder of float64 Parquet files, as PyArrow writes them by default."""
    folder, rng = parent / str(n_rows), np.random.default_rng(0)
    centers, shares = rng.uniform(-10, 10, (K, COLUMNS)), np.r_[np.full(K - 1, (1 - RARE) / (K - 1)), RARE]
    schema, length = pa.schema((f"x{j}", pa.float64()) for j in range(COLUMNS)), n_rows // FILES
    if not folder.exists():
        (draft := folder.with_suffix(".draft")).mkdir(parents=True, exist_ok=True)
        for number in range(FILES):
            with pq.ParquetWriter(draft / f"part-{number}.parquet", schema) as writer:
                for start in range(0, length, GROUP_ROWS):
                    labels = rng.choice(K, min(GROUP_ROWS, length - start), p=shares)
                    columns = centers.T[:, labels].copy("C") + rng.standard_normal((COLUMNS, len(labels)))
                    writer.write_table(pa.table(list(columns), schema))
        draft.rename(folder)
    return folder


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float  # the peak resident, mapped pages included
    output: str

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} CPU s, peak {self.gigabytes:.2f} GB"


def process(code, *words):
    start, command = time.perf_counter(), [sys.executable, "-c", PEAK + code, *map(str, words)]
    *output, last = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    peak, cpu_seconds = map(float, last.split())
    return Run(time.perf_counter() - start, cpu_seconds, peak * 1024 / 1e9, "".join(output))


def stream(folder):
    """Whole processes, start-up included; the quickest of three."""
    readings = {name: min(process(code, folder) for _ in range(3)) for name, code in READERS.items()}
    run = min(process(COMMAND, folder, "--json") for _ in range(3))
    print(f"whichk FOLDER: k = {json.loads(run.output)['k']}, {run}")
    for name, reading in readings.items():
        print(f"  reading with {name}: {reading}; a ratio of {run.seconds / reading.seconds:.1f}")
    labels = folder.with_name("labels.parquet")
    run = process(COMMAND, folder / "part-0.parquet", "--labels", labels)
    labels.unlink()
    print(f"whichk FILE --labels, on a tenth of the rows: {run}")


def local_cluster(n_workers):
    return distributed.LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        env={"POLARS_MAX_THREADS": "1"},  # else one worker would read on every core
        silence_logs=logging.ERROR,
    )


def bytes_between(client):
    def received(dask_worker):
        return sum(transfer["total"] for transfer in dask_worker.transfer_incoming_log)

    return sum(client.run(received).values())


def cluster(folder, small):
    passes, usual_map = [], DaskParts.map

    def counted_map(parts, tasks, workers):
        start = time.perf_counter()
        outcomes = list(usual_map(parts, tasks, workers))
        seconds, size = time.perf_counter() - start, len(pickle.dumps(outcomes)) / 1e6
        passes.append(f"  {len(tasks)} of {len(parts)} parts: {seconds:.1f} s, {size:.1f} MB to the client")
        return iter(outcomes)

    DaskParts.map = counted_map
    for n_workers in 1, 2:
        with local_cluster(n_workers) as workers, distributed.Client(workers) as client:
            whichk.choose_k(read(small, on_cluster=True))  # loads the libraries on each worker
            passes.clear()
            start = time.perf_counter()
            result = whichk.choose_k(read(folder, on_cluster=True))
            seconds, moved = time.perf_counter() - start, bytes_between(client) / 1e6
        print(f"{n_workers} worker(s): k = {result.k}, {seconds:.1f} s, {moved:.1f} MB between workers")
        print(*passes, sep="\n")
    DaskParts.map = usual_map


def peer(folder):
    """The peer gets its rows already in the workers' memory. whichk reads the files in every pass."""
    from dask_ml.cluster import KMeans

    with local_cluster(2) as workers, distributed.Client(workers):
        whichk.choose_k(read(folder / "part-0.parquet", on_cluster=True))
        start = time.perf_counter()
        ours = whichk.choose_k(dd.read_parquet(folder), k=KS, scale="none")
        our_seconds = time.perf_counter() - start
        X = dd.read_parquet(folder).repartition(npartitions=2).to_dask_array(lengths=True).persist()
        distributed.wait(X)
        start = time.perf_counter()
        theirs = [KMeans(k, random_state=0).fit(X).cluster_centers_ for k in KS]
        seconds, X = time.perf_counter() - start, X.compute()
    # Its inertia_ is not always a sum of squares, so the WCSS is counted afresh from its centres.
    ratios = ours.wcss / [(pairwise_distances_argmin_min(X, centers)[1] ** 2).sum() for centers in theirs]
    print(f"{ours.rows:,} rows: whichk {our_seconds:.1f} s (k = {ours.k}), dask-ml {seconds:.0f} s")
    print(
        f"  {seconds / our_seconds:.0f} times faster; WCSS over dask-ml's, by k: {ratios.round(5).tolist()}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=100_000_000)
    parser.add_argument("--peer-rows", type=int, default=1_000_000)
    parser.add_argument("--only", nargs="*", default=["stream", "cluster", "peer"])
    options = parser.parse_args()
    large, small = table(options.folder, options.rows), table(options.folder, options.peer_rows)
    jobs = {
        "stream": lambda: stream(large),
        "cluster": lambda: cluster(large, small),
        "peer": lambda: peer(small),
    }
    for name in options.only:
        load = os.getloadavg()[0]
        jobs[name]()
        print(f"  (load average {load:.1f} before, {os.getloadavg()[0]:.1f} after)", flush=True)


if __name__ == "__main__":
    main()
