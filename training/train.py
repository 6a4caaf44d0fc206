"""Fit the verdict's trees on simulations, and write src/whichk/verdict/model.json.

python training/train.py [--cases N] [--cache FOLDER]
"""

import argparse
import json
import pickle
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import lightgbm
import numpy as np
from simulate import observe

from whichk.verdict.features import candidate_table, shape_row
from whichk.verdict.model import as_matrix

MODEL = Path(__file__).parents[1] / "src/whichk/verdict/model.json"
BATCH = 250
HELD_OUT = 8  # every eighth case checks the fit instead of shaping it
TRACEABLE, UNTRACEABLE = 0.6, 0.5  # agreement of k-means with the true groups
RIVALS = 14  # a case's other rows are sampled: far-off k teach little
COMMON = {
    "verbose": -1,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 2,
    "max_bin": 63,
    "seed": 0,
}
RANKER = {
    "learning_rate": 0.07,
    "num_leaves": 20,
    "feature_fraction": 0.2,
    "lambda_l2": 5,
    "min_sum_hessian_in_leaf": 3,
    "max_delta_step": 2,
}
SHAPES = {
    "objective": "binary",
    "learning_rate": 0.1,
    "num_leaves": 10,
    "feature_fraction": 0.3,
    "lambda_l2": 3,
}


def batch(number, cache):
    path = cache / f"{number}.pickle" if cache else None
    if path and path.exists():
        return pickle.loads(path.read_bytes())
    cases = [observe(seed) for seed in range(number * BATCH, (number + 1) * BATCH)]
    if path:
        path.write_bytes(pickle.dumps(cases))
    return cases


class Rows:
    """The candidates of many cases, one after another."""

    def __init__(self, cases, thinned):
        self.cases, parts, rng = cases, [], np.random.default_rng(0)
        for case in cases:
            table = candidate_table(case.spaces)
            self.names, ks = list(table), table["k"]
            fits = case.agreement[np.cumsum(ks == 1) - 1] >= case.agreement.max() - 0.05
            # Rows that are left out are stood in for by those kept, through an offset to their scores.
            chance = np.where(
                (ks <= 6) | (abs(ks - case.k) <= 3) | (not thinned), 1, min(1, RIVALS / len(ks))
            )
            kept = rng.random(len(ks)) < chance
            kept &= (ks != case.k) | fits | (not thinned)  # the right k in a poorer space is no mistake
            parts.append(
                (as_matrix(table, self.names)[kept], (ks == case.k)[kept], -np.log(chance[kept]), ks[kept])
            )
        self.features, self.right, self.offsets, self.ks = map(np.concatenate, zip(*parts, strict=True))
        self.lengths = [len(part[1]) for part in parts]
        self.starts = np.cumsum(self.lengths) - self.lengths

    def shares(self, weights):
        return weights / np.repeat(np.add.reduceat(weights, self.starts), self.lengths)

    def odds(self, scores):
        scores = scores + self.offsets
        return self.shares(np.exp(scores - np.repeat(np.maximum.reduceat(scores, self.starts), self.lengths)))

    def gradient(self, scores, _):
        """Of minus the log of the probability given to the right k."""
        odds = self.odds(scores)
        return odds - self.shares((odds + 1e-12) * self.right), np.maximum(odds * (1 - odds), 1e-6)

    def answers(self, scores):
        """Each case's k and its probability."""
        parts = zip(
            np.split(self.ks.astype(int), self.starts[1:]),
            np.split(self.odds(scores), self.starts[1:]),
            strict=True,
        )
        by_k = [np.bincount(ks, odds) for ks, odds in parts]
        return np.array([odds.argmax() for odds in by_k]), np.array([odds.max() for odds in by_k])


def fit_ranker(cases, rounds):
    usable = [case for case in cases if case.agreement.max() >= TRACEABLE]
    train = Rows([case for case in usable if case.seed % HELD_OUT], thinned=True)
    data = lightgbm.Dataset(train.features, train.right, feature_name=train.names)
    booster = lightgbm.train(COMMON | RANKER | {"objective": train.gradient}, data, rounds)
    check = Rows([case for case in usable if not case.seed % HELD_OUT], thinned=False)
    scores, truth = booster.predict(check.features), np.array([case.k for case in check.cases])
    # Trees are surer on the cases that they have seen; one factor, found on the others, undoes that.
    factor = min(
        np.arange(0.5, 1.2, 0.02),
        key=lambda f: (
            -np.log(np.add.reduceat(check.odds(f * scores) * check.right, check.starts) + 1e-9).sum()
        ),
    )
    ks, confidence = check.answers(factor * scores)
    print(
        f"{len(usable)} of {len(cases)} cases can be traced; factor {factor:.2f}.",
        f"Held out: {np.mean(ks == truth):.1%} right",
    )
    for low, high in ((0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 0.99), (0.99, 1)):
        band = (confidence > low) & (confidence <= high)
        print(
            f"  confidence {low} to {high}: {band.sum()} cases,",
            f"mean {confidence[band].mean():.3f}, right {np.mean((ks == truth)[band]):.3f}",
        )
    return booster, factor


def fit_shapes(cases, ranker):
    is_other = {case.seed: case.family == "shapes" and case.agreement.max() < UNTRACEABLE for case in cases}
    cases = [case for case in cases if is_other[case.seed] or case.agreement.max() >= 0.7]
    rows = []
    for case in cases:
        table = candidate_table(case.spaces)
        best = int(ranker.predict(as_matrix(table, list(table)), num_threads=1).argmax())
        row = shape_row(table, best, case.spaces[np.count_nonzero(table["k"][: best + 1] == 1) - 1])
        rows.append(as_matrix(row, list(row)))
    features, other = np.concatenate(rows), np.array([is_other[case.seed] for case in cases])
    held = np.array([not case.seed % HELD_OUT for case in cases])
    booster = lightgbm.train(
        COMMON | SHAPES, lightgbm.Dataset(features[~held], other[~held], feature_name=list(row)), 120
    )
    named = booster.predict(features[held]) > 0.5
    print(f"Other shapes: {named[other[held]].mean():.1%} named, {named[~other[held]].mean():.2%} wrongly")
    return booster


def as_lines(booster, factor=1.0):
    """One tree to a line, in the form that `whichk.verdict.model` reads."""
    names = booster.feature_name()

    def tree(node):
        if "leaf_value" in node:
            return round(factor * node["leaf_value"], 3)
        threshold = float(f"{node['threshold']:.4g}")
        return [names[node["split_feature"]], threshold, tree(node["left_child"]), tree(node["right_child"])]

    trees = (tree(info["tree_structure"]) for info in booster.dump_model()["tree_info"])
    return ",\n".join(json.dumps(each, separators=(",", ":")) for each in trees)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cases", type=int, default=30_000)
    parser.add_argument("--rounds", type=int, default=400)
    parser.add_argument("--cache", type=Path, help="keeps the evidence, to try other features or trees on it")
    args = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        cases = [
            case
            for part in pool.map(partial(batch, cache=args.cache), range(args.cases // BATCH))
            for case in part
        ]
    ranker, factor = fit_ranker(cases, args.rounds)
    other_shape = fit_shapes(cases, ranker)
    MODEL.write_text(
        f'{{"k": [\n{as_lines(ranker, factor)}\n],\n"other_shape": [\n{as_lines(other_shape)}\n]}}\n'
    )
