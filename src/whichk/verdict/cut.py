"""The most useful number of segments, for rows without natural clusters."""

from typing import NamedTuple

import numpy as np

from whichk.data.columns.space import squared_norms
from whichk.engines.threads import Workers
from whichk.fitting.ladder import QUICK, Ladder
from whichk.fitting.passes import nearest_centers
from whichk.methods.agreement import best_matches

MAX_CUT = 8  # more segments than this are seldom of practical use
STABILITY, EVENNESS = 0.4, 0.3  # what each is worth, as a share of the variance explained
PER_SEGMENT, DEARER = 0.02, 0.003  # what k segments cost: the first times k, and the second times k squared
FITTED_ROWS, COMPARED_ROWS = 2000, 2000
POOLS, SETTLED_ERRORS = (8, 16, 32, 64), 3.5
FINALISTS = 12
FAR_OUT = 9  # times the squared distance from the middle that all but a few rows keep within


class Cut(NamedTuple):
    merits: dict[int, float]  # of each k that was compared
    labels: np.ndarray  # of the points, at the best of them

    def best(self, ks: np.ndarray) -> int:
        """Of `ks`; the lowest above 1 if none of them was compared."""
        compared = [k for k in ks.tolist() if k in self.merits]
        return max(compared, key=self.merits.__getitem__) if compared else int(ks[ks > 1].min(initial=ks[-1]))


NO_CUT = Cut({}, np.zeros(0, np.int32))


def practical_cut(
    points: np.ndarray, weights: np.ndarray, ks: np.ndarray, seed: int, workers: Workers
) -> Cut:
    """Of `ks`, the one that explains much of the variance with few, even segments that resamples share."""
    if not len(ks := ks[(ks > 1) & (ks <= MAX_CUT)]):
        return NO_CUT
    everyone, squares = points, squared_norms(points - np.median(points[:: len(points) // 1000 + 1], axis=0))
    kept = squares <= FAR_OUT * (np.quantile(squares, 0.98) or np.inf)
    points, weights = points[kept], weights[kept]
    ends, rng = weights.cumsum(), np.random.default_rng([seed, 8])

    def drawn(size: int, rng: np.random.Generator) -> np.ndarray:
        return points[np.searchsorted(ends, rng.random(size) * ends[-1])]

    def refit(rng: np.random.Generator) -> tuple[list[np.ndarray], np.ndarray]:
        """The centres of one bootstrap sample, and each k's merit by them and by a second one's."""
        ladders = [
            Ladder(drawn(min(len(points), FITTED_ROWS), rng), None, rng, workers).reach(ks.tolist(), QUICK)
            for _ in range(2)
        ]
        fits = [[ladder.centers(min(k, ladder.top)) for k in ks.tolist()] for ladder in ladders]
        return fits[0], _merits(drawn(COMPARED_ROWS, rng), fits[0], fits[1], ks)

    found: list[tuple[list[np.ndarray], np.ndarray]] = []
    for count in POOLS if len(ks) > 1 else (FINALISTS,):
        workers.report("Comparing cuts")
        found += workers.map(refit, rng.spawn(count - len(found)))
        merits = np.array([merit for _, merit in found])
        if has_sure_lead(merits, best := int(merits.mean(axis=0).argmax())):
            break
    ladder = Ladder(points, weights, rng, workers)
    for fits, _ in found[:FINALISTS]:
        ladder.adopt([fits[best]])
    [labels] = nearest_centers(everyone, [ladder.centers(ladder.top)])
    return Cut(dict(zip(ks.tolist(), merits.mean(axis=0).tolist(), strict=True)), labels)


def has_sure_lead(merits: np.ndarray, best: int) -> bool:
    """Whether column `best` leads every other by more than chance. `merits` has a row for each draw."""
    leads = merits[:, best, None] - merits
    return bool((leads.mean(axis=0) >= SETTLED_ERRORS * leads.std(axis=0) / np.sqrt(len(merits) - 1)).all())


def _merits(rows: np.ndarray, fits: list[np.ndarray], rivals: list[np.ndarray], ks: np.ndarray) -> np.ndarray:
    total, merits = squared_norms(rows - rows.mean(axis=0)).sum() or 1, np.zeros(len(ks))
    for i, (labels, others) in enumerate(
        zip(nearest_centers(rows, fits), nearest_centers(rows, rivals), strict=True)
    ):
        k, left = int(ks[i]), squared_norms(rows - fits[i][labels]).sum() / total
        evenness = min(1, 2 * k * np.bincount(labels, minlength=k).min() / len(rows))
        merits[i] = 1 - left + STABILITY * best_matches(labels, others, k)[0].mean() + EVENNESS * evenness
    return merits - (PER_SEGMENT + DEARER * ks) * ks
