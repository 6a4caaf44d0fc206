"""What the user asked for, checked once."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from whichk.data.scalings import METRICS, SCALES
from whichk.methods import Method


@dataclass(frozen=True, eq=False)
class Request:
    allowed: np.ndarray | None  # the values of k, sorted
    methods: list[Method]
    by_vote: bool  # the user named the methods, so they decide, rather than the weighed evidence
    scale: str
    metric: str
    min_cluster_size: float | None
    max_cluster_size: float | None
    seed: int

    def __post_init__(self) -> None:
        for name, value, choices in (("scale", self.scale, SCALES), ("metric", self.metric, METRICS)):
            if not isinstance(value, str) or value not in choices:
                raise ValueError(f"{name}={value!r} is not known. Use one of: {', '.join(choices)}.")
        for name in ("min_cluster_size", "max_cluster_size"):
            size = getattr(self, name)
            if size is not None and (
                not isinstance(size, Real) or isinstance(size, bool) or not float(size) > 0
            ):
                raise ValueError(f"{name}={size!r} must be a number of rows, or a fraction of them above 0.")

    def size_limits(self, n_rows: float) -> tuple[float, float]:
        """In rows. A float of at most 1 is a fraction."""
        low, high = (
            default
            if size is None
            else size * n_rows
            if size <= 1 and not isinstance(size, int | np.integer)
            else size
            for size, default in ((self.min_cluster_size, 0), (self.max_cluster_size, np.inf))
        )
        if low > min(high, n_rows):
            limit = (
                f"max_cluster_size={self.max_cluster_size}"
                if low > high
                else f"the {n_rows:,.0f} rows there are"
            )
            raise ValueError(f"min_cluster_size={self.min_cluster_size} is more than {limit}. Lower it.")
        return low, high
