"""What it takes to be a method."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

import numpy as np

from whichk.fitting.study import Study


class CannotRun(ValueError):
    """Raised by a method that does not apply. Its message is reported, and the other methods go on."""


@dataclass(frozen=True, eq=False)
class Curve:
    """One method's judgement of every k in `study.ks`."""

    scores: np.ndarray  # NaN where undefined
    pick: int | None
    errors: np.ndarray | None = None  # a standard error or spread for each k
    title: str = ""  # for people: "Gap statistic"
    reading: str = ""  # two sentences on how to read the curve
    notes: tuple[str, ...] = ()  # such as the sample that it worked on
    details: Mapping[str, Any] = field(default_factory=dict)  # further curves and figures, by name
    favourite: int | None = None  # the pick if every k were allowed


@runtime_checkable
class Method(Protocol):
    @property
    def name(self) -> str:
        """Snake case; the key in `scores`, `errors` and `picks`."""

    def evaluate(self, study: Study) -> Curve: ...
