"""One pass over all rows for a weighted sample that keeps small and distant groups."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import numpy as np

from whichk.engines.rows import Block, Rows
from whichk.engines.threads import Workers
from whichk.fitting.ladder import as_points
from whichk.kernels.lloyd import new_state, scatter_seeds
from whichk.kernels.tally import tally

SAMPLE_ROWS = 20_000
SAMPLE_CELLS = 2**23
MIN_SAMPLE_ROWS = 5_000
OVERSAMPLING = 4  # blocks hand in this much more than is kept, so that a small group survives their cut
MIN_BLOCK_QUOTA = 512
SEEDS = 24
SEED_ROWS = 2048
DEEP_CUT = 16  # where under one row in so many is kept, the seeds are sought among `SEED_ROWS` only
MAX_DONORS = 1_000


@dataclass(frozen=True, eq=False)
class Sample:
    values: Any  # in the input's units, dense or CSR
    weights: np.ndarray  # how many rows, or how much weight, each stands for
    positions: np.ndarray  # of these rows in the table
    n_rows: int  # in the table
    n_usable: int  # of those, the rows with at least one number
    n_counted: int  # of those, the rows with a positive weight
    n_incomplete: int  # rows with a missing cell

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def is_whole(self) -> bool:
        return len(self) >= self.n_counted

    def take(self, rows: np.ndarray, weights: np.ndarray) -> "Sample":
        return replace(self, values=self.values[rows], weights=weights, positions=self.positions[rows])


def draw_sample(rows: Rows, seed: int, workers: Workers, min_rows: int = 0) -> Sample:
    """Every row of a small table, else about `SAMPLE_ROWS` whose weights make sums unbiased."""
    wanted, expected = OVERSAMPLING * max(SAMPLE_ROWS, min_rows), rows.n_rows
    for _ in range(2):
        cut = _Cut(wanted / max(expected, 1), wanted, seed)
        parts: list[Sample] = []
        rng, held = np.random.default_rng([seed, 1]), 0
        for part in rows.map(cut.block, workers, cut.merge):
            parts.append(part)
            held += len(part)
            if held > 4 * OVERSAMPLING * _size(part, min_rows):
                parts = [_thinned(_joined(parts), OVERSAMPLING * _size(part, min_rows), rng)]
                held = len(parts[0])
        sample = _joined(parts)
        if sample.is_whole or 2 * sample.n_counted > expected:  # else the blocks handed in too little
            break
        expected = sample.n_counted
    return _thinned(sample, _size(sample, min_rows), rng)


@dataclass(frozen=True)
class _Cut:
    """How the rows are thinned where they lie, before the sample is drawn from what is handed in."""

    share: float
    most: int
    seed: int

    def block(self, block: Block) -> Sample:
        return self._applied(_counted(block), 2, block.number)

    def merge(self, parts: list[Sample]) -> Sample:
        sample = _joined(parts)
        return self._applied(sample, 3, int(sample.positions.sum()))

    def _applied(self, sample: Sample, *identity: int) -> Sample:
        quota = min(self.most, max(MIN_BLOCK_QUOTA, ceil(self.share * sample.n_counted)))
        return _thinned(sample, quota, np.random.default_rng([self.seed, *identity]))


def as_repeats(sample: Sample) -> Sample:
    """Whole-number weights written out as repeated rows, so that every method treats them as such."""
    weights = sample.weights
    if not sample.is_whole or weights.max() <= 1 or (weights != weights.round()).any():
        return sample
    repeats = np.ceil(weights * min(1, _size(sample, 0) / weights.sum())).astype(np.intp)
    rows = np.repeat(np.arange(len(sample)), repeats)
    return sample.take(rows, (weights / repeats)[rows])


def filled(sample: Sample) -> Sample:
    """Missing cells copied from the most similar row. Column means would make false clusters along the axes."""
    if not sample.n_incomplete or not isinstance(sample.values, np.ndarray):
        return sample
    present = ~np.isnan(sample.values)
    z, means = _standardised(sample.values)
    values = np.where(present, sample.values, means)
    shuffled = np.random.default_rng(0).permutation(len(sample))
    donors = shuffled[np.argsort(-present.sum(axis=1)[shuffled], kind="stable")[:MAX_DONORS]]
    needy = np.flatnonzero(~present.all(axis=1))
    for rows in np.array_split(needy, len(needy) // 2048 + 1):
        has = present[rows].astype(np.float32)
        distances = has @ np.square(z[donors]).T - 2 * z[rows] @ z[donors].T
        lacks_too = (1 - has) @ (~present[donors]).T
        nearest = donors[(distances + 100 * lacks_too).argmin(axis=1)]
        values[rows] = np.where(present[rows], values[rows], values[nearest])
    return replace(sample, values=values)


def _size(sample: Sample, min_rows: int) -> int:
    width = sample.values.shape[1] if isinstance(sample.values, np.ndarray) else 1
    return max(min_rows, MIN_SAMPLE_ROWS, min(SAMPLE_ROWS, SAMPLE_CELLS // max(width, 1)))


def _counted(block: Block) -> Sample:
    """The block's rows that have a number and a weight."""
    values, n = block.values, block.values.shape[0]
    weights = np.ones(n) if block.weights is None else block.weights
    usable, n_incomplete = np.ones(n, bool), 0
    if isinstance(values, np.ndarray) and not np.isfinite(values).all():
        present = np.isfinite(values)
        usable, n_incomplete = present.any(axis=1), int((~present.all(axis=1)).sum())
    counted = usable & (weights > 0)
    sample = Sample(values, weights, np.arange(n), n, int(usable.sum()), int(counted.sum()), n_incomplete)
    return sample if sample.n_counted == n else sample.take(np.flatnonzero(counted), weights[counted])


