"""One plain run of k-means with every step kept, to show how it works."""

from typing import NamedTuple

import numpy as np

from whichk.data.columns.space import squared_norms
from whichk.fitting.ladder import as_points
from whichk.fitting.passes import group_means, nearest_centers
from whichk.kernels.lloyd import new_state, scatter_seeds

STARTS = ("random", "k-means++")
MAX_ITERATIONS = 100


class Step(NamedTuple):
    """The state after an action: "start", "assign", "move", or a last assignment that is "settled"."""

    action: str
    centers: np.ndarray
    labels: np.ndarray | None  # None at the start
    wcss: float  # NaN at the start
    n_changed: int = 0  # rows that an assignment gave another cluster


def lloyd_steps(points: np.ndarray, k: int, start: str, rng: np.random.Generator) -> list[Step]:
    """Lloyd's iteration, from `k` rows drawn evenly ("random") or by "k-means++", until no row moves."""
    centers = points[_seeds(points, k, rng) if start == "k-means++" else rng.choice(len(points), k, False)]
    steps, labels = [Step("start", centers, None, np.nan)], np.full(len(points), -1)

    def record(action: str, n_changed: int = 0) -> None:
        wcss = float(squared_norms(points - centers[labels]).sum())
        steps.append(Step(action, centers, labels, wcss, n_changed))

    for _ in range(MAX_ITERATIONS):
        before, labels = labels, nearest_centers(points, [centers])[0]
        n_changed = int((labels != before).sum())
        record("assign" if n_changed else "settled", n_changed)
        if not n_changed:
            break
        has_rows = np.bincount(labels, minlength=k)[:, None] > 0
        centers = np.where(has_rows, group_means(points, labels, k), centers)
        record("move")
    return steps


def _seeds(points: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    tiles = as_points((points - points.mean(axis=0)).astype(np.float32), np.ones(len(points)))
    state = new_state(tiles, 1)
    scatter_seeds(tiles, state, rng.random(k))
    return np.flatnonzero(state.nearest[: len(points)] == 0)[:k]  # the rows at no distance from a seed
