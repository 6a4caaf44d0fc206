"""Fit the verdict's networks on simulations and real data, and write src/whichk/verdict/weights.npz.

    python training/train.py REAL_FOLDER [--cache FOLDER]

For each real source, the cache also gets weights that were fitted without it: see benchmarks/real.py.
"""

import argparse
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import golden
import numpy as np
from gather import gathered
from networks import fit, fresh, input_scales, together
from ranking import Lessons, probabilities, stacked
from scipy.special import expit
from simulate import SHAPES

from whichk.engines.threads import single_threaded_blas
from whichk.verdict.features import candidate_table, shape_row
from whichk.verdict.network import NEARLY, WEIGHTS

HELD_OUT = 10  # every tenth simulation checks the fit instead of shaping it
POOR, FAIR, GOOD = 0.45, 0.66, 0.7  # agreement of k-means with the true groups
NETWORKS, FIRST_STEPS, REAL_STEPS, SHAPE_STEPS = 5, 4000, 800, 3000
# Of the cases in the steps on real data. All real sources have classes, which most tables that users bring
# have not, so the simulations of one varied population get a share of their own.
SHARES = {"": 0.32, "people": 0.12, "remarks": 0.015, "tables": 0.46, "texts": 0.15, "words": 0.09}
LOOKALIKES = ("people", "purchases", "needles")  # flat or bent, yet no other shape
NEVER_SEEN = ("penguins",)  # the README's example


def is_traceable(case):
    """Whether k-means can find the case's groups. One class that falls into clear parts teaches nothing."""
    if not case.source:
        return case.recovered >= (GOOD if case.family in SHAPES else POOR)
    has_parts = any((space.stacked(["islands"])[0] == space.ks)[1:5].any() for space in case.spaces)
    return case.recovered >= FAIR and not (case.k == 1 and has_parts)


def chances_of(cases, without):
    """How often each case is drawn. A source with more cases counts for more, but not in proportion."""
    kinds = np.array([case.family if case.family in SHARES else "" for case in cases])
    counts = Counter((case.family, case.source) for case in cases)
    chances = np.array([counts[case.family, case.source] ** -0.3 if case.source else 1.0 for case in cases])
    chances *= [case.source not in without if case.source else case.seed % HELD_OUT > 0 for case in cases]
    for kind in set(kinds):
        chances[kinds == kind] *= SHARES[kind] / (chances[kinds == kind].sum() or 1)
    return chances


def first_network(lessons, cases, number, steps=FIRST_STEPS):
    """From simulations alone, so that it has seen no real source."""
    rng = np.random.default_rng([0, number])
    chances = np.array([not case.source and case.seed % HELD_OUT > 0 for case in cases], float)
    return fit(
        fresh(lessons.encoded.shape[1], 2, rng),
        lessons.encoded,
        lessons.lengths,
        chances,
        lessons.gradient,
        steps,
        rng,
    )


def ranker_without(lessons, cases, networks, sources, steps=REAL_STEPS):
    """A few steps only: with more, the networks learn the sources by heart, and do worse on new ones."""
    chances, rng = chances_of(cases, sources), np.random.default_rng(1)
    tuned = [
        fit(network, lessons.encoded, lessons.lengths, chances, lessons.gradient, steps, rng)
        for network in networks
    ]
    return together(lessons.scales, tuned)


def calibration(judged):
    """The best factor for the scores, from pairs of a case and a ranker that has not seen it."""
    cases, tables = [case for case, _ in judged], [candidate_table(case.spaces) for case, _ in judged]
    scores = np.concatenate([ranker(table)[:, 0] for (_, ranker), table in zip(judged, tables, strict=True)])
    ks, lengths = (
        np.concatenate([table.ks for table in tables]),
        np.array([len(table.ks) for table in tables]),
    )
    truth = np.array([min(case.k, table.ks.max()) for case, table in zip(cases, tables, strict=True)])
    owners, is_real = np.arange(len(cases)), np.array([bool(case.source) for case in cases])

    def by_k(factor):
        chances = np.zeros((len(cases), ks.max() + 1))
        np.add.at(chances, (owners.repeat(lengths), ks), probabilities(factor * scores, lengths))
        return chances

    weights = np.where(is_real, 1 / is_real.sum(), 1 / (~is_real).sum())
    factor = max(
        np.arange(0.5, 1.3, 0.02), key=lambda each: weights @ np.log(by_k(each)[owners, truth] + 1e-4)
    )
    answers, confidence = by_k(factor).argmax(axis=1), by_k(factor).max(axis=1)
    is_right = abs(answers - truth) <= NEARLY * truth * is_real
    for name, own in (("Real", is_real), ("Simulated", ~is_real)):
        print(f"{name}, unseen: {is_right[own].mean():.1%} of {own.sum()} right; factor {factor:.2f}")
        for low, high in ((0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1)):
            if (band := own & (confidence > low) & (confidence <= high)).any():
                print(
                    f"  {low} to {high}: {band.sum()} cases, {confidence[band].mean():.1%} sure, "
                    f"{is_right[band].mean():.1%} right"
                )
    return factor


