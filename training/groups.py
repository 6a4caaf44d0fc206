"""Groups that k-means can trace, in every layout, size and shape; with k = 1, one population."""

import numpy as np
from scipy.signal import lfilter
from scipy.spatial.distance import cdist
from scipy.stats import qmc


def between(rng, low, high):
    """Log-uniform."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def one_of(rng, chances):
    options, weights = list(chances), np.array(list(chances.values()), float)
    return options[rng.choice(len(options), p=weights / weights.sum())]


def rotation(rng, d, wide=None):
    """d orthonormal rows, in `wide` dimensions."""
    return np.linalg.qr(rng.normal(size=(wide or d, d)))[0].T


def draw_k(rng):
    low, high = one_of(rng, {(2, 4): 44, (5, 9): 34, (10, 20): 13, (21, 55): 7, (56, 120): 1.2})
    return int(rng.integers(low, high + 1))


def draw_width(rng):
    low, high = one_of(
        rng, {(1, 1): 4, (2, 2): 30, (3, 4): 20, (5, 12): 24, (13, 40): 14, (41, 200): 7, (201, 1500): 0.7}
    )
    return round(between(rng, low, high))


def draw_sizes(rng, k, d):
    rows = between(
        rng, *one_of(rng, {(8, 20): 1, (20, 100): 14, (100, 1000): 55, (1000, 6000): 28, (6000, 3e4): 2})
    )
    rows = min(
        max(rows, k * (between(rng, 4, 15) if k < 5 else between(rng, 10, 90))),
        max(4e5 / d, 15 * k),
    )
    spread = one_of(rng, {1: 30, 2: 25, 4: 22, 12: 13, 70: 10})
    shares = spread ** rng.random(k)
    sizes = np.maximum(rows * shares / shares.sum(), min(rows / k, 12))
    if k > 1 and rows > 600 and rng.random() < 0.06:
        sizes[0] = max(10, rows * between(rng, 0.0005, 0.02))
    return sizes.round().astype(int)


KINDS = {
    "normal": 50,
    "t": 8,
    "radial_t": 7,
    "laplace": 4,
    "box": 8,
    "ball": 6,
    "gamma": 6,
    "bent": 5,
    "halo": 3,
    "wedge": 3,
    "lumpy": 5,
    "walk": 2,
    "even": 3,
}


FLAT_TOPS = {"box": 0.8, "ball": 0.8, "even": 0.8, "lumpy": 1.2, "walk": 2}


def noise(rng, kind, n, d, level):
    """Rows of about unit spread. `level`, from 0 to 1, is how far they depart from a Gaussian."""
    z = rng.normal(size=(n, d))
    if kind in ("t", "radial_t"):
        freedom = 2 * 6 ** (1 - level)
        return (
            z / np.sqrt(rng.chisquare(freedom, (n, d if kind == "t" else 1)) / freedom) / (1 + 0.35 * level)
        )
    if kind == "laplace":
        return rng.laplace(scale=0.7, size=(n, d))
    if kind == "box":
        return rng.uniform(-1.73, 1.73, (n, d))
    if kind == "ball":
        return z / np.linalg.norm(z, axis=1, keepdims=True) * rng.random((n, 1)) ** (1 / d) * np.sqrt(d + 2)
    if kind == "gamma":
        shape = 8 ** (1 - level)
        return (rng.gamma(shape, size=(n, d)) - shape) / np.sqrt(shape)
    if kind == "wedge":
        corners = rng.dirichlet(np.full(d + 1, 1 + level), n)[:, :d]
        return (corners - 1 / (d + 1)) * (d + 1) * np.sqrt(1 + level)
    if kind == "lumpy":  # irregular, but with no gap inside
        steps = rng.normal(size=(rng.integers(3, 12), d))
        lumps = np.cumsum(steps / np.linalg.norm(steps, axis=1, keepdims=True) * (1 + level), axis=0)
        z += lumps[rng.integers(len(lumps), size=n)]
        return (z - z.mean(axis=0)) / np.sqrt(z.var(axis=0).mean())
    if kind == "walk" and n > 100 and d > 1:  # readings in time, which drift
        z = lfilter([1], [1, -1 + 1 / (n * between(rng, 0.003, 0.1) + 1)], z, axis=0)
        return (z - z.mean(axis=0)) / z.std(axis=0)
    if kind == "even" and d < 4:  # as if placed by hand, or on a lattice
        spaced = 2 * qmc.Halton(d, rng=rng).random(3 * n + 9) - 1
        return 2 * spaced[np.linalg.norm(spaced, 2 if level < 0.7 else np.inf, axis=1) < 1][:n]
    if kind == "halo":
        return z * np.where(rng.random((n, 1)) < 0.25, 1.2 + level, 0.7)
    if kind == "bent" and d > 1:
        z[:, 0] = rng.uniform(-1.8, 1.8, n) if level > 0.5 else z[:, 0]
        z[:, -1] = 0.5 * z[:, -1] + (0.15 + 0.3 * level) * (z[:, 0] ** 2 - 1)
    return z


def stretching(rng, d, ratio):
    """A linear map, as a function, that makes noise up to `ratio` times as long as it is wide."""
    style = one_of(rng, {"turned": 5, "factor": 2, "chain": 1, "axes": 2})
    if style == "factor" or (style == "turned" and d > 60):
        loadings = rng.normal(size=(rng.integers(1, 4), d)) if rng.random() < 0.5 else np.ones((1, d))
        share = rng.uniform(0.1, 0.9)
        return lambda z: (
            np.sqrt(1 - share) * z
            + np.sqrt(share / len(loadings)) * rng.normal(size=(len(z), len(loadings))) @ loadings
        )
    if style == "chain" and d <= 200:
        steps = np.abs(np.arange(d)[:, None] - np.arange(d))
        root = np.linalg.cholesky(rng.uniform(0.3, 0.9) ** steps).T
        return lambda z: z @ root
    lengths = ratio ** -(rng.random(d) if d > 3 else rng.permutation(np.linspace(0, 1, d)))
    turn = rotation(rng, d) if style == "turned" else None
    return lambda z: z * lengths if turn is None else z * lengths @ turn


def layout(rng, k, d):
    """k centres, on no particular scale."""
    style = one_of(
        rng, {"scattered": 25, "packed": 40, "grid": 8, "line": 5, "ring": 4, "corners": 5, "nested": 13}
    )
    if style == "nested" and k > 2:
        n_parents = rng.integers(2, k) if rng.random() < 0.6 else k - 1
        parents = _packed(rng, n_parents, d, 10)
        family = np.sort(np.concatenate([np.arange(n_parents), rng.integers(n_parents, size=k - n_parents)]))
        children = np.vstack([_packed(rng, size, d, 10) for size in np.bincount(family)])
        return parents[family] * between(rng, 1.8, 7) * np.bincount(family).max() ** (0.5 / d) + children
    if style == "packed" or (style == "scattered" and ((k > 12 and d < 4) or d == 1)):
        return _packed(rng, k, d, one_of(rng, {3: 1, 8: 2, 30: 2}))
    if style == "grid":
        axes = min(d, rng.integers(2, 4))
        side = int(np.ceil(k ** (1 / axes) - 1e-9))
        flat = np.array(np.unravel_index(np.arange(k), (side,) * axes), float).T
        flat += rng.normal(size=flat.shape) * rng.choice([0, 0.1])
    elif style == "line" or d == 1:
        flat = np.cumsum(1 + rng.random((k, 1)) * rng.choice([0, 1.5]), axis=0)
    elif style == "ring" and k < 25:
        angles = 2 * np.pi * np.arange(k - (has_hub := k > 4 and rng.random() < 0.5)) / (k - has_hub)
        flat = np.vstack([np.c_[np.cos(angles), np.sin(angles)], np.zeros((int(has_hub), 2))])
    elif style == "corners" and k <= d:
        flat = np.eye(k)
    else:
        axes = d if rng.random() < 0.7 else rng.integers(2, d + 1)
        flat = rng.normal(size=(k, axes)) if rng.random() < 0.5 else rng.random((k, axes))
    if flat.shape[1] < min(d, 200) and rng.random() < 0.5:
        return flat @ rotation(rng, flat.shape[1], d)
    return np.pad(flat, ((0, 0), (0, d - flat.shape[1])))


def _packed(rng, k, d, tries):
    """Each centre the most remote of a few tries; the closest two end up 1 apart."""
    sides = 1 + rng.random(d) * rng.choice([0, 2])
    centers = rng.random((1, d)) * sides
    for _ in range(k - 1):
        options = rng.random((tries, d)) * sides
        centers = np.vstack([centers, options[cdist(options, centers).min(axis=1).argmax()]])
    gaps = cdist(centers, centers)
    return (centers - centers.mean(axis=0)) / gaps[gaps > 0].min(initial=np.inf)


def groups(rng, k, d, sizes):
    """Rows and their groups. The closest two groups lie from 2.6 to 16 of their standard deviations apart."""
    kind, level, varied = one_of(rng, KINDS), rng.random(), rng.random() < 0.12
    style, ratio = one_of(rng, {"round": 45, "shared": 22, "own": 33}), between(rng, 1.3, 7)
    shared, widest = stretching(rng, d, ratio), one_of(rng, {1: 50, 1.6: 20, 3: 18, 8: 12})
    parts, is_one_density = [], d <= 3 and rng.random() < 0.2
    for size in sizes:
        part = noise(rng, one_of(rng, KINDS) if varied else kind, size, d, level)
        if style != "round":
            part = (shared if style == "shared" else stretching(rng, d, ratio ** rng.uniform(0.4, 1)))(part)
        parts.append(part * (size ** (1 / d) if is_one_density else widest ** rng.random()))
    labels = np.repeat(np.arange(k), sizes)
    if k == 1:
        return parts[0], labels
    wanted = between(rng, *one_of(rng, {(2.6, 3.2): 5, (3.2, 4): 14, (4, 6): 37, (6, 9): 31, (9, 16): 13}))
    # A gap must be wider to show beside a much larger group, among flat-topped groups or in very few rows.
    wanted += FLAT_TOPS.get(kind, 0) + 1.0 * (sizes.mean() < 15) + 0.6 * (d / sizes.mean()) ** 0.5
    wanted = wanted + 0.4 * np.abs(np.log(sizes[:, None] / sizes))
    samples = [part[:: len(part) // 200 + 1] for part in parts]
    if k <= 16 and d > 1 and rng.random() < (0.4 if d <= 4 else 0.2):
        centers = _snug(rng, samples, wanted * rng.choice([1, 1.5, 2.5]) ** rng.random((k, k)))
    else:
        centers = layout(rng, k, d)
        centers *= _shortfall(centers, samples, wanted).max()
    X = np.vstack(parts) + centers[labels]
    if d <= 3 and rng.random() < 0.06:  # a thin bridge of rows between two neighbours
        start, end = centers[np.argsort(cdist(centers[:1], centers)[0])[:2]]
        along = rng.random((max(2, int(sizes[0] * between(rng, 0.02, 0.1))), 1))
        X = np.vstack([X, start + along * (end - start) + 0.1 * rng.normal(size=(len(along), d))])
    return X, np.pad(labels, (0, len(X) - len(labels)), constant_values=-1)


def _shortfall(centers, samples, wanted):
    """For each pair, the factor by which it must move apart to lie `wanted` standard deviations apart."""
    lengths = cdist(centers, centers) + np.diag(np.full(len(centers), np.inf))
    spreads = np.array(
        [(rows @ (centers - centers[j]).T / lengths[j]).std(axis=0) for j, rows in enumerate(samples)]
    )
    return np.minimum(wanted, wanted.T) * (spreads + spreads.T) / 2 / lengths


def _snug(rng, samples, wanted):
    """Each group moves out from an earlier one until it has room: small groups nestle against wide ones."""
    centers = np.zeros((1, samples[0].shape[1]))
    for j in range(1, len(samples)):
        anchor, step = centers[rng.integers(j)], rng.normal(size=centers.shape[1])
        step *= 2 * samples[j].std() / np.linalg.norm(step)
        while (
            _shortfall(np.vstack([centers, anchor + step]), samples[: j + 1], wanted[: j + 1, : j + 1])[
                j
            ].max()
            > 1
        ):
            step *= 1.1
        centers = np.vstack([centers, anchor + step])
    return centers


def other_units(rng, X):
    """Inches for centimetres in some columns: a change too mild to give itself away."""
    return X * np.where(
        rng.random(X.shape[1]) < 0.5, between(rng, 1.5, 5) ** rng.uniform(-1, 1, X.shape[1]), 1
    )


def textbook(rng):
    """Round Gaussians about random centres, often few rows, and often with a pair that overlaps."""
    k, d = 1 if rng.random() < 0.12 else min(draw_k(rng), 25), min(draw_width(rng), 100)
    sizes = (between(rng, 15, 500 if k < 10 else 120) * rng.choice([1, 2, 3]) ** rng.random(k)).astype(int)
    centers = rng.normal(size=(k, d)) if rng.random() < 0.5 else rng.random((k, d))
    if d == 1 or (k > 8 and d < 4):  # random centres would all but coincide
        centers = _packed(rng, k, d, 3)
    widths = rng.choice([1, 1, 1, 2]) ** rng.random(k)
    if k > 1:
        apart = cdist(centers, centers) * 2 / (widths + widths[:, None])
        centers *= between(rng, 2.4 + 2 * sizes.mean() ** -0.4, 7) / apart[apart > 0].min()
    labels = np.repeat(np.arange(k), sizes)
    X = centers[labels] + rng.normal(size=(len(labels), d)) * widths[labels, None]
    return other_units(rng, X) if rng.random() < 0.4 else X, labels


def needles(rng):
    """Columns that nearly repeat each other, so that rows lie near a line or a plane; or very wide rows."""
    k = 1 if rng.random() < 0.6 else rng.integers(2, 6)
    if rng.random() < 0.3:
        d, labels = (
            round(between(rng, 200, 5000)),
            np.repeat(np.arange(k), round(between(rng, 20, 120) / k) + 6),
        )
        apart = between(rng, 1, 4) * (4 + 3 * (d * k / len(labels)) ** 0.25)
        return rng.normal(size=(k, d))[labels] * apart / np.sqrt(2 * d) + rng.normal(
            size=(len(labels), d)
        ), labels
    axes = 1 + (rng.random() < 0.3)
    X, labels = groups(rng, k, axes, np.minimum(draw_sizes(rng, k, 50), 1500))
    mixed = X @ rng.normal(size=(axes, axes + rng.integers(1, 4)))
    return mixed + rng.normal(size=mixed.shape) * X[labels == 0].std() * between(rng, 0.001, 0.2), labels


def crowds(rng):
    """Dozens to hundreds of groups."""
    k, d = (
        round(between(rng, *one_of(rng, {(25, 130): 85, (130, 400): 12, (400, 1000): 3}))),
        round(between(rng, 2, 64)),
    )
    sizes = between(rng, 12, 60 if k < 130 else 20) * rng.choice([1, 1, 2, 4]) ** rng.random(k)
    centers = rng.normal(size=(k, d)) if d > 7 else _packed(rng, k, d, 20)
    apart = cdist(centers, centers)
    centers *= between(rng, 4, 7 + 3 * np.sqrt(d)) / apart[apart > 0].min()
    labels = np.repeat(np.arange(k), sizes.astype(int))
    X = (
        centers[labels]
        + rng.normal(size=(len(labels), d)) * rng.choice([1, 1, 1.5]) ** -rng.random(k)[labels, None]
    )
    return X / np.linalg.norm(X, axis=1, keepdims=True) if d > 20 and rng.random() < 0.25 else X, labels


def hidden(rng):
    """Groups, or none, in a few columns among many that carry nothing."""
    k, d = 1 if rng.random() < 0.3 else rng.integers(2, 8), round(between(rng, 1, 6))
    X, labels = groups(rng, k, d, np.clip(draw_sizes(rng, k, 200), 25, 1200 // k))
    extra = round(between(rng, 4, 300))
    rest = noise(rng, one_of(rng, {"normal": 5, "box": 2, "gamma": 1, "t": 1}), len(X), extra, rng.random())
    X = np.c_[X / X.std(), rest * between(rng, 0.3, 3)]
    return X * rng.choice([1, 1, 100]) ** rng.random(d + extra), labels


def classes(rng):
    """Groups as real classes are: curved, lumpy clouds of a few dimensions inside many columns."""
    k, d = 1 if rng.random() < 0.2 else min(draw_k(rng), 14), round(between(rng, 4, 60))
    axes, lumpiness, blur = rng.integers(2, min(d, 8) + 1), rng.uniform(0, 1.3), between(rng, 0.1, 0.7)
    shared, own, parts = rng.normal(size=(axes, d)), rng.random(), []
    for size in np.clip(draw_sizes(rng, k, 100), 20, 500):
        lumps = rng.normal(size=(rng.integers(1, 7), axes)) * lumpiness * (2 / axes) ** 0.5
        latent = lumps[rng.choice(len(lumps), size, p=rng.dirichlet(np.full(len(lumps), 2)))]
        latent = (latent + rng.normal(size=(size, axes))) * 0.75 ** np.arange(axes)
        mixed = latent @ (np.sqrt(1 - own) * shared + np.sqrt(own) * rng.normal(size=(axes, d)))
        bent = np.tanh(mixed / mixed.std() * rng.uniform(0.2, 1) + rng.normal(size=d) / 2)
        bent -= bent.mean(axis=0)
        parts.append((bent / bent.std() + blur * rng.normal(size=(size, d))) * 1.6 ** rng.random())
    labels, centers = np.repeat(np.arange(k), [len(part) for part in parts]), rng.normal(size=(k, d))
    if k > 1:
        centers *= _shortfall(centers, parts, np.full((k, k), between(rng, 4.5, 12))).max()
    return np.vstack(parts) + centers[labels], labels
