"""What choosing k costs, against one `KMeans(k, n_init=10)` that is told the true k, in the same run.

python benchmarks/choice.py [JOB ...] [--embeddings FILE.npy --topics K]
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from inputs import blobs, topics, uneven_blobs, wide_blobs
from measure import free_the_peers, measure

import whichk

PEER_STARTS = 10
# The true k, the table, and the most that choosing k may cost, in such fits.
TARGETS = {
    10: ((20_000, 16), 2.5),
    30: ((20_000, 32), 2),
    100: ((20_000, 50), 1),
    200: ((20_000, 32), 1),
    500: ((50_000, 128), 0.5),
    1000: ((100_000, 32), 0.5),
}
# Nothing was tuned on these. Each is held to the target of the nearest k above.
UNTUNED = {
    "uneven12": (uneven_blobs, (25_000, 20), 12, 2.5),
    "uneven40": (uneven_blobs, (15_000, 24), 40, 2),
    "uneven150": (uneven_blobs, (30_000, 40), 150, 1),
    "uneven700": (uneven_blobs, (60_000, 48), 700, 0.5),
    "topics80": (topics, (10_000, 384), 80, 1),
    "topics500": (topics, (50_000, 128), 500, 0.5),
}


def our_choice(X, **options):
    return whichk.choose_k(X, **options).k


def one_fit(X, k):
    from sklearn.cluster import KMeans

    return KMeans(min(k, len(X)), n_init=PEER_STARTS, random_state=0).fit(X).inertia_


def usual_loop(X):
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    labels = [KMeans(k, n_init=PEER_STARTS, random_state=0).fit(X).labels_ for k in range(1, 21)]
    return 2 + int(np.argmax([silhouette_score(X, each) for each in labels[1:]]))


def against_one_fit(data, k, target):
    ours, peer = measure(our_choice, data), measure(partial(one_fit, k=k), data)
    return (
        f"k = {ours.outcome} of {k}; {ours.seconds:.2f} s, {ours.megabytes:.0f} MB; "
        f"one fit {peer.seconds:.2f} s; {ours.seconds / peer.seconds:.2f} times it (target {target})"
    )


def long_range():
    data = partial(blobs, 5000, 8, 5)
    ours = measure(partial(our_choice, k=range(2, 500), n_jobs=1), data)
    peer = measure(partial(one_fit, k=499), data)
    return (
        f"k=range(2, 500) on 5,000 x 8 and one thread: k = {ours.outcome} of 5; {ours.seconds:.2f} s; "
        f"{ours.seconds / peer.seconds:.2f} times one fit at 499"
    )


def wide():
    megabytes, data = 5000 * 20_000 * 4 / 1e6, partial(wide_blobs, 5000, 20_000, 6)
    runs = {scale: measure(partial(our_choice, scale=scale), data) for scale in ("auto", "standard")}
    return f"5,000 x 20,000, {megabytes:.0f} MB: " + "; ".join(
        f"scale={scale}: k = {run.outcome} of 6, {run.seconds:.1f} s, "
        f"peak {1 + run.megabytes / megabytes:.1f} times the table, itself included"
        for scale, run in runs.items()
    )


def growth():
    runs = {k: measure(our_choice, partial(blobs, 100 * k, 32, k)) for k in (100, 300, 1000)}
    return "nanoseconds for each row and cluster, at 100 rows each: " + "; ".join(
        f"{run.seconds / (100 * k * k) * 1e9:.0f} at {k} (k = {run.outcome})" for k, run in runs.items()
    )


def threads():
    gains = []
    for shape in (1_000_000, 16, 10), (20_000, 50, 100), (50_000, 32, 500):
        one, two = (measure(partial(our_choice, n_jobs=n), partial(blobs, *shape)) for n in (1, 2))
        gains.append("{:.2f} on {:,} x {}, k = {}".format(one.seconds / two.seconds, *shape))
    return "two threads over one: " + "; ".join(gains)


def ambiguous():
    ours, peer = (
        measure(job, partial(blobs, 20_000, 8, 12, 5.0, seed=3)) for job in (our_choice, usual_loop)
    )
    return (
        f"12 overlapping groups, 20,000 x 8: k = {ours.outcome}, {ours.seconds:.2f} s; the usual loop says "
        f"{peer.outcome} and takes {peer.seconds / ours.seconds:.0f} times as long"
    )


JOBS = {
    **{
        f"k{k}": partial(against_one_fit, partial(blobs, *shape, k), k, target)
        for k, (shape, target) in TARGETS.items()
    },
    **{
        name: partial(against_one_fit, partial(make, *shape, k), k, target)
        for name, (make, shape, k, target) in UNTUNED.items()
    },
    **{job.__name__: job for job in (long_range, wide, growth, threads, ambiguous)},
}


def choice(names=JOBS):
    whichk.choose_k(blobs(500, 4), k=range(2, 100))  # compiles what only a long range needs
    for name in names:
        print(f"{name:12}{JOBS[name]()}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "jobs", nargs="*", metavar="JOB", help=f"of {', '.join(JOBS)}, embeddings; by default all"
    )
    parser.add_argument("--embeddings", type=Path, help="real embeddings, one row each")
    parser.add_argument("--topics", type=int, help="how many topics they are known to have")
    args = parser.parse_args()
    if (args.embeddings is None) != (args.topics is None):
        parser.error("give --embeddings and --topics together")
    if args.embeddings:
        target = TARGETS[min(TARGETS, key=lambda k: abs(np.log(k / args.topics)))][1]
        JOBS["embeddings"] = partial(against_one_fit, partial(np.load, args.embeddings), args.topics, target)
    if unknown := set(args.jobs) - set(JOBS):
        parser.error(f"there is no job called {', '.join(sorted(unknown))}")
    free_the_peers()
    choice(args.jobs or JOBS)