def shape_lessons(cases, ranker):
    """The features of the cases that are plainly one or the other, and which are of another shape."""
    rows, is_other, kept = [], [], []
    for case in cases:
        limit = GOOD if case.family in SHAPES else POOR if case.family == "regions" else -1
        if case.recovered < limit or (case.recovered >= GOOD and case.family != "tangles"):
            table = candidate_table(case.spaces)
            rows.append(shape_row(table, int(ranker(table)[:, 0].argmax()), case.spaces))
            is_other.append(case.recovered < GOOD)
            kept.append(case)
    return stacked(rows), np.array(is_other), kept


def shape_scorer(table, is_other, cases, without, steps=SHAPE_STEPS):
    scales, rng = input_scales(table), np.random.default_rng(2)
    chances = np.array(
        [case.source not in without if case.source else case.seed % HELD_OUT > 0 for case in cases], float
    )
    chances *= [1 + 2 * (case.family in LOOKALIKES) for case in cases]
    network = fit(
        fresh(len(table.names), 1, rng), scales.encoded(table), np.ones(len(cases), int), chances,
        lambda scores, rows, _: expit(scores) - is_other[rows, None], steps, rng,
    )  # fmt: skip
    return together(scales, [network])


def write(path, ranker, shapes, factor):
    layers = [*ranker.layers[:-1], ranker.layers[-1] * np.float32([factor, 1])]
    arrays = {}
    for job, scorer in {"k": ranker._replace(layers=layers), "other_shape": shapes}.items():
        arrays |= {f"{job}.{part}": getattr(scorer, part) for part in ("names", "centers", "spreads")}
        arrays |= {f"{job}.layer{i}": layer.astype(np.float16) for i, layer in enumerate(scorer.layers)}
    path.parent.mkdir(exist_ok=True)
    np.savez_compressed(path, **arrays)


def _forked(function, items):
    """Forked workers share the lessons, which are too large to send."""
    global _task
    _task = function
    with ProcessPoolExecutor(mp_context=get_context("fork")) as pool:
        return list(pool.map(_run, items))


def _run(item):
    return _task(item)


def train(everything, store):
    cases = [case for case in everything if is_traceable(case)]
    lessons, sources = Lessons.of(cases), sorted({case.source for case in cases} - {""})
    networks = _forked(partial(first_network, lessons, cases), range(NETWORKS))
    left_out = [{*NEVER_SEEN}, *({source, *NEVER_SEEN} for source in sources)]
    rankers = dict(
        zip(["", *sources], _forked(partial(ranker_without, lessons, cases, networks), left_out), strict=True)
    )
    factor = calibration(
        [(case, rankers[case.source]) for case in cases if case.source or not case.seed % HELD_OUT]
    )
    table, is_other, shaped = shape_lessons(everything, rankers[""])
    shapes = _forked(partial(shape_scorer, table, is_other, shaped), left_out)
    named, unseen = (
        shapes[0](table)[:, 0] > 0,
        np.array([not case.source and not case.seed % HELD_OUT for case in shaped]),
    )
    print(
        f"Other shapes, unseen: {named[unseen & is_other].mean():.1%} named, "
        f"{named[unseen & ~is_other].mean():.2%} wrongly"
    )
    for (source, ranker), shape in zip(rankers.items(), shapes, strict=True):
        write(store / "without" / f"{source}.npz" if source else WEIGHTS, ranker, shape, factor)
    golden.write()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("real", type=Path, help="labelled tables and texts, laid out as sources.py says")
    parser.add_argument(
        "--cache", type=Path, default=Path("build/training"), help="keeps the evidence between runs"
    )
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)
    with single_threaded_blas():
        train(gathered(args.real, args.cache), args.cache)
