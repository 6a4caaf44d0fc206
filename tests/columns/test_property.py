"""Nothing that tables ordinarily hold may change the number of clear groups."""

import os

import numpy as np
from columns.tables import mixture, spoiled

import whichk

N_TABLES = int(os.environ.get("WHICHK_SPOILED_TABLES", "60"))


def test_codes_blanks_and_typing_errors_leave_k_unchanged():
    wrong = {}
    for seed in range(N_TABLES):
        rng = np.random.default_rng([15, seed])
        values, k = mixture(rng)
        result = whichk.choose_k(spoiled(rng, values), n_jobs=1)
        if result.k != k:
            wrong[seed] = result.confidence
    assert len(wrong) <= 0.02 * N_TABLES, wrong
    assert max(wrong.values(), default=0) < 0.9, wrong
