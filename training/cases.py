"""The evidence that whichk gathers on a table whose groups are known."""

from typing import NamedTuple

import numpy as np
from simulate import SHAPES
from sources import rand_index

from whichk.data import prepare
from whichk.data.columns.scalings import Columns
from whichk.engines.threads import Workers, single_threaded_blas
from whichk.fitting.guards import settled_sample
from whichk.fitting.order import in_value_order
from whichk.methods.agreement import best_matches
from whichk.verdict.draw import CORE_ROWS, PILOT_ROWS, Draw, past, top_for
from whichk.verdict.evidence import Measured
from whichk.verdict.view import View

OVERSHOOT = 0.15  # how often the search takes one step too many, lest its reach give the answer away
HELD_OUT = 10  # every tenth simulation checks the fit instead of shaping it
POOR, FAIR, GOOD = 0.45, 0.66, 0.7  # agreement of k-means with the true groups


class Case(NamedTuple):
    """One stage of the search. Its k may lie beyond those that were judged so far."""

    family: str
    source: str  # empty for a simulation
    seed: int
    k: int
    spaces: list[Measured]
    agreement: list[np.ndarray]  # for each space and judged k, with the true groups
    recovered: float  # the best agreement at the true k, or less if that hides a small group that was missed

    @property
    def is_traceable(self):
        """Whether k-means can find the groups. One class that falls into clear parts teaches nothing."""
        if not self.source:
            return self.recovered >= (GOOD if self.family in SHAPES else POOR)
        has_parts = any((space.stacked(["islands"])[0] == space.ks)[1:5].any() for space in self.spaces)
        return self.recovered >= FAIR and not (self.k == 1 and has_parts)

    @property
    def is_held_out(self):
        return not self.source and not self.seed % HELD_OUT

    def teaches(self, without):
        """Whether a network that must not see the sources `without` may learn from it."""
        return not self.is_held_out and self.source not in without


def views_of(X, seed, workers):
    table, sample = settled_sample(prepare(X), seed, 1, workers)
    sample = in_value_order(sample)[0]
    spaces = Columns(sample.values, sample.weights, table.schema).spaces("auto", "auto")
    return sample, [View(space, sample, seed, workers) for space in spaces]


def observe(X, labels, family, source, seed):
    """A case for each stage of the search, until it is past the true k."""
    k, workers, rng = int(labels.max()) + 1, Workers(1), np.random.default_rng(seed)
    with single_threaded_blas():
        try:
            sample, views = views_of(X, seed, workers)
        except ValueError:  # no column is left to cluster
            return []
        truth = labels[sample.positions]
        draw = Draw(views, CORE_ROWS if rng.random() < 0.3 else PILOT_ROWS, seed, 0, workers)
        stages, top = [], draw.first_top
        while not stages or (
            not draw.is_exhausted and (top < past(k) or rng.random() < OVERSHOOT * (top < 4 * k + 9))
        ):
            top = top_for(top) if stages else top
            evidence = draw.extend(top).evidence.values()
            stages.append((draw.measured, [_agreement(truth, each) for each in evidence]))
        recovered = max(_recovered(truth, each, k, is_real=bool(source)) for each in draw.evidence.values())
    return [Case(family, source, seed, k, *stage, recovered) for stage in stages]


def _paired(truth, evidence, k):
    own = truth[evidence.core.rows]
    return (own[own >= 0], evidence.labels[k][own >= 0]) if own.max() >= 0 else (own * 0, own * 0)


def _agreement(truth, evidence):
    return np.array([rand_index(*_paired(truth, evidence, k)) for k in sorted(evidence.labels)], np.float32)


def _recovered(truth, evidence, k, is_real):
    evidence.judge({k} - evidence.labels.keys())
    if k == 1 or k not in evidence.labels:
        return float(k == 1)
    pair = _paired(truth, evidence, k)
    overlap = best_matches(*pair, k)[0]
    return rand_index(*pair) if is_real else min(rand_index(*pair), overlap.mean(), 0.4 + overlap.min())
