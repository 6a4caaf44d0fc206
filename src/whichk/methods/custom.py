"""A plain function as a method."""

from collections.abc import Callable
from numbers import Real

import numpy as np

from whichk.fitting.study import Study
from whichk.methods import rules
from whichk.methods.protocol import Curve
from whichk.methods.subsample import draw


class Score:
    """Choose k by a function of your own, `function(points, labels) -> float`.

    It is called for each allowed k from 2, on the calling thread, with the rows as they were clustered.
    A large or weighted table gives it an unweighted sample.

    Parameters
    ----------
    function : callable
    best : "max" or "min"
    name : str, optional
        The function's own by default.
    """

    def __init__(
        self,
        function: Callable[[np.ndarray, np.ndarray], float],
        *,
        best: str = "max",
        name: str | None = None,
    ) -> None:
        if not callable(function):
            raise TypeError(f"function={function!r} must be a function of (points, labels).")
        rules.check_choice("best", best, ("max", "min"))
        self.function, self.best = function, best
        own_name = getattr(function, "__name__", "")
        self.name = name or (own_name if own_name.isidentifier() else "score")

    def __repr__(self) -> str:
        return f"Score({self.name}, best={self.best!r})"

    def evaluate(self, study: Study) -> Curve:
        sample = draw(study, len(study.points), narrow=False, with_outliers=True)
        scores = np.full(len(study.ks), np.nan)
        for k in study.allowed[study.allowed > 1]:
            value = self.function(sample.points.copy(), sample.labels_at(k).copy())
            if not isinstance(value, Real):
                raise TypeError(f"The method {self.name!r} must return a number, not {type(value).__name__}.")
            scores[k - 1] = value
        return Curve(
            scores,
            rules.highest(scores if self.best == "max" else -scores, study),
            title=self.name,
            reading=f"This score is your own. {'Higher' if self.best == 'max' else 'Lower'} is better.",
            notes=sample.notes,
            details={"best": self.best},
        )
