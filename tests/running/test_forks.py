"""Workers that are forked after the parent has used whichk, and with it Polars' threads."""

import json
import os
import subprocess
import sys

import pytest

SCRIPT = """
import json, multiprocessing, signal, sys
import dask.array as da, numpy as np, pandas as pd, polars as pl, whichk

rng, n = np.random.default_rng(0), 30_000
group = np.arange(n) % 3
large = pd.DataFrame({
    "id": np.arange(n), "age": np.round(25 + 20 * group + rng.normal(0, 2, n)).astype(int),
    "spend": np.where(rng.random(n) < 0.02, np.nan, 100 * 4.0**group * rng.lognormal(0, 0.1, n)),
    "visits": pd.array(np.where(rng.random(n) < 0.02, None, 10 * group + rng.poisson(2, n)), "Int64"),
    "member": rng.random(n) < 0.5, "constant": 1,
})
small = large[:600]
small.to_csv(path := sys.argv[1], index=False)
polars, parent = pl.DataFrame(small.astype(float).to_dict("list")), whichk.choose_k(path, 3)
whichk.sweep(lazy := da.from_array(small[["age", "constant"]].to_numpy(float), 200), 3)

def everything(X):
    r = whichk.choose_k(X, 3, methods="elbow")
    repr(r), r.to_json(), r.silhouettes, r.model.distances(X)
    return len(set(whichk.choose_k(X, like=r, methods="elbow").predict(X)))

JOBS = {
    "array": lambda: everything(small.to_numpy(float, na_value=np.nan)),
    "frame": lambda: everything(small),
    "large frame": lambda: len(set(whichk.choose_k(large, 3, methods="elbow").labels)),
    "polars": lambda: everything(polars),
    "the parent's result": lambda: len(set(parent.predict(small))),
    "text": lambda: everything(small.assign(town="Ely")),
    "file": lambda: everything(path),
    "dict": lambda: everything(small[["age", "spend"]].to_dict("list")),
    "categories": lambda: whichk.choose_k(small, 3, kinds={"member": "category"}).k,
    "describe": lambda: len(whichk.choose_k(small, 3, methods="elbow").describe("constant")),
    "dask": lambda: len(whichk.choose_k(lazy, 3, methods="elbow").centers),
    "sql": lambda: len(parent.model.to_sql("t")) > 0,
}

def attempt(name):
    signal.alarm(60)  # a worker that hangs must not outlive the test
    try:
        return JOBS[name]()
    except RuntimeError as error:
        return "refused" if "spawn" in str(error) else str(error)

with multiprocessing.get_context("fork").Pool(1) as pool:
    for name in JOBS:
        print(json.dumps([name, pool.apply_async(attempt, [name]).get(60)]), flush=True)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="This system cannot fork.")
def test_numbers_work_and_the_rest_is_refused_without_hanging(tmp_path):
    pytest.importorskip("dask")
    done = subprocess.run([sys.executable, "-c", SCRIPT, tmp_path / "t.csv"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert dict(map(json.loads, done.stdout.splitlines())) == {
        **dict.fromkeys(
            ["array", "frame", "large frame", "polars", "the parent's result", "dict", "dask"], 3
        ),
        **dict.fromkeys(["text", "file", "categories"], "refused"),
        "describe": 1,
        "sql": True,
    }
