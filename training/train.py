"""Fit the verdict's networks on simulations and real data, and write src/whichk/verdict/weights.npz.

    python training/train.py REAL_FOLDER [--cache FOLDER]

For each real source, the cache also gets weights that were fitted without it: see benchmarks/real.py.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import golden
import numpy as np
from calibration import sharpness
from cases import GOOD
from gather import gathered
from rankers import NETWORKS, first_network, general_without, specialist_without, suits_specialist
from ranking import Lessons
from sorters import Summaries, has_plain_shape

from whichk.engines.threads import single_threaded_blas
from whichk.verdict.network import WEIGHTS, Scorers, activations

NEVER_SEEN = ("penguins",)  # the README's example


def write(path, scorers):
    arrays = {"sharpness": scorers.sharpness}
    for job, scorer in zip(Scorers._fields, scorers[:-1], strict=False):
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


def _report_shapes(summaries, scorer):
    named = activations(scorer.layers, summaries.encoded)[-1].mean(axis=0)[:, 0] > 0
    unseen = np.array([case.is_held_out and has_plain_shape(case) for case in summaries.cases])
    is_other = np.array([case.recovered < GOOD for case in summaries.cases])
    print(
        f"Other shapes, unseen: {named[unseen & is_other].mean():.1%} named, "
        f"{named[unseen & ~is_other].mean():.2%} wrongly"
    )


def train(everything, store):
    cases = [case for case in everything if case.is_traceable]
    lessons, sources = Lessons.of(cases), sorted({case.source for case in cases} | {""})
    networks = _forked(partial(first_network, lessons, cases), range(NETWORKS))
    left_out = [{source, *NEVER_SEEN} - {""} for source in sources]
    generals = _forked(partial(general_without, lessons, cases, networks), left_out)
    summaries = Summaries.of(everything, generals[0])
    tables = list(filter(suits_specialist, cases))
    others = (
        partial(specialist_without, Lessons.of(tables, for_specialist=True), tables),
        summaries.likeness_without,
        summaries.other_shape_without,
    )
    fitted = zip(sources, generals, *(_forked(job, left_out) for job in others), strict=True)
    without = {source: Scorers(*each, sharpness=1) for source, *each in fitted}
    factor = sharpness([(case, without[case.source]) for case in cases if case.source or case.is_held_out])
    _report_shapes(summaries, without[""].other_shape)
    for source, scorers in without.items():
        write(store / "without" / f"{source}.npz" if source else WEIGHTS, scorers._replace(sharpness=factor))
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
