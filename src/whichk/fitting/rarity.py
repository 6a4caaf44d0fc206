"""How rare each row is, by a rough clustering. Rare rows get a better chance of being sampled."""

from dataclasses import dataclass

import numpy as np

from whichk.fitting.ladder import as_points
from whichk.kernels.lloyd import new_state, scatter_seeds
from whichk.kernels.tally import tally

SEEDS = 24
EVEN, SMALL, REMOTE = 0.7, 0.15, 0.15  # the shares of a sample that go to all rows, small cells and far rows


def rarity(values: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Above 1 for rows far from every seed of a rough clustering, or in a seed's small cell."""
    cells, squares = _cells(values, rng)
    remoteness = np.square(squares, dtype=np.float64)
    total = weights.sum()
    smallness = total / SEEDS / np.maximum(np.bincount(cells, weights), 1e-300)
    remoteness *= REMOTE * total / (remoteness @ weights or 1)
    return (EVEN + SMALL * smallness)[cells] + remoteness


def _cells(values: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest k-means++ seed, and its squared distance in standard units."""
    n = len(values)
    points = as_points(standardised(values)[0], np.ones(n))
    state = new_state(points, 1)
    scatter_seeds(points, state, rng.random(SEEDS))
    return state.labels[:n].astype(np.intp), state.nearest[:n]


def _scales(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and the inverse of its spread, taken on a few hundred rows."""
    some = values[:: len(values) // 509 + 1].astype(np.float64)
    present = np.isfinite(some)
    # One wild cell would otherwise set the spread, and hide whatever else sets rows apart in its column.
    ordered, edges = np.sort(some, axis=0), present.sum(axis=0) // 100
    low, high = np.take_along_axis(ordered, np.array([edges, present.sum(axis=0) - 1 - edges]), axis=0)
    reach = np.where(high > low, 10 * (high - low), np.inf)
    some = some.clip(low - reach, high + reach)
    counts = np.maximum(present.sum(axis=0), 1)
    means = np.where(present, some, 0).sum(axis=0) / counts
    spread = np.where(present, np.abs(some - means), 0).sum(axis=0) / counts
    return means, 1 / np.where(spread > 0, spread, 1)


def standardised(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rough z-scores in float32, 0 where missing; and the means."""
    (means, factors), z = _scales(values), np.empty(values.shape, np.float32)
    with np.errstate(over="ignore"):
        np.multiply(values - means.astype(values.dtype), factors, out=z)
    if not np.abs(z).max() < 1e15:
        z = np.nan_to_num(z).clip(-1e15, 1e15)
    return z, means


@dataclass(frozen=True, eq=False)
class Rough:
    """A rough clustering of the pilot, by which any row's rarity can be told where the row lies."""

    means: np.ndarray
    factors: np.ndarray
    seeds: np.ndarray
    smallness: np.ndarray  # of each seed's cell
    usual_square: float

    @classmethod
    def of(cls, pilot: np.ndarray, rng: np.random.Generator) -> "Rough":
        (means, factors), (cells, squares) = _scales(pilot), _cells(pilot, rng)
        order = np.argsort(squares, kind="stable")  # a seed is its own nearest
        _, first, sizes = np.unique(cells[order], return_index=True, return_counts=True)
        seeds = np.where(np.isnan(pilot), means, pilot)[order[first]] * factors
        usual = float(np.sqrt(np.square(squares, dtype=np.float64).mean()))
        return cls(means, factors, seeds, len(pilot) / SEEDS / sizes, max(usual, 1e-12))

    def rarity(self, values: np.ndarray, most: float) -> np.ndarray:
        if np.isnan(values.max(initial=0)):
            values = np.where(np.isnan(values), self.means, values)
        found = tally(values, None, self.seeds, np.array([0, len(self.seeds)]), self.factors)
        remoteness = np.square(np.fmin(found.squares, 1e6 * self.usual_square) / self.usual_square)
        return np.minimum((EVEN + SMALL * self.smallness)[found.labels.ravel()] + REMOTE * remoteness, most)
