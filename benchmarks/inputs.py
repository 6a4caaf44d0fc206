"""The benchmark's tables."""

from functools import partial

import numpy as np


def blobs(rows, columns, centers=10, spread=1.0, dtype=np.float32, seed=0):
    from sklearn.datasets import make_blobs

    centers = None if isinstance(rows, list) else centers
    return make_blobs(rows, columns, centers=centers, cluster_std=spread, random_state=seed)[0].astype(dtype)


def uneven_blobs(rows, columns, k, seed=21):
    """Normal centres; sizes that vary fourfold, and spreads by half."""
    rng = np.random.default_rng(seed)
    shares = rng.uniform(1, 4, k)
    labels = rng.choice(k, rows, p=shares / shares.sum())
    noise = rng.normal(size=(rows, columns)) * rng.uniform(0.8, 1.2, k)[labels, None]
    return (4 * rng.normal(size=(k, columns))[labels] + noise).astype(np.float32)


def topics(rows, columns, k, seed=22):
    """Rows of unit length, as embeddings are."""
    X = uneven_blobs(rows, columns, k, seed)
    X += 2 * np.random.default_rng(seed + 1).standard_normal(X.shape, np.float32)
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def wide_blobs(rows, columns, k):
    """Made in place, so that the process has never held more than the table."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, columns), np.float32)
    for group in range(k):
        X[group::k] += rng.standard_normal(columns, np.float32)
    return X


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
