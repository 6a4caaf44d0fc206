"""Small networks that weigh the evidence. `training/train.py` fits them and writes weights.npz.

Each scorer has the names, centres and spreads of its inputs, and a few networks whose outputs are averaged.
A layer is a row of weights for each input, then a row of biases.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from whichk.verdict.evidence import Measured
from whichk.verdict.features import Candidates, candidate_table, summary_row, with_contrasts

WEIGHTS = Path(__file__).with_name("weights.npz")
NEARLY, PLAUSIBLE = 0.1, 0.8
LIKELY = 1 / 3  # the probability of being nearly right, below which no k is likely
FAR_OUT = 5  # encoded features stop here, as nothing was learnt beyond
MOST_CLASSES = 10  # no real table in training had more
SPECIALIST_SAY = 0.8  # on a table that is surely like those


class Opinion(NamedTuple):
    """What the networks make of the evidence. Both tables are (spaces, k from 1)."""

    probabilities: np.ndarray  # that each space and k is the right one
    quality: np.ndarray  # rises with how well each partition would agree with the true groups
    other_shape: float  # the probability that the groups are not ones that k-means can trace

    @property
    def by_k(self) -> np.ndarray:
        return self.probabilities.sum(axis=0)

    @property
    def near(self) -> np.ndarray:
        """The probability that each k is nearly right: exactly below 10, and else within a tenth."""
        ks, running = np.arange(1, self.probabilities.shape[1] + 1), np.r_[0, self.by_k.cumsum()]
        low, high = np.ceil(ks / (1 + NEARLY) - 1e-9), np.floor(ks / (1 - NEARLY) + 1e-9)
        return running[np.minimum(high.astype(int), ks[-1])] - running[low.astype(int) - 1]

    @property
    def merit(self) -> np.ndarray:
        """Among dozens of clusters no one k may be likely, and the best lies where the likely ones are."""
        return (self.by_k + self.near) / 2

    @property
    def k(self) -> int:
        return int(self.merit.argmax()) + 1

    def plausible(self) -> tuple[int, int]:
        """The narrowest range of k that holds `PLAUSIBLE` of the probability; of several, the likeliest."""
        running = np.r_[0, self.by_k.cumsum()]
        ends = np.searchsorted(running, running + PLAUSIBLE)
        low = min(
            np.flatnonzero(ends < len(running)), key=lambda i: (ends[i] - i, running[i] - running[ends[i]])
        )
        return int(low) + 1, int(ends[low])


def pooled(opinions: Sequence[Opinion]) -> Opinion:
    """Of several draws in the same spaces: the mean of their scores."""
    top = min(opinion.quality.shape[1] for opinion in opinions)
    probabilities = np.array([opinion.probabilities[:, :top] for opinion in opinions])
    quality = np.array([opinion.quality[:, :top] for opinion in opinions])
    # By k first, since which of several like spaces gets a k's probability is a matter of chance.
    by_k = np.exp(np.log(probabilities.sum(axis=1) + 1e-12).mean(axis=0))
    shares = probabilities.sum(axis=0) + 1e-300
    shares /= shares.sum(axis=0)
    other_shape = float(np.mean([opinion.other_shape for opinion in opinions]))
    return Opinion(shares * by_k / by_k.sum(), quality.mean(axis=0), other_shape)


class Scorer(NamedTuple):
    names: np.ndarray
    centers: np.ndarray
    spreads: np.ndarray
    layers: Sequence[np.ndarray]  # each is (networks, inputs + 1, outputs)

    def encoded(self, table: Candidates) -> np.ndarray:
        """Each feature about its centre, with far values drawn in, and 0 where it is undefined."""
        features = np.arcsinh((table.values - self.centers) / self.spreads).clip(-FAR_OUT, FAR_OUT)
        features[np.isnan(features)] = 0
        return features

    def __call__(self, table: Candidates) -> np.ndarray:
        return activations(self.layers, self.encoded(table))[-1].mean(axis=0).astype(float)


def activations(layers: Sequence[np.ndarray], encoded: np.ndarray) -> list[np.ndarray]:
    """What each layer takes in, and last the outputs."""
    values = [encoded]
    for layer in layers:
        sums = values[-1] @ layer[..., :-1, :] + layer[..., -1:, :]
        values.append(sums if layer is layers[-1] else np.maximum(sums, 0))
    return values


def is_few(ks: np.ndarray) -> np.ndarray:
    """Which of these k the specialist judges."""
    return (ks > 1) & (ks <= MOST_CLASSES)


class Scorers(NamedTuple):
    """Real classes are lumpier than simulated ones, and one network cannot learn the best rule for both."""

    general: Scorer  # for each candidate, its score and the quality of its partition
    specialist: Scorer  # the same, learnt from real tables alone
    likeness: Scorer  # the log odds that a table is like those
    other_shape: Scorer  # the log odds of rings, chains and the like
    sharpness: float  # the factor that calibrates the scores

    def judged(self, table: Candidates, spaces: Sequence[Measured]) -> tuple[np.ndarray, Candidates]:
        """Each candidate's score and quality, and the row that sums up the table."""
        outputs = self.general(table)
        summary = summary_row(table, int(outputs[:, 0].argmax()), spaces)
        if (few := is_few(table.ks)).any():
            say, general = SPECIALIST_SAY * expit(self.likeness(summary)[0, 0]), outputs[few]
            contrasted = with_contrasts(table, spaces)
            mixed = general + say * (self.specialist(contrasted.take(is_few(contrasted.ks))) - general)
            # The specialist knows no table without clusters, so it only moves probability among its own k.
            mixed[:, 0] += np.logaddexp.reduce(general[:, 0]) - np.logaddexp.reduce(mixed[:, 0])
            outputs[few] = mixed
        return outputs * [self.sharpness, 1], summary


def read_scorers(path: Path) -> Scorers:
    with np.load(path) as saved:
        each = {
            job: Scorer(
                saved[f"{job}.names"],
                saved[f"{job}.centers"],
                saved[f"{job}.spreads"],
                [saved[name].astype(np.float32) for name in sorted(saved) if name.startswith(f"{job}.layer")],
            )
            for job in Scorers._fields[:-1]
        }
        return Scorers(**each, sharpness=float(saved["sharpness"]))


@cache
def scorers() -> Scorers:
    return read_scorers(WEIGHTS)


def weigh(spaces: Sequence[Measured]) -> Opinion:
    table = candidate_table(spaces)
    outputs, summary = scorers().judged(table, spaces)
    scores, quality = outputs.T
    tables = np.zeros((2, len(spaces), table.ks.max()))
    tables[:, table.spaces, table.ks - 1] = np.exp(scores - scores.max()), quality
    return Opinion(tables[0] / tables[0].sum(), tables[1], float(expit(scorers().other_shape(summary)[0, 0])))
