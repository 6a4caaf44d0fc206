"""What real tables do to groups, and the kinds of column that are not measurements on a smooth scale."""

import numpy as np
from groups import between, draw_sizes, one_of, other_units, rotation
from scipy.sparse import csr_array


def roughen(rng, X, labels):
    """A few of the faults of real tables. Rows that belong to no group get the label -1."""
    (n, d), is_one = X.shape, labels.max() == 0
    within = np.sqrt(np.mean([X[labels == j].var(axis=0).mean() for j in range(labels.max() + 1)]))
    X = X / within
    if rng.random() < 0.14 and n < 20_000:
        extra = round(between(rng, 1, 60))
        draw = rng.normal(size=(n, extra)) if rng.random() < 0.5 else rng.uniform(-1.7, 1.7, (n, extra))
        X = np.hstack([X, draw * between(rng, 0.1, 1.3)])
    if rng.random() < 0.04 and n < 5000:
        X = X @ rotation(rng, X.shape[1], X.shape[1] + round(between(rng, 1, 300)))
        X += rng.normal(size=X.shape) * between(rng, 0.03, 0.7)
    spread, mean = X.std(axis=0) + 1e-9, X.mean(axis=0)
    if rng.random() < 0.09 and n > 100:
        margin = spread * rng.uniform(0, 0.6)
        size = (round(n * between(rng, 0.01, 0.2)), X.shape[1])
        X = np.vstack([X, rng.uniform(X.min(axis=0) - margin, X.max(axis=0) + margin, size)])
    elif rng.random() < 0.12:
        size = (int(n * between(rng, 0.001, 0.03)) + 1, X.shape[1])
        X = np.vstack([X, mean + rng.normal(size=size) * spread * between(rng, 2, 30)])
    labels = np.pad(labels, (0, len(X) - n), constant_values=-1)
    form = one_of(
        rng, {"plain": 66, "rounded": 9, "ratings": 5, "amounts": 12 + 10 * is_one, "counts": 3, "capped": 2}
    )
    n, d = X.shape
    if form == "rounded":
        step = between(rng, 0.15, 1.3) * np.where(rng.random(d) < rng.choice([0.5, 1]), 1, 1e-3)
        X = (X / step).round() * step
    elif form == "ratings" and (is_one or d > 3 or labels.max() < 3):
        top = rng.choice([4, 5, 7, 10])
        scaled = (X - mean) / (spread if rng.random() < 0.5 else np.sqrt((spread**2).mean()))
        X = (top * (rng.uniform(0.45, 0.65) + scaled * rng.uniform(0.18, 0.3)) + 0.5).round().clip(1, top)
    elif form in ("amounts", "counts"):
        slope = between(rng, 0.4, 2) * (1 if rng.random() < 0.5 else rng.uniform(0.6, 1.2, d))
        amounts = np.exp((slope * (X - mean) / spread).clip(-12, 12))
        if form == "counts":
            amounts = rng.poisson(amounts * between(rng, 1 if is_one else 20, 300)).astype(float)
        elif rng.random() < 0.6:
            amounts *= np.exp(rng.uniform(0, 7, d))
        X = np.where(rng.random(d) < rng.choice([0.6, 1, 1]), amounts, X)
    elif form == "capped":
        X = np.minimum(X, np.quantile(X, rng.uniform(0.93, 0.99), axis=0))
    if rng.random() < 0.17:
        X = X * np.where(
            rng.random(d) < rng.choice([1 / d, 1]), between(rng, 3, 1e5) ** rng.uniform(-0.5, 1, d), 1
        )
    elif rng.random() < 0.15:
        X = other_units(rng, X)
    if rng.random() < 0.08 + 0.06 * is_one:
        count = rng.integers(1, 5)
        extra = rng.binomial(rng.choice([1, 1, 1, 2, 4]), rng.uniform(0.03, 0.6, count), (n, count))
        X = np.hstack([X, extra * rng.choice([1, 1, between(rng, 1, 100)])])
    if rng.random() < 0.04 and d > 1:  # an amount that is often zero, whatever the group
        size = (n, rng.choice([1, 1, 2]))
        extra = rng.lognormal(0, between(rng, 0.4, 1.3), size) * (rng.random(size) > rng.uniform(0.2, 0.7))
        X = np.hstack([X, extra * between(rng, 1, 300)])
    if rng.random() < 0.03:
        X = np.hstack([X, X @ rng.random((X.shape[1], 1))])
    if rng.random() < 0.02:
        X[rng.integers(n), rng.integers(d)] *= 1000
    if rng.random() < 0.04 and d > 2:
        X[rng.random(X.shape) < between(rng, 0.01, 0.2) * (rng.random(X.shape[1]) < 0.6)] = np.nan
    if rng.random() < 0.03 and n < 2000:
        copies = rng.integers(1, 5, n)
        X, labels = X.repeat(copies, axis=0), labels.repeat(copies)
    return X, labels


