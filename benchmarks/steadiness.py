"""Whether the answer depends on luck, on tables that have no true k.

    python benchmarks/steadiness.py FILE...

Each is run six times with another seed and order of rows, and six times on a random nine tenths of its rows.
"""

import sys
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import whichk

SEEDS = range(6)


def agreement(frame, share):
    """The share of runs with the commonest k and segments, and the mean adjusted Rand index of two runs."""
    results = [whichk.choose_k(frame.sample(frac=share, random_state=s), random_state=s) for s in SEEDS]
    answers, labels = [(r.k, r.segments) for r in results], [r.cut.predict(frame) for r in results]
    alike = [adjusted_rand_score(one, other) for one, other in combinations(labels, 2)]
    return max(map(answers.count, answers)) / len(answers), np.mean(alike)


if __name__ == "__main__":
    frames = [pd.read_csv(path) for path in sys.argv[1:]]
    for name, share in (("Another seed and order", 1), ("Nine tenths of the rows", 0.9)):
        same, labels = np.mean([agreement(frame, share) for frame in frames], axis=0)
        print(f"{name}: the same answer in {same:.1%}; labels agree to {labels:.1%}")
