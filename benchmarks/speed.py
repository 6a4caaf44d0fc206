"""whichk beside its peers, on the same cores: time, peak memory and quality.

python benchmarks/speed.py [SECTION ...] [--embeddings FILE.npy]
"""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from importlib.resources import files
from pathlib import Path

import numpy as np
from choice import PEER_STARTS, choice, our_choice, usual_loop
from features import features
from inputs import FRESH, MANY, STANDARD, blobs
from kernels import kernels
from measure import free_the_peers, measure

import whichk


def our_sweep(X, top=20, n_jobs=None):
    return whichk.sweep(X, range(1, top + 1), n_jobs=n_jobs).wcss


def peer_sweep(X, library="sklearn", top=20):
    """The centres at each k."""
    if library == "faiss":
        import faiss

        fits = [
            faiss.Kmeans(X.shape[1], k, nredo=PEER_STARTS, min_points_per_centroid=1)
            for k in range(1, top + 1)
        ]
        for fit in fits:
            fit.train(X)
            fit.assign(X)
        return [fit.centroids for fit in fits]
    KMeans = __import__(f"{library}.cluster", fromlist=["KMeans"]).KMeans
    return [KMeans(k, n_init=PEER_STARTS, random_state=0).fit(X).cluster_centers_ for k in range(1, top + 1)]


def recount(X, fits):
    from scipy.spatial.distance import cdist

    return np.array([cdist(X, centers, "sqeuclidean").min(axis=1).sum() for centers in fits])


def labelled_blobs(rows, columns, ks):
    """Records of a row and its k-means label at each k."""
    X = blobs(rows, columns)
    fits, table = whichk.sweep(X, ks), np.empty(rows, [("X", "f4", columns), ("labels", "i4", (len(ks),))])
    table["X"], table["labels"] = X, np.transpose([fits.labels_at(k) for k in ks])
    return table


def our_silhouettes(table):
    from whichk.engines.threads import Workers
    from whichk.methods.silhouette import silhouettes

    X, labelings = table["X"].copy(), table["labels"].T.copy()
    if len(labelings) == 1:
        return [whichk.silhouette_score(X, labelings[0])]
    return silhouettes(X, labelings, workers=Workers()).mean(axis=1)


def peer_silhouettes(table):
    from sklearn.metrics import silhouette_score

    X = table["X"].copy()
    return [silhouette_score(X, labels) for labels in table["labels"].T]


def our_gap(X):
    return whichk.choose_k(X, range(1, 11), methods="gap", scale="none").scores["gap"]


def peer_gap(X):
    from sklearn.cluster import KMeans

    def log_wcss(rows, starts):
        return np.log([KMeans(k, n_init=starts, random_state=0).fit(rows).inertia_ for k in range(1, 11)])

    rng, centred = np.random.default_rng(0), X - X.mean(axis=0)
    turned = centred @ np.linalg.svd(centred, full_matrices=False)[2].T
    references = rng.uniform(turned.min(axis=0), turned.max(axis=0), (50 if len(X) > 300 else 1, *X.shape))
    return np.mean([log_wcss(rows, PEER_STARTS) for rows in references.astype(X.dtype)], axis=0) - log_wcss(
        X, PEER_STARTS
    )


def show(name, ours, peer, remark=""):
    print(
        f"{name:42}{ours.seconds:9.4f} s {ours.megabytes:5.0f} MB "
        f"{peer.seconds:9.3f} s {peer.megabytes:5.0f} MB"
        f"{peer.seconds / ours.seconds:8.1f}x  {remark}",
        flush=True,
    )


def sweeps(inputs, top=20):
    ratios = []
    for name, data in inputs.items():
        ours = measure(partial(our_sweep, top=top), data)
        peers = {
            library: measure(partial(peer_sweep, library=library, top=top), data)
            for library in ("sklearn", "sklearnex", "faiss")
        }
        for library, peer in peers.items():
            quality = ours.outcome / recount(data(), peer.outcome)
            show(
                f"{name}, {library}",
                ours,
                peer,
                f"WCSS ratio: mean {quality.mean():.4f}, worst {quality.max():.4f}",
            )
        ratios.append(peers["sklearnex"].seconds / ours.seconds)
    print(f"Against intelex: geometric mean {np.exp(np.log(ratios).mean()):.1f}x, least {min(ratios):.1f}x")


