"""How sure the scorers may be, from cases that they have not seen."""

import numpy as np
from ranking import probabilities

from whichk.verdict.features import candidate_table
from whichk.verdict.network import NEARLY


def sharpness(judged):
    """The best factor for the scores, from pairs of a case and scorers that have not seen it."""
    cases, tables = [case for case, _ in judged], [candidate_table(case.spaces) for case, _ in judged]
    scores = np.concatenate(
        [own.judged(table, case.spaces)[0][:, 0] for (case, own), table in zip(judged, tables, strict=True)]
    )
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
