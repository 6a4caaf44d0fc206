"""Which rungs of a ladder to visit, and in what order."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

import numpy as np

Route = list[tuple[int, int]]  # steps from the fit at one k to a fit at another

SPARE_RUNGS = 2  # so that the top k, too, can be reached from above
SPARE_SHARE = 0.15  # groups may still share a centre until so many more have been added
MAX_STRIDE = 1.5  # the most that one step multiplies the centres by
EVERY_K_UP_TO = 50  # a longer range is fitted in strides
FIRST_KS, STRIDE, AROUND = 20, 1.2, 1  # which keep every k to the first, and so many around each candidate
REVISITED = 4  # old rungs just below new ones, which often gain from them


def strided(low: int, high: int, factor: float) -> list[int]:
    """From `low` to `high`, with each k at most `factor` times the last, or else the next."""
    ks = [low]
    while ks[-1] < high:
        ks.append(min(high, max(ks[-1] + 1, int(ks[-1] * factor))))
    return ks


def ks_to_fit(top: int, candidates: Iterable[int]) -> list[int]:
    """Enough k up to `top` to draw its curves, and all of those that decide the answer."""
    if top <= EVERY_K_UP_TO:
        return list(range(1, top + 1))
    return sorted({*range(1, FIRST_KS), *strided(FIRST_KS, top, STRIDE), *around(candidates, top)})


def around(candidates: Iterable[int], top: int) -> set[int]:
    return {k for each in candidates for k in range(max(1, each - AROUND), min(top, each + AROUND) + 1)}


@lru_cache(64)
def plan(held: tuple[int, ...], wanted: frozenset[int], limit: int, thorough: bool) -> tuple[Route, Route]:
    """The route that brings a ladder from the `held` k to the `wanted` ones, and that for a further round.

    Each new k is first reached from the side of the nearer held one, and then from the other.
    """
    old, asked = np.array(sorted(held)), {min(int(k), limit) for k in wanted}
    if (top := max(asked, default=0)) + SPARE_RUNGS > old[-1]:
        is_stride = top > old[-1] and top - 1 not in {*asked, old[-1]}
        asked |= {min(limit, top + spare + 1) for spare in range(SPARE_RUNGS)}
        if is_stride or (thorough and top > EVERY_K_UP_TO):
            asked.add(min(limit, top + int(SPARE_SHARE * top)))
    new = asked - set(old.tolist())
    if not new:
        return [], []
    places = {k: int(np.searchsorted(old, k)) for k in new}
    from_above = {k for k, i in places.items() if i < len(old) and old[i] * old[i - 1] < k * k}
    for low, high in pairwise(sorted({*old.tolist(), *new})):
        if high in new and high not in from_above:
            new |= set(strided(low, high, MAX_STRIDE)[1:])
    rungs = sorted({*old.tolist(), *new})
    pairs = list(pairwise(rungs))
    near = new | {k - back for k in new for back in range(1, REVISITED + 1)}
    up = [(low, high) for low, high in pairs if high <= max(low + 1, MAX_STRIDE * low)]
    down = [(high, low) for low, high in pairs[::-1] if low in near and low > 1]
    first = [step for step in down if step[1] in from_above]
    first += [step for step in up if step[1] in new]
    first += [step for step in down if step[1] not in from_above]
    return first, [step for step in up if step[1] in near] + down
