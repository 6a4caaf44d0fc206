"""A weighted sample that keeps small and distant groups.

A row's fate depends on its values and its position alone, never on how the table is cut into blocks.
So memory, files and a cluster all give the same sample, and with it the same answer. Where all rows can be
held, the position plays no part either.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from whichk.data.streams.stream import stacked
from whichk.engines.rows import ArrayRows, Block, Rows
from whichk.engines.threads import Workers
from whichk.fitting.filling import completed, row_marks
from whichk.fitting.rarity import Rough, rarity

SAMPLE_ROWS = 20_000
SAMPLE_CELLS = 2**23
MIN_SAMPLE_ROWS = 5_000
OVERSAMPLING = 4  # the sieve lets through this much more than is kept, since it knows only the pilot
PILOT_ROWS = 2048
MOST_RARITY = 100
# From so many rows, the sieve lets through enough to polish the centres on, which saves a pass over them all.
RESERVE_FROM, RESERVE_ROWS = 2**25, 2**19
HELD_ROWS, HELD_CELLS = 500_000, 2**23  # up to both of which a sample for the verdict is drawn from all rows
FEW_REPEATS = 4_000


@dataclass(frozen=True, eq=False)
class Sample:
    values: Any  # in the input's units, dense or CSR
    weights: np.ndarray  # how many rows, or how much weight, each stands for
    positions: np.ndarray  # of these rows in the table
    n_rows: int  # in the table
    n_usable: int  # of those, the rows with at least one number
    n_counted: int  # of those, the rows with a positive weight
    n_incomplete: int  # rows with a missing cell
    reserve: ArrayRows | None = None  # a far larger sample, of a huge table only
    holes: np.ndarray | None = None  # which of `values` were missing and have been filled in

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def is_whole(self) -> bool:
        return len(self) >= self.n_counted

    @property
    def observed(self) -> Any:
        """`values` with NaN where they were filled in."""
        return self.values if self.holes is None else np.where(self.holes, np.nan, self.values)

    @property
    def as_read(self) -> Any:
        """`observed`, with each row once however often its weight repeats it."""
        is_first = np.diff(self.positions, prepend=-1) != 0
        return self.observed if is_first.all() else self.observed[is_first]

    def take(self, rows: np.ndarray, weights: np.ndarray) -> "Sample":
        values, holes = self.values[rows], None if self.holes is None else self.holes[rows]
        return replace(self, values=values, weights=weights, positions=self.positions[rows], holes=holes)


def draw_sample(
    rows: Rows, seed: int, workers: Workers, min_rows: int = 0, *, is_steady: bool = False
) -> Sample:
    """Every row of a small table, else about `SAMPLE_ROWS` whose weights make sums unbiased.

    `is_steady` spends time on a sample that the order of the rows does not change.
    """
    sieve = None
    if rows.n_rows > OVERSAMPLING * MIN_SAMPLE_ROWS:
        sieve = _sieve(rows, seed, workers, min_rows, is_steady)
    sample, total_weight = _merged(list(rows.map(partial(_sift, sieve=sieve), workers, _merged)))
    if sieve:
        sample = replace(sample, weights=sample.weights * (total_weight / sample.weights.sum()))
    if sieve and sieve.keeps_reserve:
        sample = replace(sample, reserve=ArrayRows(sample.values, sample.weights))
    size, rng = _size(sample, min_rows), np.random.default_rng([seed, 1])
    if sieve or len(sample) <= size:
        return _thinned(sample, size, rng)
    # All rows are at hand, so their order need play no part.
    marks = row_marks(sample.values)
    order = np.lexsort((sample.weights, marks)) if np.ptp(sample.weights) else marks.argsort()
    sample = _thinned(sample.take(order, sample.weights[order]), size, rng)
    return sample.take(back := sample.positions.argsort(), sample.weights[back])


def as_repeats(sample: Sample) -> Sample:
    """Whole-number weights written out as repeated rows, so that every method treats them as such."""
    weights = sample.weights
    if not sample.is_whole or weights.max() <= 1 or (weights != weights.round()).any():
        return sample
    # Survey weights stand for more rows than can be written out, and more copies would tell no more.
    share = 1 if weights.sum() <= _size(sample, 0) else FEW_REPEATS / weights.sum()
    repeats = np.ceil(weights * share).astype(np.intp)
    rows = np.repeat(np.arange(len(sample)), repeats)
    return sample.take(rows, (weights / repeats)[rows])


def filled(sample: Sample) -> Sample:
    """`sample` with a stand-in for each missing value. The repeats of a weighted row all get the same."""
    if not sample.n_incomplete or not isinstance(sample.values, np.ndarray):
        return sample
    _, first, repeats = np.unique(sample.positions, return_index=True, return_inverse=True)
    return replace(sample, values=completed(sample.values[first])[repeats], holes=np.isnan(sample.values))


def _size(sample: Sample, min_rows: int) -> int:
    width = sample.values.shape[1] if isinstance(sample.values, np.ndarray) else 1
    return max(min_rows, MIN_SAMPLE_ROWS, min(SAMPLE_ROWS, SAMPLE_CELLS // max(width, 1)))


@dataclass(frozen=True, eq=False)
class _Sieve:
    """Lets each row through by a draw of its own, with a chance that follows its weight and its rarity."""

    share: float
    mean_weight: float
    rough: Rough | None  # sparse rows have none
    most_rarity: float
    keeps_reserve: bool
    seed: int

    def passed(self, block: Block, counted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows that get through, and the chance that each had."""
        n, bits = block.values.shape[0], np.random.PCG64([self.seed, 2]).advance(block.start)
        draws = np.random.Generator(bits).random(n)
        # Half the chance is even, so that a few huge weights cannot starve the sample.
        chances: Any = self.share * (
            1 if block.weights is None else 0.5 + 0.5 * block.weights / self.mean_weight
        )
        # In a large table, most rows would fail however rare they were, and need no distances.
        rows = np.flatnonzero((draws < chances * self.most_rarity) & counted)
        chances = np.broadcast_to(chances, n)[rows]
        if self.rough:
            chances = chances * self.rough.rarity(
                block.values if len(rows) == n else block.values[rows], self.most_rarity
            )
        through = draws[rows] < chances
        return rows[through], np.minimum(chances[through], 1)