def tallies(rng, k):
    """Purchases, ticks or answers: each group has its own rate for each item."""
    d = round(between(rng, max(2 + 2 * (k > 1), k), 60 + k))
    labels = np.repeat(np.arange(k), np.minimum(draw_sizes(rng, k, 50), 3000))
    favoured = rng.random((k, d)) < between(rng, 0.1, 0.5)
    favoured[np.arange(k), rng.permutation(d)[:k]] = True
    if rng.random() < 0.25 and (k == 1 or d > 8 + k):
        flip = rng.uniform(0.03, 0.15) if k > 1 else rng.uniform(0.1, 0.5, d)
        return (favoured[labels] ^ (rng.random((len(labels), d)) < flip)).astype(float), labels
    rates = between(rng, 0.1, 6) * np.exp(rng.normal(size=d) * rng.choice([0, 0.5])) + favoured * between(
        rng, 8, 60
    )
    if k == 1 and rng.random() < 0.7:
        rates = between(rng, 0.2, 30) * np.exp(rng.normal(size=(1, d)) * rng.choice([0, 1]))
    shape = between(rng, 0.7 if k == 1 else 4, 50)
    appetite = np.exp(rng.normal(size=(len(labels), 1)) * rng.choice([0, 0.15, 0.2 if k > 1 else 0.7]))
    return rng.poisson(rates[labels] * appetite * rng.gamma(shape, 1 / shape, (len(labels), d))).astype(
        float
    ), labels


