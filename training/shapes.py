"""Groups that are connected but not compact: rings, spirals, arcs, bands and chains."""

import numpy as np
from groups import between, one_of, rotation
from scipy.spatial.distance import cdist


def _circle(angles):
    return np.c_[np.cos(angles), np.sin(angles)]


def _rings(rng, k, n):
    radii = np.cumsum(rng.uniform(0.7, 1.5, k)) - rng.choice([0, 0.7])
    if rng.random() < 0.3:
        shells = rng.normal(size=(k, n, 3))
        return list(shells / np.linalg.norm(shells, axis=2, keepdims=True) * radii[:, None, None])
    power, sweep = rng.choice([2, 2, 8]), rng.choice([2, 2, rng.uniform(1.2, 1.9)]) * np.pi
    rounds = [_circle(rng.random(n) * sweep) for _ in radii]
    return [
        r * ring / np.linalg.norm(ring, power, axis=1, keepdims=True)
        for r, ring in zip(radii, rounds, strict=True)
    ]


def _spirals(rng, k, n):
    turns, steps = rng.uniform(0.7, 2.5), [rng.random(n) ** rng.uniform(0.5, 1) for _ in range(k)]
    return [
        (0.3 + turns * t)[:, None] * _circle(2 * np.pi * (turns * t + arm / k)) for arm, t in enumerate(steps)
    ]


def _moons(rng, k, n):
    overlap = rng.uniform(0, 0.6)
    return [(-1) ** j * (_circle(np.pi * rng.random(n)) - [0, overlap / 2]) + [j * 1.3, 0] for j in range(k)]


def _bands(rng, k, n):
    length, wave = between(rng, 3, 20) * k, rng.choice([0, rng.uniform(0, 2)])
    along = [rng.random(n) if rng.random() < 0.7 else rng.normal(0.5, 0.25, n) for _ in range(k)]
    return [np.c_[length * t, j + wave * np.sin(7 * t)] for j, t in enumerate(along)]


def _links(rng, k, n):
    links = [np.c_[_circle(2 * np.pi * rng.random(n)), np.zeros(n)] for _ in range(k)]
    return [
        link[:, [0, 1 + j % 2, 2 - j % 2]] + [j * (1 if k == 2 else 1.35), 0, 0]
        for j, link in enumerate(links)
    ]


def _strokes(rng, k, n):
    """Arcs, loops, bars and dots, wherever they find room."""
    strokes = []
    for _ in range(200):
        t = rng.random(n)
        heading = rng.uniform(0, 7) + np.linspace(0, 1, 200) * rng.choice([0, rng.uniform(-4, 4), 2 * np.pi])
        path = (
            np.cumsum(_circle(heading), axis=0)
            / 200
            * (between(rng, 0.5, 2.5) if rng.random() < 0.8 else 0.05)
        )
        stroke = (path - path.mean(axis=0))[(t * 200).astype(int)] + rng.random(2) * 0.3 * np.sqrt(k)
        if all(cdist(stroke[:100], other[:100]).min() > 0.12 for other in strokes):
            strokes.append(stroke)
        if len(strokes) == k:
            break
    return strokes


def _slabs(rng, k, n):
    """Thick bars side by side, or about a courtyard."""
    length, spacing, slabs = between(rng, 2, 8) * k, rng.uniform(1.15, 2.5), []
    for j in range(k):
        slab = rng.random((n, 2)) * [length * rng.choice([1, rng.uniform(0.5, 1)]), 1] + [0, j * spacing]
        slabs.append(slab if j < 2 or rng.random() < 0.6 else slab[:, ::-1] + [length + spacing - 1, -1])
    return slabs


def _crossing(rng):
    """Thin loops and bars that run through each other, as tracks do."""
    k, n, parts = rng.integers(2, 7), round(between(rng, 50, 1000)), []
    is_loop, is_even, blur = rng.choice([0, 0.5, 1]), rng.random() < 0.3, between(rng, 0.002, 0.05)
    for _ in range(k):
        t = np.linspace(0, 1, n, endpoint=False) if is_even else rng.random(n)
        if rng.random() < is_loop:
            part = _circle(2 * np.pi * t) * rng.uniform(0.6, 1.2, 2) + rng.uniform(-1, 1, 2) * np.sqrt(k) / 2
        else:
            along = 4 * t - 2 if rng.random() < 0.5 else rng.normal(size=n)
            part = along[:, None] * _circle(rng.uniform(0, np.pi, 1)) + rng.normal(size=2) * rng.choice(
                [0, 0.5]
            )
        parts.append(part + rng.normal(size=part.shape) * blur)
    return np.vstack(parts), np.arange(k).repeat(n)


def _hooks(rng, k, n):
    """Arcs that reach into each other's hollows."""
    step, depth, sweep = rng.uniform(0.75, 1.2), rng.uniform(0.3, 0.7), rng.uniform(0.8, 1.1) * np.pi
    arcs = [_circle(np.pi / 2 + sweep * (rng.random(n) - 0.5)) - [0, depth / 2] for _ in range(2)]
    return [arcs[0], [step, 0] - arcs[1]]


def hooks(rng):
    return shapes(rng, _hooks, blur=(0.05, 0.3))


def tangles(rng):
    return _crossing(rng) if rng.random() < 0.55 else shapes(rng, _slabs)


def shapes(rng, draw=None, blur=(0.03, 0.17)):
    """Rows and their groups, with a clear gap between any two."""
    draw = draw or one_of(rng, {_rings: 25, _spirals: 13, _moons: 9, _bands: 13, _links: 7, _strokes: 33})
    k, n = rng.integers(2, 10 if draw is _strokes else 5), round(between(rng, 80, 1800))
    parts = [part[: round(n * rng.uniform(0.4, 1))] for part in draw(rng, k, n)]
    gap = min((cdist(a[:300], b[:300]).min() for i, a in enumerate(parts) for b in parts[:i]), default=0.2)
    X, labels = np.vstack(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    noise = rng.normal(size=X.shape) if rng.random() < 0.6 else rng.uniform(-2.3, 2.3, X.shape)
    X = X + noise * gap * between(rng, *blur)
    if rng.random() < 0.2:
        background = rng.uniform(
            X.min(axis=0), X.max(axis=0), (round(len(X) * between(rng, 0.01, 0.12)), X.shape[1])
        )
        X, labels = np.vstack([X, background]), np.pad(labels, (0, len(background)), constant_values=-1)
    if rng.random() < 0.6:
        X = X @ rotation(rng, X.shape[1], X.shape[1] + one_of(rng, {0: 12, 1: 2, 3: 1, 10: 1}))
        X += rng.normal(size=X.shape) * gap * 0.02
    return X, labels
