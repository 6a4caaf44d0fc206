"""What the verdict measures and concludes on a few seeded tables.

Training writes the record. A test gathers it again, and so fails if the evidence changes without retraining.
"""

import json
from pathlib import Path

import numpy as np
from cases import views_of

from whichk.engines.threads import Workers, single_threaded_blas
from whichk.verdict.draw import CORE_ROWS, Draw
from whichk.verdict.features import candidate_table, with_contrasts
from whichk.verdict.network import weigh

RECORD = Path(__file__).parents[1] / "tests/verdict/golden.json"
TOP = 6


def tables():
    """Each has one best fit at its own k, so that another CPU's rounding leads to the same figures there."""
    rng = np.random.default_rng(0)
    groups = np.arange(450) % 3
    touching = np.array([[0, 0], [4.5, 0], [2, 9]])[groups] + rng.normal(size=(450, 2))
    yield "touching", touching, 3
    yield "amounts", np.exp(touching / 3) * [1, 400], 3
    yield "wide", 0.5 * rng.normal(size=(3, 80))[groups] + rng.normal(size=(450, 80)), 3


def observed(X, k):
    """The features of each scaling at k, and the probability of each k."""
    workers = Workers(1)
    with single_threaded_blas():
        measured = Draw(views_of(X, 0, workers)[1], CORE_ROWS, 0, 0, workers).extend(TOP).measured
    table = with_contrasts(candidate_table(measured), measured)
    found = dict(zip(table.names, table.values[table.ks == k].T, strict=True))
    return found | {"probabilities": weigh(measured).by_k}


def write(path=RECORD):
    lines = (
        f'"{table} {name}": {json.dumps([float(f"{value:.4g}") for value in values])}'
        for table, X, k in tables()
        for name, values in observed(X, k).items()
    )
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