def criteria():
    for ks, rows, columns in (
        (range(2, 21), 20_000, 16),
        ([8], 20_000, 2),
        ([8], 20_000, 16),
        ([8], 10_000, 384),
    ):
        ours, peer = (
            measure(job, partial(labelled_blobs, rows, columns, ks))
            for job in (our_silhouettes, peer_silhouettes)
        )
        name = f"{len(ks)} silhouette{'s' * (len(ks) > 1)}, {rows:,} x {columns}"
        show(name, ours, peer, f"differ by {np.abs(np.subtract(ours.outcome, peer.outcome)).max():.0e}")
    ours, peer = (measure(job, partial(blobs, 2000, 8, 5)) for job in (our_gap, peer_gap))
    show(
        "gap, 50 references, 2,000 x 8",
        ours,
        peer,
        f"differ by {np.abs(ours.outcome - peer.outcome).max():.3f}",
    )


def whole_job():
    for rows, columns, job in ((1000, 4, usual_loop), (20_000, 16, usual_loop), (1_000_000, 16, peer_sweep)):
        ours, peer = (measure(each, partial(blobs, rows, columns)) for each in (our_choice, job))
        remark = f"k = {ours.outcome}" + (
            f" against {peer.outcome}" if job is usual_loop else "; the peer only sweeps"
        )
        show(f"choose_k, {rows:,} x {columns}", ours, peer, remark)


def scaling():
    for name, job in (("sweep", our_sweep), ("choose_k", our_choice)):
        for rows in (100_000, 1_000_000, 10_000_000):
            one, two = (measure(partial(job, n_jobs=n_jobs), partial(blobs, rows, 8)) for n_jobs in (1, 2))
            show(f"{name}, {rows:,} x 8: two threads, one", two, one)


def command():
    @cache
    def seconds(*words, runs=7, **environment):
        times = []
        for _ in range(runs):
            start = time.perf_counter()
            subprocess.run(
                [sys.executable, *words], check=True, capture_output=True, env=os.environ | environment
            )
            times.append(time.perf_counter() - start)
        return min(times)

    penguins, peer = (
        ("-m", "whichk", str(files("whichk") / "examples/penguins.csv")),
        seconds("-c", "import sklearn.cluster"),
    )
    for name, words in (("whichk penguins.csv", penguins), ("whichk --help", ("-m", "whichk", "--help"))):
        print(
            f"{name:42}{seconds(*words):9.3f} s, {seconds(*words) / peer:.2f} times importing sklearn.cluster"
        )
    with tempfile.TemporaryDirectory() as empty:
        print(f"The first run, which compiles: {seconds(*penguins, runs=1, NUMBA_CACHE_DIR=empty):.1f} s")


if __name__ == "__main__":
    sections = {
        "sweep": partial(sweeps, STANDARD),
        "fresh": partial(sweeps, FRESH),
        "many": partial(sweeps, MANY, top=100),
        "criteria": criteria,
        "job": whole_job,
        "choice": choice,
        "command": command,
        "scaling": scaling,
        "kernels": kernels,
        "features": features,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"of {', '.join(sections)}; by default all"
    )
    parser.add_argument("--embeddings", type=Path, help="real embeddings, to add to the fresh inputs")
    args = parser.parse_args()
    if args.embeddings:
        FRESH["embeddings {:,} x {}".format(*np.load(args.embeddings).shape)] = partial(
            np.load, args.embeddings
        )
    free_the_peers()
    print(f"{platform.platform()}, {os.cpu_count()} cores. whichk's time and memory, the peer's, the ratio:")
    for name in args.sections or sections:
        print(f"\n{name}")
        sections[name]()
