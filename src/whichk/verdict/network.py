"""Small networks that weigh the evidence. `training/train.py` fits them and writes weights.json.

There, each of "k" and "other_shape" has its `inputs`, by name with their centre and spread, and a few
`networks` whose scores are averaged. A layer is a row of weights for each input, then a row of biases.
"""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from whichk.verdict.features import Columns, Measured, candidate_table, shape_row

Network = Sequence[np.ndarray]


class Opinion(NamedTuple):
    probabilities: np.ndarray  # (spaces, top): the probability that each space and k is the right one
    other_shape: float  # the probability that the groups are not ones that k-means can trace

    @property
    def by_k(self) -> np.ndarray:
        return self.probabilities.sum(axis=0)

    @property
    def k(self) -> int:
        return int(self.by_k.argmax()) + 1


class Scorer(NamedTuple):
    inputs: Mapping[str, Sequence[float]]
    networks: Sequence[Network]

    def encoded(self, table: Columns) -> np.ndarray:
        """Each feature about its centre, with far values drawn in, and 0 where it is undefined."""
        centers, spreads = np.array(list(self.inputs.values()), np.float32).T
        features = np.array([table[name] for name in self.inputs], np.float32).T
        return np.nan_to_num(np.arcsinh((features - centers) / spreads), posinf=0, neginf=0)

    def __call__(self, table: Columns) -> np.ndarray:
        encoded = self.encoded(table)
        return np.mean(
            [activations(network, encoded)[-1][:, 0] for network in self.networks], axis=0, dtype=float
        )


def activations(network: Network, encoded: np.ndarray) -> list[np.ndarray]:
    """What each layer takes in, and last the scores."""
    values = [encoded]
    for layer in network:
        sums = values[-1] @ layer[:-1] + layer[-1]
        values.append(sums if layer is network[-1] else np.maximum(sums, 0))
    return values


@cache
def _scorers() -> dict[str, Scorer]:
    saved = json.loads(files(__package__).joinpath("weights.json").read_text(encoding="utf-8"))
    return {
        name: Scorer(
            part["inputs"], [[np.array(layer, np.float32) for layer in each] for each in part["networks"]]
        )
        for name, part in saved.items()
    }


def weigh(spaces: Sequence[Measured]) -> Opinion:
    table = candidate_table(spaces)
    scores, ks = _scorers()["k"](table), table["k"].astype(int)
    probabilities = np.zeros((len(spaces), ks.max()))
    probabilities[np.cumsum(ks == 1) - 1, ks - 1] = np.exp(scores - scores.max())
    shape = _scorers()["other_shape"](shape_row(table, int(scores.argmax()), spaces))[0]
    return Opinion(probabilities / probabilities.sum(), float(0.5 + 0.5 * np.tanh(shape / 2)))
