"""What the verdict measures and concludes on a few seeded tables.

Training writes the record. A test gathers it again, and so fails if the evidence changes without retraining.
"""

import json
from pathlib import Path

import numpy as np

from whichk.data import prepare
from whichk.data.columns.scalings import Columns
from whichk.engines.threads import Workers, single_threaded_blas
from whichk.fitting.sample import draw_sample
from whichk.verdict.features import candidate_table
from whichk.verdict.network import weigh
from whichk.verdict.search import Trial, gather

RECORD = Path(__file__).parents[1] / "tests/verdict/golden.json"


def tables():
    """Each has one best fit at its own k, so that another CPU's rounding leads to the same figures there."""
    rng = np.random.default_rng(0)
    groups = np.arange(450) % 3
    touching = np.array([[0, 0], [4.5, 0], [2, 9]])[groups] + rng.normal(size=(450, 2))
    yield "touching", touching, 3
    yield "amounts", np.exp(touching / 3) * [1, 400], 3
    yield "wide", 1.2 * rng.normal(size=(3, 30))[groups] + rng.normal(size=(450, 30)), 3


def observed(X, k):
    """The features of each scaling at k, and the probability of each k up to 5."""
    table, workers = prepare(X), Workers(1)
    with single_threaded_blas():
        sample = draw_sample(table.rows, 0, workers)
        spaces = Columns(sample.values, sample.weights, table.schema).spaces("auto", "auto")
        trials = [Trial(space, sample, 0, workers) for space in spaces]
        gather(trials, lambda: [k] * len(trials), workers)
    measured = [trial.measured for trial in trials]
    features = candidate_table(measured)
    found = {name: column[features["k"] == k] for name, column in features.items()}
    return found | {"probabilities": weigh(measured).by_k[:5]}


def write(path=RECORD):
    lines = (
        f'"{table} {name}": {json.dumps([float(f"{value:.4g}") for value in values])}'
        for table, X, k in tables()
        for name, values in observed(X, k).items()
    )
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    write()
