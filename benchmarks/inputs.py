"""The benchmark's tables."""

from functools import partial

import numpy as np


def blobs(rows, columns, centers=10, spread=1.0, dtype=np.float32, seed=0):
    from sklearn.datasets import make_blobs

    centers = None if isinstance(rows, list) else centers
    return make_blobs(rows, columns, centers=centers, cluster_std=spread, random_state=seed)[0].astype(dtype)


def noise(distribution, rows, columns):
    return getattr(np.random.default_rng(1), distribution)(size=(rows, columns)).astype(np.float32)


def digits():
    from sklearn.datasets import load_digits

    return load_digits().data.astype(np.float32)


def term_counts(rows, columns=30_000, topics=12, words=80):
    """TF-IDF-like: each text draws half its words from its topic's own."""
    from scipy.sparse import csr_array
    from sklearn.preprocessing import normalize

    rng = np.random.default_rng(0)
    texts, ranks = np.arange(rows).repeat(words), (columns ** rng.random(rows * words)).astype(int) - 1
    own = (1 + rng.integers(topics, size=rows)[texts]) * (columns // (topics + 1)) + ranks % 1000
    terms = np.where(rng.random(len(texts)) < 0.5, own, ranks)
    return normalize(csr_array((np.log(2 + ranks, dtype=np.float32), (texts, terms)), shape=(rows, columns)))


STANDARD = {
    "blobs 1,000 x 4": partial(blobs, 1000, 4),
    "blobs 20,000 x 16": partial(blobs, 20_000, 16),
    "blobs 200,000 x 8": partial(blobs, 200_000, 8),
    "blobs 5,000 x 384": partial(blobs, 5000, 384),
    "uniform 20,000 x 8": partial(noise, "random", 20_000, 8),
    "digits 1,797 x 64": digits,
}
# Nothing was tuned on these.
FRESH = {
    "overlapping 50,000 x 6": partial(blobs, 50_000, 6, 15, 4.0, seed=11),
    "unbalanced 31,150 x 10": partial(blobs, [20_000, 8000, 2000, 700, 300, 100, 50], 10, seed=12),
    "normal 10,000 x 32": partial(noise, "normal", 10_000, 32),
    "exponential 3,000 x 3": partial(noise, "exponential", 3000, 3),
    "float64 30,000 x 12": partial(blobs, 30_000, 12, 7, 2.0, np.float64, 13),
}
MANY = {"60 blobs 10,000 x 8, k to 100": partial(blobs, 10_000, 8, 60, seed=14)}
