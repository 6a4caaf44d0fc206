"""What the methods that cluster resamples of the rows have in common."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from whichk.fitting.study import Study
from whichk.methods import rules
from whichk.methods.protocol import CannotRun
from whichk.methods.subsample import Subsample, check_max_rows, draw

MIN_ROWS = 6


@dataclass(frozen=True, kw_only=True)
class Resampling:
    n_resamples: int = 20
    max_rows: int | None = None

    def __post_init__(self) -> None:
        rules.check_count("n_resamples", self.n_resamples, 2)
        check_max_rows(self.max_rows)

    def _sample(self, study: Study) -> Subsample:
        sample = draw(study, self.max_rows)
        if len(sample.points) < MIN_ROWS:
            raise CannotRun(f"It needs at least {MIN_ROWS} rows to resample.")
        return sample

    def _repeat(
        self, study: Study, purpose: str, task: Callable[[np.random.Generator], np.ndarray]
    ) -> np.ndarray:
        return np.array(study.workers.map(lambda i: task(study.rng(purpose, i)), range(self.n_resamples)))


def mean_and_error(draws: np.ndarray, defined: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of (draws, K) scores and its standard error."""
    draws = np.where(defined, draws, np.nan)
    return draws.mean(axis=0), draws.std(axis=0, ddof=1) / np.sqrt(len(draws))
