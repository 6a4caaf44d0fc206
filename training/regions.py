"""Filled regions in two or three columns, as on a map: unlike in extent, parted by narrow gaps."""

import numpy as np
from groups import between, one_of, rotation
from scipy.spatial import KDTree
from scipy.stats import qmc


def _fill(rng, style, n, d):
    """About n rows in the box from -1 to 1."""
    if style == "random":
        return rng.uniform(-1, 1, (n, d))
    if style == "spaced":
        return 2 * qmc.Halton(d, rng=rng).random(n) - 1
    side = max(4, round(n ** (1 / d)))
    lattice = np.indices((side,) * d).reshape(d, -1).T + 0.5
    return 2 * (lattice + rng.normal(size=lattice.shape) * rng.choice([0, 0.03, 0.1, 0.25])) / side - 1


def _region(rng, outline, style, n, d):
    if outline == "cloud":
        return rng.normal(size=(n, d)) / 2.2
    rows = _fill(rng, style, int(n * (1 if outline == "box" else 1.6 * d - 1.6)), d)
    radius = np.linalg.norm(rows, axis=1)
    inside = {
        "box": radius >= 0,
        "disc": radius < 1,
        "diamond": np.abs(rows).sum(axis=1) < 1.1,
        "wedge": np.abs(rows[:, 1]) < (rows[:, 0] + 1.2) / 2,
        "crescent": (radius < 1) & (np.linalg.norm(rows - np.eye(d)[0], axis=1) > rng.uniform(0.4, 1)),
        "blot": radius < 0.8 + 0.2 * np.sin(rng.integers(2, 6) * np.arctan2(rows[:, 1], rows[:, 0])),
    }[outline]
    rows = rows[inside]
    if rng.random() < 0.2:  # denser towards one side
        rows = np.where(rng.random(d) < 0.6, 2 * np.abs((rows + 1) / 2) ** between(rng, 1.1, 1.8) - 1, rows)
    return rows


def regions(rng):
    """Rows and their regions."""
    k, d = (
        one_of(rng, {1: 14, 2: 18, 3: 18, 4: 15, 5: 11, 6: 9, 7: 6, 8: 5, 10: 4}),
        2 + (rng.random() < 0.15),
    )
    outlines = {"cloud": 5, "disc": 6, "box": 3, "diamond": 1, "wedge": 1, "crescent": 1.5, "blot": 1.5}
    usual, variety = one_of(rng, outlines), rng.choice([0, 0.5, 1])
    style = one_of(rng, {"random": 5, "spaced": 2, "lattice": 3})
    each, widest, slope = between(rng, 30, 500), rng.choice([1, 1.6, 2.5, 4]), rng.choice([0, 1, 2])
    is_turned, longest, room = rng.random() < 0.6, rng.choice([1, 1.6, 3]), rng.choice([1.3, 2, 4])
    parts = []
    for _ in range(k):
        extent, outline = (
            widest ** rng.uniform(-0.5, 0.5),
            one_of(rng, outlines) if rng.random() < variety else usual,
        )
        part = _region(rng, outline, style, max(20, int(each * extent**slope * rng.uniform(0.7, 1.4))), d)
        part = (
            part
            * extent
            * longest ** rng.uniform(-0.5, 0.5, d)
            @ (rotation(rng, d) if is_turned else np.eye(d))
        )
        parts.append(
            _placed(rng, part, parts, room ** rng.random(), 0.06 if outline == "cloud" else 0)
            if parts
            else part
        )
    return np.vstack(parts), np.repeat(np.arange(k), [len(part) for part in parts])


def _placed(rng, part, others, room, overlap):
    """Moved out from another region until a few of the rows' own spacings lie between it and all the rest."""
    rest = np.vstack(others)
    spacing = max(np.median(KDTree(rows).query(rows, 4)[0][:, 3]) for rows in (part, rest))
    gap, tree = spacing * (0.9 if overlap else 1.3) * room, KDTree(rest)
    step = (
        rng.normal(size=part.shape[1]) if rng.random() < 0.75 else rng.permutation(np.eye(part.shape[1])[0])
    )
    part, step = part + others[rng.integers(len(others))].mean(axis=0), step / np.linalg.norm(step) * gap / 2
    while np.mean(tree.query(part, distance_upper_bound=gap)[0] < gap) > overlap:
        part = part + step
    return part
