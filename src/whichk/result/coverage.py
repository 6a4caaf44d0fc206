"""Choosing k by a need: the fewest centres that bring a share of the rows within some distance of one."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from whichk.data import Table
from whichk.data.columns.space import Space
from whichk.engines.rows import Block
from whichk.fitting.fits import Fits
from whichk.fitting.kmeans import MAX_K
from whichk.fitting.sample import Sample
from whichk.request import Need, Request
from whichk.result.distances import to_nearest
from whichk.result.other_k import widened
from whichk.verdict.decision import feasible_ks
from whichk.verdict.finish import Finished
from whichk.wording import counted

LEAP = 1.5
# Coverage can dip as k grows, so up to SCANNED smaller k are tried, until one falls short by more than DIP.
SCANNED, DIP = 16, 0.02
ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Coverage:
    """The share of all rows that lie within `max_distance` of their centre, at each of `ks`."""

    max_distance: float
    target: float
    unit: str  # "km" or ""
    ks: np.ndarray
    shares: np.ndarray
    k: int  # the smallest allowed k that reaches the target

    @property
    def reach(self) -> str:
        return f"{self.max_distance:,.15g} {self.unit}".strip()

    @property
    def goal(self) -> str:
        return f"{self.target * 100:.10g}% of the rows within {self.reach} of a centre"

    @property
    def sentence(self) -> str:
        share = dict(zip(self.ks.tolist(), self.shares.tolist(), strict=True))
        is_short = share.get(self.k - 1, 1) < self.target - ROUNDING  # else a limit ruled that k out
        fewer = f" k = {self.k - 1} brings {_floored(share[self.k - 1])}." if is_short else ""
        return f"You asked for {self.goal}, and k = {self.k} brings {_floored(share[self.k])}.{fewer}"


def by_place_alone(table: Table) -> Table:
    """`table` with no weight on the columns beside its places, as a distance in km is not about those."""
    schema = table.schema
    if not (halves := {name for pair in schema.coordinates for name in pair}):
        return table
    others = {name: 0.0 for name in schema.columns if name not in halves}
    return replace(table, schema=replace(schema, weights=others | schema.weights))


def meeting(need: Need, finished: Finished, sample: Sample, request: Request) -> tuple[Finished, Coverage]:
    """`finished`, fitted on until the need is met, and with that k as the only one allowed."""
    fits, study = finished.fits, finished.study
    shares: dict[int, float] = {}
    n_distinct = len(np.unique(study.points, axis=0))
    limit = len(study.ks) if request.allowed is not None else min(MAX_K, n_distinct)
    while True:
        study.workers.report(f"Measuring the coverage up to k = {len(study.ks)}")
        shares |= _shares(fits, [k for k in fits.by_k if k not in shares], need.max_distance)
        skipped = [k for k in study.unions if request.allowed is None or k in request.allowed]
        allowed = sorted([*feasible_ks(fits, request).tolist(), *skipped])
        enough = min((k for k in allowed if shares.get(k, 0) >= need.coverage - ROUNDING), default=None)
        if enough is None and len(study.ks) < limit:
            wanted = min(limit, int(LEAP * len(study.ks)) + 1)
        elif enough is None or not (wanted := _worth_trying(enough, allowed, shares, need.coverage)):
            break
        fits, study = widened(fits, study, sample, wanted)
    ks = np.array(sorted(shares))
    unit = "km" if fits.space.in_km else ""
    coverage = Coverage(*need, unit, ks, np.array([shares[k] for k in ks]), enough or 0)
    if enough is None:
        best = max((k for k in allowed if k in shares), key=shares.__getitem__)
        more = "" if request.allowed is None else ", or allow a larger k"
        more += ", or loosen the limits on cluster sizes" * bool(
            request.min_cluster_size or request.max_cluster_size
        )
        raise ValueError(
            f"No k up to {allowed[-1]:,} brings {coverage.goal}: the best is {_floored(shares[best])}, "
            f"with {counted(best, 'centre')}. Raise max_distance or lower coverage{more}."
        )
    study = replace(study, allowed=np.array([enough]), candidates=[enough])
    return finished._replace(fits=fits, study=study, top=len(study.ks)), coverage


def _worth_trying(enough: int, allowed: list[int], shares: dict[int, float], target: float) -> int:
    """A skipped k below `enough` that may also reach the target, or 0."""
    below = [k for k in allowed if k < enough]
    short = max((k for k in below if k in shares), default=0)
    if untried := [k for k in below if k > short]:
        return untried[len(untried) // 2]
    for k in below[::-1][:SCANNED]:
        if k not in shares:
            return k
        if shares[k] < target - DIP:
            break
    return 0


def _shares(fits: Fits, ks: list[int], max_distance: float) -> dict[int, float]:
    count = partial(_count, space=fits.space, fits=[fits[k].centers for k in ks], max_distance=max_distance)
    total, *within = np.sum(list(fits.rows.map(count, fits.workers)), axis=0).tolist()
    return {k: weight / total for k, weight in zip(ks, within, strict=True)}


def _count(block: Block, space: Space, fits: list[np.ndarray], max_distance: float) -> list[float]:
    """The weight of the rows that have a distance, and of those near enough under each fit."""
    values = space.apply(block.values)
    weights = np.ones(values.shape[0]) if block.weights is None else block.weights
    counts: list[Any] = []
    for centers in fits:
        distances = to_nearest(values, space, centers)
        counts.append(weights @ (distances <= max_distance * (1 + ROUNDING)))
    return [float(weights @ ~np.isnan(distances)), *counts]


def _floored(share: float) -> str:
    """A share that falls short must not be rounded up to the target."""
    return f"{np.floor(share * 1000 + 1e-9) / 10:g}%"
