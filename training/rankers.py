"""The scorers that rank the candidates: which cases each learns from, and for how long."""

from collections import Counter

import numpy as np
from cases import FAIR
from networks import fit, fresh, together

from whichk.verdict.network import is_few

NETWORKS = 5  # in each scorer
# Few steps on real data, and for the specialist a strong decay: else the networks learn the sources by heart.
FIRST_STEPS, REAL_STEPS, SPECIALIST_STEPS = 5000, 700, 450
SPECIALIST_DECAY = 2
# Of the cases in the steps on real data. All real sources have classes, which most tables that users bring
# have not, so the simulations of one varied population get a share of their own.
SHARES = {"": 0.32, "people": 0.12, "remarks": 0.015, "tables": 0.36, "texts": 0.15, "words": 0.09}
WELL_RECOVERED, BARELY_RECOVERED = 0.9, 0.4  # an agreement; what a case at `FAIR` counts for beside one there


def first_network(lessons, cases, number, steps=FIRST_STEPS):
    """From simulations alone, so that it has seen no real source."""
    rng = np.random.default_rng([0, number])
    chances = np.array([not case.source and not case.is_held_out for case in cases], float)
    return _fitted(fresh(lessons.encoded.shape[1], 2, rng), lessons, chances, steps, rng)


def general_without(lessons, cases, networks, sources, steps=REAL_STEPS):
    """The first networks, trained further on simulations and real data together."""
    kinds = np.array([case.family if case.family in SHARES else "" for case in cases])
    chances, rng = _chances(cases, sources, evenness=0.3), np.random.default_rng(1)
    for kind in set(kinds):
        chances[kinds == kind] *= SHARES[kind] / (chances[kinds == kind].sum() or 1)
    tuned = [_fitted(network, lessons, chances, steps, rng) for network in networks]
    return together(lessons.scales, tuned)


def suits_specialist(case):
    return case.family == "tables" and is_few(case.k)


def specialist_without(lessons, cases, sources, steps=SPECIALIST_STEPS):
    """From the cases that suit it alone, and more from those whose classes are plainly their clusters."""
    chances, rng = _chances(cases, sources, evenness=0.65), np.random.default_rng(3)
    chances *= np.interp([case.recovered for case in cases], (FAIR, WELL_RECOVERED), (BARELY_RECOVERED, 1))
    starts = [fresh(lessons.encoded.shape[1], 2, rng) for _ in range(NETWORKS)]
    networks = [_fitted(start, lessons, chances, steps, rng, decay=SPECIALIST_DECAY) for start in starts]
    return together(lessons.scales, networks)


def _chances(cases, without, evenness):
    """How often each case is drawn. At an `evenness` of 1, a source with many cases counts for no more."""
    counts = Counter((case.family, case.source) for case in cases)
    sizes = np.array([counts[case.family, case.source] if case.source else 1.0 for case in cases])
    return sizes**-evenness * [case.teaches(without) for case in cases]


def _fitted(network, lessons, chances, steps, rng, **options):
    return fit(network, lessons.encoded, lessons.lengths, chances, lessons.gradient, steps, rng, **options)
