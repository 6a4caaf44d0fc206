"""Boosted trees that weigh the evidence. `training/train.py` fits them on simulations and writes model.json.

A tree is a leaf's value, or [feature, threshold, low, high]. A missing feature counts as `MISSING`.
"""

import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from whichk.verdict.features import Columns, Measured, candidate_table, shape_row

MISSING = -1e6


class Opinion(NamedTuple):
    odds: np.ndarray  # (spaces, top): the probability that each space and k is the right one
    other_shape: float  # the probability that the groups are not ones that k-means can trace

    @property
    def by_k(self) -> np.ndarray:
        return self.odds.sum(axis=0)

    @property
    def k(self) -> int:
        return int(self.by_k.argmax()) + 1


class Forest:
    def __init__(self, trees: list[Any]) -> None:
        names: dict[str, int] = {}
        nodes: list[tuple[int, float, int, int]] = []

        def add(tree: Any) -> int:
            if isinstance(tree, list):
                name, threshold, low, high = tree
                nodes.append((names.setdefault(name, len(names)), threshold, add(low), add(high)))
            else:  # a leaf leads to itself, and keeps its value where the threshold would be
                nodes.append((0, tree, len(nodes), len(nodes)))
            return len(nodes) - 1

        self._roots, self._names = np.array([add(tree) for tree in trees]), list(names)
        self._feature, self._value, self._low, self._high = map(np.array, zip(*nodes, strict=True))

    def __call__(self, table: Columns) -> np.ndarray:
        features = as_matrix(table, self._names)
        rows, at = np.arange(len(features))[:, None], np.tile(self._roots, (len(features), 1))
        while (self._low[at] != at).any():
            at = np.where(features[rows, self._feature[at]] <= self._value[at], self._low[at], self._high[at])
        return self._value[at].sum(axis=1)


def as_matrix(table: Columns, names: Sequence[str]) -> np.ndarray:
    return np.nan_to_num(np.array([table[name] for name in names], np.float32).T, nan=MISSING)


@cache
def _forests() -> dict[str, Forest]:
    saved = json.loads(files(__package__).joinpath("model.json").read_text(encoding="utf-8"))
    return {name: Forest(trees) for name, trees in saved.items()}


def weigh(spaces: Sequence[Measured]) -> Opinion:
    table = candidate_table(spaces)
    scores, ks = _forests()["k"](table), table["k"].astype(int)
    owners = np.cumsum(ks == 1) - 1
    odds = np.zeros((len(spaces), ks.max()))
    odds[owners, ks - 1] = np.exp(scores - scores.max())
    best = int(scores.argmax())
    shape = _forests()["other_shape"](shape_row(table, best, spaces[owners[best]]))[0]
    return Opinion(odds / odds.sum(), float(1 / (1 + np.exp(-shape))))
