"""The column-by-column figures, against plain loops over the clusters."""

from itertools import combinations

import numpy as np
import pytest

from whichk.fitting.stack import Stack
from whichk.fitting.valleys import nearest_others
from whichk.verdict.contrasts import CONTRASTS, LEAST_VARIANCE, PRIOR_ROWS, RIDGE, Contrasts

rng = np.random.default_rng(0)
LABELS = rng.integers(4, size=400)
X = 2 * rng.normal(size=(4, 5))[LABELS] + rng.normal(size=(400, 5)) @ rng.normal(size=(5, 5))


def contrasts_of(rows, labels):
    """The figures of a partition into four, which stands second in its stack."""
    stack = Stack([labels % 2, labels], [2, 4])
    pairs = np.array([(0, 1), *combinations(range(2, 6), 2)])
    curves = Contrasts(rows).of_several(stack, nearest_others(stack, stack.means(rows)), pairs)
    return {name: curve[1] for name, curve in curves.items()}


def test_the_figures_follow_their_formulas():
    scores = (X - X.mean(axis=0)) / X.std(axis=0)
    parts = [scores[c == LABELS] for c in range(4)]
    means, residuals = (
        np.array([part.mean(axis=0) for part in parts]),
        [part - part.mean(0) for part in parts],
    )
    within = np.cov(np.vstack(residuals).T, ddof=0) + LEAST_VARIANCE * np.eye(5)
    pooled = within.diagonal()
    variances = [
        ((part.var(axis=0) + LEAST_VARIANCE) * len(part) + PRIOR_ROWS * pooled) / (len(part) + PRIOR_ROWS)
        for part in parts
    ]
    tops, whitened, overlaps = [], [], []
    for a, b in combinations(range(4), 2):
        step, shared = means[a] - means[b], (variances[a] + variances[b]) / 2
        tops.append(np.max(abs(step) / np.sqrt(shared)))
        chance = 5 / len(parts[a]) + 5 / len(parts[b])
        whitened.append(step @ np.linalg.solve(within + RIDGE * np.diag(pooled), step) - chance)
        overlaps.append(
            np.mean(step**2 / shared / 8 + np.log(shared / np.sqrt(variances[a] * variances[b])) / 2)
        )
    leads = [
        np.max(np.maximum(own - rest.max(axis=0), rest.min(axis=0) - own) / np.sqrt(pooled))
        for own, rest in ((means[c], np.delete(means, c, axis=0)) for c in range(4))
    ]
    expected = {
        "column_fit": -np.log(variances)[LABELS].mean(),
        "independence": -np.log((within**2 / np.outer(pooled, pooled)).sum() / 5),
        "top_contrast": np.log(min(tops) + 0.1),
        "whitened_contrast": np.log(max(min(whitened), 1)),
        "least_overlap": np.log(min(overlaps) + 0.003),
        "signature": np.log(max(min(leads), 0) + 0.1),
    }
    found = contrasts_of(X, LABELS)
    assert set(found) == set(CONTRASTS)
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-5)


def test_units_offsets_and_constant_columns_change_nothing():
    other = np.c_[X * [1, 10, 1000, 0.1, 3] + 500, np.ones(400)]
    assert contrasts_of(other, LABELS) == pytest.approx(contrasts_of(X, LABELS), abs=1e-4)


def test_one_cause_that_splits_two_classes_shows_as_parallel():
    centers = np.array([[0, 0, 0], [4, 4, 0], [0, 9, 20], [4, 13, 20]])
    rows = centers[LABELS] + np.random.default_rng(1).normal(size=(400, 3))
    assert contrasts_of(rows, LABELS)["no_parallel"] < -0.98
