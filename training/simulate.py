"""One simulated table for each seed, and the evidence that whichk gathers on it."""

from typing import NamedTuple

import numpy as np
from groups import draw_k, draw_sizes, draw_width, groups, needles, one_of, textbook
from regions import regions
from shapes import hooks, shapes, tangles
from sklearn.metrics import adjusted_rand_score
from tables import documents, embeddings, purchases, roughen, sentences, tallies

from whichk.data import prepare
from whichk.data.columns.scalings import Columns
from whichk.engines.threads import Workers, single_threaded_blas
from whichk.fitting.sample import draw_sample
from whichk.methods.agreement import best_jaccard
from whichk.verdict.features import Measured
from whichk.verdict.search import Trial, gather

FAMILIES = {"groups": 80, "tallies": 6, "embeddings": 4, "documents": 2, "shapes": 8}
ONE_POPULATION = 0.2
SERIES = 1_000_000  # seeds: the first million draw from FAMILIES, and each further million from one of these
OTHER_SERIES = (textbook, regions, shapes, tangles, sentences, purchases, needles, hooks)


class Case(NamedTuple):
    seed: int
    family: str
    k: int
    spaces: list[Measured]
    agreement: np.ndarray  # in each space, between the fit at the true k and the true groups


def table(seed):
    """The family, the rows, and each row's group."""
    rng = np.random.default_rng([seed, 2027])
    if seed >= SERIES:
        draw = OTHER_SERIES[seed // SERIES - 1]
        return draw.__name__, *draw(rng)
    family, k = one_of(rng, FAMILIES), 1 if rng.random() < ONE_POPULATION else draw_k(rng)
    if family == "shapes":
        return family, *shapes(rng)
    if family == "groups":
        d = draw_width(rng)
        k = min(k, 12) if d == 1 or d > 200 else k
        return family, *roughen(rng, *groups(rng, k, d, draw_sizes(rng, k, d)))
    if family == "tallies":
        return family, *tallies(rng, min(k, 12))
    return family, *(embeddings if family == "embeddings" else documents)(rng, min(k, rng.integers(15, 50)))


def observe(seed):
    family, X, labels = table(seed)
    k, workers, rng = labels.max() + 1, Workers(1), np.random.default_rng(seed)
    prepared = prepare(X, columns=range(X.shape[1]))
    # The search must reach the true k; and at times overshoot, lest its reach give the answer away.
    reach = max(k, rng.integers(8, 24) * (rng.random() < 0.15))
    reach = round(reach * rng.uniform(1, 2)) if family == "sentences" else reach
    with single_threaded_blas():
        sample = draw_sample(prepared.rows, seed, workers)
        spaces = Columns(sample.values, sample.weights, prepared.schema).spaces("auto", "auto")
        trials = [Trial(space, sample, seed, workers) for space in spaces]
        gather(trials, lambda: [reach] * len(trials), workers)
    agreement = [_agreement(labels[sample.positions[trial.evidence.core.rows]], trial, k) for trial in trials]
    return Case(seed, family, k, [trial.measured for trial in trials], np.array(agreement))


def _agreement(truth, trial, k):
    """The adjusted Rand index, or less if that hides a small group that was missed."""
    if k == 1 or k > trial.evidence.top:
        return float(k == 1)
    truth, found = truth[truth >= 0], trial.evidence.labels[k - 1][truth >= 0]
    overlap = best_jaccard(truth, found, k)
    return min(adjusted_rand_score(truth, found), overlap.mean(), 0.4 + overlap.min())
