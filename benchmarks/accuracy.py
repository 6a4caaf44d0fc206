"""How often the verdict, and each classic rule on the same fits, finds the true k.

python benchmarks/accuracy.py [--public FOLDER] [--seed S] [--repeats R] [--misses]

FOLDER holds sets of Gagolewski's clustering benchmark suite and an index.tsv (see docs/verdict.md).
"""

import argparse
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from itertools import chain
from pathlib import Path

import numpy as np
from scenarios import generated, public

import whichk
from whichk.methods import DEFAULT, evaluate, resolve

MORE_RULES = ("calinski_harabasz", "davies_bouldin")
SURE = 0.9


def answers(case):
    result = whichk.choose_k(case.X, n_jobs=1)
    curves = result.curves | evaluate(resolve(MORE_RULES), result.study)[0]
    picks = {name: curves[name].pick if name in curves else None for name in (*DEFAULT, *MORE_RULES)}
    votes = Counter(pick for name, pick in picks.items() if pick and name != "aic")
    picks["vote of seven"] = min(votes, key=lambda k: (-votes[k], k))
    return picks | {"whichk": result.k}, result.confidence or 0, result.structure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--public", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--misses", action="store_true", help="list the wrong answers")
    args = parser.parse_args()
    cases = list(chain(generated(args.seed, args.repeats), public(args.public) if args.public else ()))
    right, sure, named = defaultdict(lambda: defaultdict(list)), [], defaultdict(list)
    with ProcessPoolExecutor() as pool:
        for case, (picks, confidence, structure) in zip(cases, pool.map(answers, cases), strict=True):
            is_suited, is_right = case.family != "not_kmeans", picks["whichk"] in case.accepted
            named[is_suited].append(structure == "other_shape")
            if args.misses and (named[is_suited][-1] == is_suited or (is_suited and not is_right)):
                print(
                    case.name,
                    case.X.shape,
                    case.accepted,
                    f"-> {picks['whichk']} at {confidence:.2f}",
                    structure,
                )
            if is_suited:
                sure += [is_right] * (confidence >= SURE)
                for rule, pick in picks.items():
                    right[rule][case.family].append(pick in case.accepted)
    print("| Rule |", " | ".join(right["whichk"]), "| Mean |\n|" + " --- |" * (len(right["whichk"]) + 2))
    for rule, families in right.items():
        shares = [100 * np.mean(flags) for flags in families.values()]
        print(f"| {rule} |", " | ".join(f"{share:.1f}" for share in (*shares, np.mean(shares))), "|")
    print(f"Sure: {len(sure) / len(named[True]):.1%} of answers, of which {np.mean(sure):.1%} are right.")
    print(f"Other shapes: {sum(named[False])} of {len(named[False])}; wrongly {np.mean(named[True]):.1%}.")
