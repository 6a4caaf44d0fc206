"""The valleys between the clusters of the result, as measured on the core."""

from typing import NamedTuple

import numpy as np

from whichk.fitting.study import Study
from whichk.fitting.valleys import SURE_DIP, Valleys, find_valleys
from whichk.verdict.core import Core


class Borders(NamedTuple):
    closest: tuple[int, int]  # of the clusters that touch, if any do
    n_touching: int  # pairs of neighbours with no valley between them
    depth: float | None  # of the valley between the closest, if that is more than chance would make


class Change(NamedTuple):
    """What another k does: it joins two clusters, or splits one."""

    clusters: tuple[int, ...]
    has_valley: bool


def borders_at(core: Core, study: Study, k: int) -> Borders:
    valleys = _valleys(core, study, k)
    pair = np.lexsort((valleys.separation, valleys.parted))[0]
    depth = float(valleys.depth[pair, 0]) if valleys.surprise[pair, 0] > SURE_DIP else None
    a, b = valleys.pairs[pair].tolist()
    return Borders((a, b), int((~valleys.parted).sum()), depth)


def change_between(core: Core, study: Study, k: int, other: int) -> Change | None:
    """The starkest of the changes from k to `other`. None if that was not fitted, or is unrelated."""
    if other not in study.fitted:
        return None
    fine, coarse = max(k, other), min(k, other)
    cells = study.labels_at(fine).astype(np.intp) * coarse + study.labels_at(coarse)
    parent = np.bincount(cells, study.weights, fine * coarse).reshape(fine, coarse).argmax(axis=1)
    valleys = _valleys(core, study, fine)
    if not len(siblings := np.flatnonzero(np.equal(*parent[valleys.pairs].T))):
        return None
    pair = siblings[np.lexsort((valleys.separation[siblings], valleys.parted[siblings]))[-1]]
    clusters = valleys.pairs[pair] if other < k else parent[valleys.pairs[pair, :1]]
    return Change(tuple(clusters.tolist()), bool(valleys.parted[pair]))


def _valleys(core: Core, study: Study, k: int) -> Valleys:
    """A cluster that the core lacks lies far off, and so is parted from the others."""

    def measure() -> Valleys:
        labels = study.labels_at(k)[core.rows].astype(np.intp)
        found = find_valleys(core.points, labels, k)
        is_absent = (np.bincount(labels, minlength=k)[found.pairs] == 0).any(axis=1)
        return found._replace(
            parted=found.parted | is_absent, separation=np.where(is_absent, np.inf, found.separation)
        )

    return study.shared(("core valleys", k), measure)
