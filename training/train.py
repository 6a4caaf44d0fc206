"""Fit the verdict's networks on simulations, and write src/whichk/verdict/weights.json.

python training/train.py [--cache FOLDER]
"""

import argparse
import hashlib
import json
import pickle
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

import golden
import numpy as np
from networks import fit
from scipy.special import expit
from simulate import SERIES, observe

from whichk.engines.threads import single_threaded_blas
from whichk.verdict.features import candidate_table, shape_row

MODEL = Path(__file__).parents[1] / "src/whichk/verdict/weights.json"
CASES = (16_000, 5000, 5000, 2000, 750, 1750, 1000, 1000, 250)  # from each series of seeds
EVIDENCE_LAYERS = ("kernels", "data", "fitting", "methods", "verdict")
LATER = ("features.py", "networks.py", "train.py")  # these work on the evidence once it is gathered
BATCH = 250
HELD_OUT = 8  # every eighth case checks the fit instead of shaping it
POOR, GOOD = 0.45, 0.7  # agreement of k-means with the true groups
SHAPES = ("shapes", "tangles", "hooks")
RIVALS = 14  # of a case's k that are far from the truth, which teach little, about so many are kept


def code_key():
    """Changes with any code that the evidence passes through, so that a cache never serves stale evidence."""
    package = MODEL.parents[1]
    folders = [Path(__file__).parent, *(package / name for name in EVIDENCE_LAYERS)]
    sources = sorted(path for folder in folders for path in folder.rglob("*.py") if path.name not in LATER)
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


def batch(number, cache):
    path = cache / f"{code_key()}-{number}.pickle" if cache else None
    if path and path.exists():
        return pickle.loads(path.read_bytes())
    cases = [observe(seed) for seed in range(number * BATCH, (number + 1) * BATCH)]
    if path:
        path.write_bytes(pickle.dumps(cases))
    return cases


def stacked(tables):
    return {name: np.concatenate([table[name] for table in tables], dtype=np.float32) for name in tables[0]}


def shares(weights, lengths):
    """Each weight over the sum of its case's."""
    return weights / np.add.reduceat(weights, lengths.cumsum() - lengths).repeat(lengths)


def odds(scores, lengths):
    return shares(
        np.exp(scores - np.maximum.reduceat(scores, lengths.cumsum() - lengths).repeat(lengths)), lengths
    )


def thinned(case):
    """The case's candidates, whether each has the right k, and the log of how many it stands for."""
    table = candidate_table(case.spaces)
    ks, is_best_space = table["k"], case.agreement >= case.agreement.max() - 0.05
    chance = np.where((ks <= 6) | (abs(ks - case.k) <= 3), 1, min(1, RIVALS / len(ks)))
    kept = np.random.default_rng(case.seed).random(len(ks)) < chance
    kept &= (ks != case.k) | is_best_space[np.cumsum(ks == 1) - 1]  # in a poorer space it is no mistake
    return {name: column[kept] for name, column in table.items()}, ks[kept] == case.k, -np.log(chance[kept])


def fit_ranker(cases):
    tables, right, offsets = zip(*map(thinned, cases), strict=True)
    lengths, right, offsets = (
        np.array([len(each) for each in right]),
        np.concatenate(right),
        np.concatenate(offsets),
    )

    def gradient(scores, rows, lengths):
        """Of minus the log of the probability given to the right k."""
        chances = odds(scores + offsets[rows], lengths)
        return chances - shares((chances + 1e-12) * right[rows], lengths)

    return fit(stacked(tables), lengths, gradient, n_networks=3, epochs=25)


def calibrate(ranker, cases):
    """Networks are surer on the cases that they have seen. One factor, found on others, undoes that."""
    tables = [candidate_table(case.spaces) for case in cases]
    table, lengths = stacked(tables), np.array([len(each["k"]) for each in tables])
    scores, truth, owners = ranker(table), np.array([case.k for case in cases]), np.arange(len(cases))

    def by_k(factor):
        chances = np.zeros((len(cases), int(table["k"].max()) + 1))
        np.add.at(chances, (owners.repeat(lengths), table["k"].astype(int)), odds(factor * scores, lengths))
        return chances

    factor = max(np.arange(0.5, 1.2, 0.02), key=lambda each: np.log(by_k(each)[owners, truth] + 1e-9).sum())
    for network in ranker.networks:
        network[-1] *= factor
    is_right, confidence = by_k(factor).argmax(axis=1) == truth, by_k(factor).max(axis=1)
    print(f"Held out: {is_right.mean():.1%} of {len(cases)} right")
    for low, high in ((0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 0.99), (0.99, 1)):
        band = (confidence > low) & (confidence <= high)
        print(
            f"{low} to {high}: {band.sum()} cases, {confidence[band].mean():.1%}, {is_right[band].mean():.1%}"
        )


def shape_rows(cases, ranker):
    """The features of the cases that are plainly one or the other, and which are of another shape."""
    rows, is_other = [], []
    for case in cases:
        best = case.agreement.max()
        limit = GOOD if case.family in SHAPES else POOR if case.family == "regions" else -1
        if best < limit or (best >= GOOD and case.family != "tangles"):
            table = candidate_table(case.spaces)
            rows.append(shape_row(table, int(ranker(table).argmax()), case.spaces))
            is_other.append(best < GOOD)
    return stacked(rows), np.array(is_other)


def fit_shapes(cases, held_out, ranker):
    table, is_other = shape_rows(cases, ranker)
    ones = np.ones(len(is_other), int)
    scorer = fit(table, ones, lambda scores, rows, _: expit(scores) - is_other[rows], n_networks=1, epochs=40)
    table, is_other = shape_rows(held_out, ranker)
    named = scorer(table) > 0
    print(
        f"Other shapes, held out: {named[is_other].mean():.1%} named, {named[~is_other].mean():.2%} wrongly"
    )
    return scorer


def as_json(scorers):
    """With one input, or one input's weights, to a line."""
    saved = {
        name: {
            "inputs": scorer.inputs,
            "networks": [
                [(layer.astype(float).round(3) + 0).tolist() for layer in each] for each in scorer.networks
            ],
        }
        for name, scorer in scorers.items()
    }
    return json.dumps(saved, separators=(",", ":")).replace("],", "],\n") + "\n"


def traceable(cases):
    return [case for case in cases if case.agreement.max() >= (GOOD if case.family in SHAPES else POOR)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--cache", type=Path, help="keeps the evidence, to try other features or networks on it"
    )
    numbers = [i * SERIES // BATCH + j for i, count in enumerate(CASES) for j in range(count // BATCH)]
    with ProcessPoolExecutor() as pool:
        cases = list(chain(*pool.map(partial(batch, cache=parser.parse_args().cache), numbers)))
    seen = [case for case in cases if case.seed % HELD_OUT]
    held_out = [case for case in cases if not case.seed % HELD_OUT]
    with single_threaded_blas():
        ranker = fit_ranker(traceable(seen))
        calibrate(ranker, traceable(held_out))
        MODEL.write_text(as_json({"k": ranker, "other_shape": fit_shapes(seen, held_out, ranker)}))
    golden.write()
