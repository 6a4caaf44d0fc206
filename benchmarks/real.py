"""How often the verdict finds the classes of real data, each source scored by weights fitted without it.

    python benchmarks/real.py REAL_FOLDER [--cache FOLDER] [--seed S]

Run `make model` first, with the same two folders: it leaves those weights, and the embeddings, in the cache.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

import whichk
from whichk.verdict import network

sys.path.append(str(Path(__file__).parents[1] / "training"))
import sources

RECOVERED, SURE = 0.7, 0.9
TRIES, MOST_CLASSES = 20, 50  # random sets of classes from each source


def outcomes(key, real, store, seed):
    """Of those sets of the source's classes that k-means recovers when it is told their number."""
    family, source = key
    (X, *_), classes = sources.loaded(real, store, family, source)
    usable, rng = np.flatnonzero(np.bincount(classes) >= sources.FEWEST_ROWS), np.random.default_rng(seed)
    counts = np.geomspace(2, min(len(usable), MOST_CLASSES), TRIES).round().astype(int)
    scorers, found = network.read_scorers(store / "without" / f"{source}.npz"), []
    for chosen in sorted({tuple(np.sort(rng.choice(usable, k, replace=False))) for k in counts}):
        rows, k = np.isin(classes, chosen), len(chosen)
        with threadpool_limits(1), patch.object(network, "scorers", lambda: scorers):
            forms = [X[rows], scale(X[rows])] if family == "tables" else [X[rows]]
            fits = [KMeans(k, n_init=5, random_state=0).fit_predict(form) for form in forms]
            if (told := max(adjusted_rand_score(classes[rows], labels) for labels in fits)) < RECOVERED:
                continue
            result = whichk.choose_k(X[rows], n_jobs=1)
        picks = {name: pick or 1 for name, pick in result.picks.items()} | {"whichk": result.k}
        found += [
            {
                "family": family,
                "source": source,
                "rule": name,
                "confidence": result.confidence or 0.0,
                "right": abs(pick - k) <= network.NEARLY * k,
                "labels": adjusted_rand_score(classes[rows], result.labels_at(pick)) / told,
                "plausible": result.plausible[0] <= k <= result.plausible[1],
            }
            for name, pick in picks.items()
        ]
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("real", type=Path)
    parser.add_argument("--cache", type=Path, default=Path("build/training"))
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    score = partial(outcomes, real=args.real, store=args.cache, seed=args.seed)
    keys = [key for key in sources.listed(args.real) if (args.cache / "without" / f"{key[1]}.npz").exists()]
    with ProcessPoolExecutor() as pool:
        table = pl.DataFrame([row for rows in pool.map(score, keys) for row in rows])
    shares = (pl.col("right", "labels").mean() * 100).round(1)
    by_source = table.group_by("rule", "family", "source").agg(pl.col("right", "labels").mean())
    own = table.filter(rule="whichk")
    bands = own.group_by(band=sum(pl.col("confidence").ge(edge).cast(int) for edge in (0.5, 0.7, SURE)))
    with pl.Config(tbl_rows=-1):
        print(by_source.group_by("rule", "family").agg(shares, sources=pl.len()).sort("family", "rule"))
        print(bands.agg(pl.len(), pl.col("confidence", "right").mean()).sort("confidence"))
    print(f"{len(own)} cases; the true k is within `plausible` in {own['plausible'].mean():.1%}.")
