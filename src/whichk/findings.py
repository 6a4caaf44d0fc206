"""The plain record of what was found. Plots and the report read it; `Result` adds the ways to show and keep it."""

from dataclasses import dataclass

import numpy as np

from whichk.data import Table
from whichk.fitting.fits import Fits
from whichk.fitting.sample import Sample
from whichk.fitting.study import Study
from whichk.methods import Curve
from whichk.verdict.request import Request


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    k: int
    confidence: float | None
    structure: str
    candidates: list[tuple[int, float | None]]
    segments: int
    reasons: list[str]
    notes: list[str]
    strays: (
        np.ndarray
    )  # positions in the input of scattered, far-off rows; on large data, those in the sample
    curves: dict[str, Curve]
    skipped: dict[str, str]  # why each of the other methods could not run
    fits: Fits  # over all rows
    study: Study  # `study.points` and `study.labels` are row for row those of `sample`
    sample: Sample  # in the input's units, with missing cells filled in
    table: Table
    request: Request