def embeddings(rng, k, each=(15, 400), strengths=(0.45, 1.6)):
    """A shared direction, one for each topic, a few of variation inside it, and a long tail of noise."""
    d = rng.choice([32, 64, 128, 256, 384, 768], p=[0.15, 0.25, 0.3, 0.15, 0.13, 0.02])
    sizes = np.maximum(
        between(rng, each[0], min(each[1], 2500 / k + 15)) * rng.choice([1, 2, 5]) ** -rng.random(k), 12
    ).astype(int)
    sizes *= round(between(rng, 2, 8)) if k == 1 else 1
    decay = (np.arange(d) + between(rng, 1, 20)) ** -rng.uniform(0.2, 0.8)

    def directions(count):
        draws = rng.normal(size=(count, d)) * decay
        return draws / np.linalg.norm(draws, axis=1, keepdims=True)

    topics = directions(k) + directions(k // 2 + 1)[rng.integers(k // 2 + 1, size=k)] * rng.choice([0, 0.7])
    strength, own, parts = between(rng, *strengths), rng.uniform(0, 0.9), []
    for topic, size in zip(topics, sizes, strict=True):
        themes = rng.integers(4, 30)
        mix = (
            rng.normal(size=(size, themes))
            if rng.random() < 0.5
            else rng.exponential(size=(size, themes)) - 1
        )
        typical = 1 + rng.uniform(0.05, 0.25) * rng.normal(size=(size, 1))
        parts.append(
            strength * typical * topic + own * mix @ directions(themes) / np.sqrt(themes) + directions(size)
        )
    X = np.vstack(parts) + directions(1) * between(rng, 0.1, 3)
    if rng.random() < 0.8:
        X /= np.linalg.norm(X, axis=1, keepdims=True)
    return X, np.repeat(np.arange(k), sizes)


def documents(rng, k, words=(8, 150)):
    """TF-IDF of texts that mix common words with their topic's own, both by Zipf's law."""
    vocabulary, length = round(between(rng, 300, 5000)), between(rng, *words)
    sizes = (between(rng, 20, min(300, 1500 / k + 20)) * rng.choice([1, 3]) ** -rng.random(k) + 10).astype(
        int
    )
    labels = np.repeat(np.arange(k), sizes * (3 if k == 1 else 1))
    rows = np.repeat(np.arange(len(labels)), rng.poisson(length * rng.gamma(6, 1 / 6, len(labels))) + 3)

    def zipf(size):
        chances = 1 / (np.arange(size) + rng.uniform(1, 10))
        return rng.choice(size, len(rows), p=chances / chances.sum())

    own = np.array([rng.permutation(vocabulary)[: vocabulary // 5] for _ in range(k)])
    own_words = own[labels[rows], zipf(round(between(rng, 15, vocabulary // 5)))]
    terms = np.where(rng.random(len(rows)) < rng.uniform(0.25, 0.8), own_words, zipf(vocabulary))
    counts = csr_array((np.ones(len(rows)), (rows, terms)), shape=(len(labels), vocabulary))
    return _tf_idf(counts), labels


def _tf_idf(counts):
    weighted = counts.multiply(1 + np.log(counts.shape[0] / (1 + (counts > 0).sum(axis=0)))).tocsr()
    return weighted.multiply(1 / np.sqrt(weighted.power(2).sum(axis=1))[:, None]).tocsr()


def sentences(rng):
    """Short texts on many topics, each row far from all others: as embeddings, or now and then as TF-IDF."""
    k = 1 if rng.random() < 0.12 else round(between(rng, 2, 45 if rng.random() < 0.85 else 160))
    if rng.random() < 0.2:
        return documents(rng, k if rng.random() < 0.5 else 1, words=(2, 12))
    return embeddings(rng, k, each=(14, 70), strengths=(0.4, 0.9))


def remarks(rng):
    """TF-IDF of one-line texts on no topic. They share so few words that chance cliques stand out."""
    n, vocabulary = round(between(rng, 40, 800)), round(between(rng, 1000, 20_000))
    rows = np.repeat(np.arange(n), rng.poisson(between(rng, 3, 10), n) + 2)
    chances = 1 / (np.arange(vocabulary) + between(rng, 5, 200))
    terms = np.unique(rng.choice(vocabulary, len(rows), p=chances / chances.sum()), return_inverse=True)[1]
    return _tf_idf(csr_array((np.ones(len(rows)), (rows, terms)))), np.zeros(n, int)


def purchases(rng):
    """Amounts that are often zero. Zeros by chance make no groups, nor does a yes/no column."""
    k = 1 if rng.random() < 0.55 else rng.integers(2, 7)
    d = round(between(rng, 1, 15)) if k == 1 else k * rng.integers(1, 4) + rng.integers(3)
    labels = np.repeat(np.arange(k), np.minimum(draw_sizes(rng, k, 50), 1500))
    shared = rng.uniform(0, 0.7)
    logs = np.sqrt(shared) * rng.normal(size=(len(labels), 1)) + np.sqrt(1 - shared) * rng.normal(
        size=(len(labels), d)
    )
    if k > 1:
        is_own = np.arange(d) % k == labels[:, None]
        chances = np.where(is_own, 1 - between(rng, 0.001, 0.05), between(rng, 0.02, 0.5))
        X = np.exp(between(rng, 0.25, 0.7) * logs + is_own * rng.uniform(2.5, 4)) * (
            rng.random(logs.shape) < chances
        )
    else:
        zeros = rng.uniform(0.05, 0.7, d) * (rng.random(d) < rng.choice([0.5, 1]))
        style = one_of(rng, {"by chance": 5, "the lowest": 3, "none": 2})
        X = np.exp(between(rng, 0.4, 1.6) * logs) if rng.random() < 0.8 else logs + 4
        if style == "by chance":
            X = X * (rng.random(X.shape) > zeros)
        elif style == "the lowest":
            X = np.maximum(X - np.quantile(X, zeros, axis=0).diagonal(), 0)
        if style == "none" or rng.random() < 0.15:
            X = np.c_[
                X[:, : rng.integers(1, 4)], rng.random((len(X), rng.integers(1, 3))) < rng.uniform(0.1, 0.5)
            ]
    return X * between(rng, 1, 100) ** rng.random(X.shape[1]), labels
