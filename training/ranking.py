"""The lessons for the networks that rank the candidates: which k is right, and how good each partition is."""

from functools import partial
from typing import NamedTuple

import numpy as np
from networks import input_scales

from whichk.verdict.features import candidate_table, with_contrasts
from whichk.verdict.network import NEARLY, is_few

RIVALS = 12  # of a case's k that are far from the truth, which teach little, about so many are kept
BEST_SPACES = 0.05  # of agreement, within which a space is as good as the best
QUALITY_WEIGHT = 12  # of the squared error in agreement, beside the log loss on k


def shares(weights, lengths):
    """Each weight over the sum of its case's."""
    return weights / np.add.reduceat(weights, lengths.cumsum() - lengths).repeat(lengths)


def probabilities(scores, lengths):
    highest = np.maximum.reduceat(scores, lengths.cumsum() - lengths).repeat(lengths)
    return shares(np.exp(scores - highest), lengths)


class Lessons(NamedTuple):
    """A row for each candidate of each case in turn."""

    scales: object
    encoded: np.ndarray
    lengths: np.ndarray
    exact: np.ndarray  # whether it has the true k, or is the last where that lies beyond
    near: np.ndarray
    offsets: np.ndarray  # the log of how many candidates it stands for
    quality: np.ndarray

    @classmethod
    def of(cls, cases, *, for_specialist=False):
        thinned = partial(_thinned, for_specialist=for_specialist)
        scales = input_scales(stacked([thinned(case)[0] for case in cases[:: len(cases) // 800 + 1]]))
        parts = [(scales.encoded(table), *rest) for table, *rest in map(thinned, cases)]
        encoded, *rest = (np.concatenate(column) for column in zip(*parts, strict=True))
        return cls(scales, encoded, np.array([len(part[0]) for part in parts]), *rest)

    def gradient(self, outputs, rows, lengths):
        """Of minus the log of the probability given to the right k, and of the error in agreement."""
        chances = probabilities(outputs[:, 0] + self.offsets[rows], lengths) + 1e-12
        wanted = (
            shares(chances * self.exact[rows], lengths) + shares(chances * self.near[rows], lengths)
        ) / 2
        # What matters is which space is best at the right k, so differences there count most.
        errors, at_k = outputs[:, 1] - self.quality[rows], shares(1.0 * self.near[rows], lengths)
        between = errors - np.add.reduceat(at_k * errors, lengths.cumsum() - lengths).repeat(lengths)
        return np.c_[
            chances - wanted, QUALITY_WEIGHT * (errors / lengths.repeat(lengths) + 3 * at_k * between)
        ]


def stacked(tables):
    values, ks, spaces = (np.concatenate(column) for column in list(zip(*tables, strict=True))[1:])
    return tables[0]._replace(values=values, ks=ks, spaces=spaces)


def _quality(agreement):
    """Stretched near the top, where a few misplaced rows are all that sets the spaces apart."""
    return agreement / 2 - np.log(1.02 - agreement) / 8


def _thinned(case, for_specialist):
    table = candidate_table(case.spaces)
    tops = np.array([space.ks[-1] for space in case.spaces])[table.spaces]
    curves = [
        np.interp(np.arange(1, space.ks[-1] + 1), space.ks, own)
        for space, own in zip(case.spaces, case.agreement, strict=True)
    ]
    agreement, truth = np.concatenate(curves), np.minimum(case.k, tops.max())
    exact = table.ks == truth
    near = exact | (abs(table.ks - case.k) <= NEARLY * case.k * bool(case.source))
    chance = np.where((table.ks <= 3) | (abs(table.ks - truth) <= 2) | near, 1, min(1, RIVALS / len(exact)))
    kept = np.random.default_rng(case.seed).random(len(chance)) < chance
    # The right k in a poorer space is no mistake, and no success either.
    is_best = np.isin(table.spaces, table.spaces[exact & (agreement >= agreement[exact].max() - BEST_SPACES)])
    offsets = np.where(near & ~is_best, -25, -np.log(chance))
    if for_specialist:
        kept &= is_few(table.ks)
        contrasted = with_contrasts(table, case.spaces)
        table = contrasted.take(is_few(contrasted.ks)).take(kept[is_few(table.ks)])
    else:
        table = table.take(kept)
    return table, exact[kept], near[kept], offsets[kept], _quality(agreement[kept])
