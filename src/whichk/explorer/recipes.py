"""The generated data behind a demo, and its clusterings."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from whichk.choose import choose_k
from whichk.datasets import GENERATORS, Dataset, count_groups
from whichk.engines.rows import ArrayRows
from whichk.engines.threads import single_threaded_blas
from whichk.explorer import limits
from whichk.fitting.kmeans import sweep
from whichk.fitting.passes import labels_under
from whichk.fitting.study import over_every_k
from whichk.methods import evaluate
from whichk.result.result import Result

KEPT = 8  # datasets
NOTICEABLE = 0.02  # a fit this share above the best is worse, rather than just different


class Recipe(NamedTuple):
    shape: str
    clusters: int
    rows: int
    spread: float
    seed: int

    @classmethod
    def of(cls, query: Mapping[str, str]) -> "Recipe":
        numbers = (limits.number({"clusters": 1, **query}, name) for name in cls._fields[1:])
        return cls(limits.choice(query, "shape", GENERATORS), *numbers)

    def make(self) -> Dataset:
        return GENERATORS[self.shape](self.clusters, self.rows, spread=self.spread, random_state=self.seed)

    @property
    def top(self) -> int:
        return max(10, self.clusters + 3)

    @property
    def right_answers(self) -> list[int]:
        """The true k, and then the number of groups if the clusters come in several."""
        groups = count_groups(self.clusters) if self.shape == "nested" else 1
        return [1 if self.shape == "no_clusters" else self.clusters, *[groups] * (groups > 1)]

    @property
    def truth(self) -> str:
        k, *groups = self.right_answers
        return f"The true k is {k}{f', or {groups[0]} if you count the groups' if groups else ''}."


@lru_cache(KEPT)
def result_of(recipe: Recipe) -> Result:
    """whichk's answer, over plain k-means as the demos teach it: the lowest WCSS, with no row set aside."""
    points, ks = recipe.make().X, range(1, recipe.top + 1)
    result, fits = choose_k(points, ks, scale="none", columns=[0, 1]), sweep(points, ks)
    if not len(result.strays) and (result.wcss <= (1 + NOTICEABLE) * fits.wcss).all():
        return result
    with single_threaded_blas():
        centers = [fits[k].centers for k in ks]
        labels = labels_under(ArrayRows(result.sample.values), fits.space, centers, fits.workers)
        nobody = result.study.outliers[:0]
        study = replace(result.study, **over_every_k(fits), labels=labels, outliers=nobody, _shared={})
        curves = evaluate(result.request.methods, study)[0]
    return replace(result, fits=fits, study=study, curves=curves, strays=result.strays[:0])
