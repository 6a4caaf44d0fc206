"""The rows of each cluster, as the descriptions read them: all in a pass, and a sample in memory."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from whichk.data.columns.schema import Schema
from whichk.engines.rows import ArrayRows, Block
from whichk.fitting.fits import Fits
from whichk.fitting.passes import group_means
from whichk.fitting.sample import Sample
from whichk.fitting.study import Study
from whichk.result.snapshot import COPIED_CELLS
from whichk.wording import short_names

LEAST_PRESENT = 0.05  # a cluster lacks a column if fewer of its rows have a value

Tally = Callable[[Any, np.ndarray, np.ndarray], np.ndarray]  # of some rows' values, labels and weights


@dataclass(frozen=True, eq=False)
class Members:
    k: int
    fits: Fits
    study: Study
    sample: Sample
    schema: Schema
    is_estimate: bool = False  # whether the sample stands in for all rows

    @property
    def is_large(self) -> bool:
        """Whether a pass over all rows would be felt."""
        cells = self.sample.n_rows * self.sample.values.size / len(self.sample)
        return cells > COPIED_CELLS and not self.sample.is_whole

    @property
    def is_at_hand(self) -> bool:
        """Whether a pass is quick, and needs no file or cluster that may since have gone."""
        return isinstance(self.fits.rows, ArrayRows) and not (self.is_large or self.is_estimate)

    @cached_property
    def observed(self) -> Any:
        """The sample in the input's units, with NaN for a missing value."""
        return self.sample.observed

    @cached_property
    def labels(self) -> np.ndarray:
        """Of the sample. A row with a missing value goes by its other values, not by the study's stand-in."""
        labels = self.study.labels_at(self.k).astype(np.intp)
        if self.sample.holes is not None and len(rows := np.flatnonzero(self.sample.holes.any(axis=1))):
            own = self.fits.labeller(self.k)(Block(0, self.observed[rows], None))
            labels[rows] = np.where(own < 0, labels[rows], own)
        return labels

    @cached_property
    def inlier_weights(self) -> np.ndarray:
        """The sample's weights, with 0 for an outlier."""
        return self.sample.weights * ~self.study.outliers

    @cached_property
    def lacking(self) -> np.ndarray:
        """(k, features): where a cluster has next to no values, and so gets no figure."""
        if (holes := self.sample.holes) is None:
            return np.zeros((self.k, len(self.schema.features)), bool)
        return (
            group_means(holes.astype(np.float32), self.labels, self.k, self.sample.weights)
            > 1 - LEAST_PRESENT
        )

    @property
    def centers(self) -> np.ndarray:
        """(k, features), in the input's units."""
        centers = self.fits.centers_at(self.k)
        centers[self.lacking] = np.nan
        return centers

    @cached_property
    def feature_labels(self) -> list[str]:
        """Each feature's name, cut to fit a sentence."""
        names = short_names(self.schema.features)
        return [f"column {name}" if name.isdecimal() else name for name in names]

    def total(self, tally: Tally) -> np.ndarray:
        """`tally`, added up over all rows that have a label. It must pickle."""
        if self.is_estimate or self.sample.is_whole:
            return tally(self.observed, self.labels, self.sample.weights)
        of_block = partial(_tally_block, tally=tally, label=self.fits.labeller(self.k))
        return _added(self.fits.rows.map(of_block, self.fits.workers, _added))


def dense_columns(values: Any, columns: Any) -> np.ndarray:
    """A few columns of a dense or sparse matrix, as float64."""
    some = values[:, columns]
    return np.asarray(some if isinstance(some, np.ndarray) else some.toarray(), np.float64)


def _tally_block(block: Block, tally: Tally, label: Callable[[Block], np.ndarray]) -> np.ndarray:
    labels = label(block)
    weights = (labels >= 0) * (1.0 if block.weights is None else block.weights)
    return tally(block.values, np.maximum(labels, 0).astype(np.intp), weights)


def _added(tallies: Any) -> Any:
    return sum(tallies)