def _joined(parts: list[Sample]) -> Sample:
    if len(parts) == 1:
        return parts[0]
    if isinstance(parts[0].values, np.ndarray):
        values = np.concatenate([part.values for part in parts])
    else:
        from scipy.sparse import vstack

        values = vstack([part.values for part in parts], format="csr")
    counts = np.array([(p.n_rows, p.n_usable, p.n_counted, p.n_incomplete) for p in parts])
    starts = np.cumsum(counts[:, 0]) - counts[:, 0]
    positions = np.concatenate([part.positions + start for part, start in zip(parts, starts, strict=True)])
    return Sample(values, np.concatenate([p.weights for p in parts]), positions, *counts.sum(axis=0).tolist())


def _thinned(sample: Sample, size: int, rng: np.random.Generator) -> Sample:
    """Priority sampling (Duffield, Lund & Thorup 2007), in which a row's chance follows its importance."""
    if len(sample) <= size:
        return sample
    importance = sample.weights * _rarity(sample, size, rng)
    priority = rng.random(len(sample)) / importance
    threshold = np.partition(priority, size)[size]
    rows = np.flatnonzero(priority < threshold)
    weights = sample.weights[rows] / np.minimum(1, importance[rows] * threshold)
    return sample.take(rows, weights * (sample.weights.sum() / weights.sum()))


def _rarity(sample: Sample, size: int, rng: np.random.Generator) -> np.ndarray | float:
    """Above 1 for rows far from every seed of a rough clustering, or in a seed's small cell."""
    if not isinstance(sample.values, np.ndarray):
        return 1.0
    is_deep = len(sample) > DEEP_CUT * size and not sample.n_incomplete
    cells, squares = (_cells_from_few if is_deep else _cells)(sample.values, rng)
    remoteness = np.square(squares, dtype=np.float64)
    total = sample.weights.sum()
    smallness = total / SEEDS / np.maximum(np.bincount(cells, sample.weights), 1e-300)
    remoteness *= 0.15 * total / (remoteness @ sample.weights or 1)
    return (0.7 + 0.15 * smallness)[cells] + remoteness


def _cells(values: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest k-means++ seed, and its squared distance in standard units."""
    n = len(values)
    points = as_points(_standardised(values)[0], np.ones(n))
    state = new_state(points, 1)
    scatter_seeds(points, state, rng.random(SEEDS))
    return state.labels[:n].astype(np.intp), state.nearest[:n]


def _cells_from_few(values: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The same, several times faster. A group too rare to get a seed stands out by its distance."""
    few = values[rng.integers(len(values), size=SEED_ROWS)]
    factors, (cells, squares) = _scales(few)[1], _cells(few, rng)
    order = np.argsort(squares, kind="stable")  # a seed is its own nearest
    seeds = few[order[np.unique(cells[order], return_index=True)[1]]]
    found = tally(values, None, seeds * factors, np.array([0, len(seeds)]), factors)
    far = 50 * max(
        float(squares.mean()), 1e-12
    )  # beyond this, one wild row would take every small group's share
    return found.labels.ravel().astype(np.intp), np.fmin(found.squares, far, out=found.squares)


def _scales(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and the inverse of its spread, taken on a few hundred rows."""
    some = values[:: len(values) // 509 + 1].astype(np.float64)
    present = np.isfinite(some)
    counts = np.maximum(present.sum(axis=0), 1)
    means = np.where(present, some, 0).sum(axis=0) / counts
    spread = np.where(present, np.abs(some - means), 0).sum(axis=0) / counts
    return means, 1 / np.where(spread > 0, spread, 1)


def _standardised(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rough z-scores in float32, 0 where missing; and the means."""
    (means, factors), z = _scales(values), np.empty(values.shape, np.float32)
    with np.errstate(over="ignore"):
        np.multiply(values - means.astype(values.dtype), factors, out=z)
    if not np.abs(z).max() < 1e15:
        z = np.nan_to_num(z).clip(-1e15, 1e15)
    return z, means