def _sieve(rows: Rows, seed: int, workers: Workers, min_rows: int, is_steady: bool) -> _Sieve | None:
    """From the pilot, a few rows drawn evenly. None if all the rows that count can be held."""
    rng = np.random.default_rng([seed, 3])
    chosen = np.unique(rng.integers(rows.n_rows, size=PILOT_ROWS))
    pilot = _joined([_sift(block, None)[0] for block in rows.take(chosen, workers)])
    n_counted, wanted = rows.n_rows * len(pilot) / len(chosen), OVERSAMPLING * _size(pilot, min_rows)
    is_held = is_steady and rows.n_rows <= min(HELD_ROWS, HELD_CELLS * len(pilot) / max(pilot.values.size, 1))
    if n_counted <= wanted or is_held:
        return None
    mean_weight = float(pilot.weights.mean())
    if not isinstance(pilot.values, np.ndarray):
        return _Sieve(wanted / n_counted, mean_weight, None, 1, False, seed)
    keeps_reserve = n_counted >= RESERVE_FROM and RESERVE_ROWS * pilot.values.shape[1] <= 2 * SAMPLE_CELLS
    size = max(wanted, RESERVE_ROWS * keeps_reserve)
    most_rarity = max(MOST_RARITY * wanted / size, 1)
    return _Sieve(
        size / n_counted, mean_weight, Rough.of(pilot.values, rng), most_rarity, keeps_reserve, seed
    )


def _sift(block: Block, sieve: _Sieve | None) -> tuple[Sample, float]:
    """Of the block's rows with a number and a weight: those that pass the sieve, and the weight of all."""
    values, n = block.values, block.values.shape[0]
    counted, n_usable, n_incomplete = np.ones(n, bool), n, 0
    if isinstance(values, np.ndarray) and np.isnan(values.max()):
        gaps = np.isnan(values).sum(axis=1)
        counted = gaps < values.shape[1]
        n_usable, n_incomplete = int(counted.sum()), int((gaps > 0).sum())
    if block.weights is not None:
        counted &= block.weights > 0
    n_counted = int(np.count_nonzero(counted))
    rows, chances = sieve.passed(block, counted) if sieve else (np.flatnonzero(counted), np.ones(n_counted))
    values = values if len(rows) == n else values[rows]
    values = np.ascontiguousarray(values) if isinstance(values, np.ndarray) else values
    weights = (1 if block.weights is None else block.weights[rows]) / chances
    total = n_counted if block.weights is None else block.weights.sum(where=counted)
    return Sample(values, weights, rows, n, n_usable, n_counted, n_incomplete), float(total)


def _merged(parts: list[tuple[Sample, float]]) -> tuple[Sample, float]:
    return _joined([sample for sample, _ in parts]), sum(weight for _, weight in parts)


def _joined(parts: list[Sample]) -> Sample:
    if len(parts) == 1:
        return parts[0]
    values = stacked([part.values for part in parts])
    counts = np.array([(p.n_rows, p.n_usable, p.n_counted, p.n_incomplete) for p in parts])
    starts = np.cumsum(counts[:, 0]) - counts[:, 0]
    positions = np.concatenate([part.positions + start for part, start in zip(parts, starts, strict=True)])
    return Sample(values, np.concatenate([p.weights for p in parts]), positions, *counts.sum(axis=0).tolist())


def _thinned(sample: Sample, size: int, rng: np.random.Generator) -> Sample:
    """Priority sampling (Duffield, Lund & Thorup 2007), in which a row's chance follows its importance."""
    if len(sample) <= size:
        return sample
    is_dense = isinstance(sample.values, np.ndarray)
    importance = sample.weights * (rarity(sample.values, sample.weights, rng) if is_dense else 1)
    priority = rng.random(len(sample)) / importance
    threshold = np.partition(priority, size)[size]
    rows = np.flatnonzero(priority < threshold)
    weights = sample.weights[rows] / np.minimum(1, importance[rows] * threshold)
    return sample.take(rows, weights * (sample.weights.sum() / weights.sum()))
