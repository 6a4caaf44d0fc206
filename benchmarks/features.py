"""Every other method, reader and output, small and large, as a share of the default call on the same rows."""

import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from choice import our_choice
from inputs import blobs, term_counts
from measure import measure

import whichk
from whichk.data import prepare
from whichk.methods import NAMES, evaluate, resolve

SIZES = (1000, 200_000)
COLUMNS = 8


def _seconds(function):
    return min(timeit.repeat(function, number=1, repeat=2))


def _jobs(X, folder):
    import polars as pl

    from whichk import plots

    def fresh():
        return result.at(result.k + 1)  # nothing that it needs has been cached

    def method(name):
        result.study._shared.clear()
        evaluate(resolve(name), result.study)

    result, frame = whichk.choose_k(X), pl.DataFrame(X)
    yield "choose_k", partial(whichk.choose_k, X)
    yield "choose_k, cosine", partial(whichk.choose_k, X, metric="cosine")
    yield (
        "choose_k, 5 % missing",
        partial(whichk.choose_k, np.where(np.random.default_rng(0).random(X.shape) < 0.05, np.nan, X)),
    )
    yield "AutoKMeans.fit", partial(whichk.AutoKMeans().fit, X)
    yield "predict", partial(result.predict, X)
    yield "silhouette of each row", lambda: fresh().silhouettes
    yield "print", lambda: str(fresh())
    yield "overview as PNG", lambda: plots.image(plots.overview, fresh(), format="png")
    yield "report", lambda: fresh().to_html(folder / "report.html")
    writers = {
        "csv": frame.write_csv,
        "parquet": frame.write_parquet,
        "jsonl": frame.write_ndjson,
        "xlsx": frame.write_excel,
    }
    for suffix, write in (writers | {"npy": partial(np.save, arr=X)}).items():
        write(path := folder / f"table.{suffix}")
        yield f"read {suffix}", partial(prepare, path)
    for name in NAMES:
        yield name, partial(method, name)


def features():
    with tempfile.TemporaryDirectory() as folder:
        times = [
            {name: _seconds(job) for name, job in _jobs(blobs(rows, COLUMNS), Path(folder))} for rows in SIZES
        ]
    print(f"{'':28}" + "".join(f"{f'{rows:,} x {COLUMNS}':>20}" for rows in SIZES))
    for name in times[0]:
        print(
            f"{name:28}"
            + "".join(f"{each[name]:10.3f} s {each[name] / each['choose_k']:6.2f}x" for each in times)
        )
    for rows in (2000, 50_000):
        seconds, megabytes, k = measure(our_choice, partial(term_counts, rows))
        print(f"sparse {rows:,} x 30,000, 12 topics: k = {k}, {seconds:.2f} s, {megabytes:.0f} MB")
