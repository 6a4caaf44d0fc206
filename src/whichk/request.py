"""What the user asked for, checked once."""

from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from whichk.data.columns.scalings import METRICS, SCALES
from whichk.fitting.clusterer import Clusterer
from whichk.fitting.kmeans import checked_ks, checked_seed
from whichk.methods import Method, resolve
from whichk.methods.rules import check_choice

DEFAULT_COVERAGE = 0.95


class Need(NamedTuple):
    """The share `coverage` of the rows must lie within `max_distance` of a centre."""

    max_distance: float
    coverage: float

    @classmethod
    def checked(cls, max_distance: Any, coverage: Any) -> "Need | None":
        if max_distance is None:
            if coverage is not None:
                raise ValueError("coverage needs max_distance: how near to a centre a row must be to count.")
            return None
        coverage = DEFAULT_COVERAGE if coverage is None else coverage
        if not _is_positive(max_distance) or max_distance == np.inf:
            raise ValueError(f"max_distance={max_distance!r} must be a number above 0.")
        if not _is_positive(coverage) or coverage > 1:
            raise ValueError(f"coverage={coverage!r} must be a share above 0 and up to 1, such as 0.95.")
        return cls(float(max_distance), float(coverage))


@dataclass(frozen=True, eq=False)
class Request:
    allowed: np.ndarray | None  # the values of k, sorted
    methods: list[Method]
    has_own_methods: bool
    scale: str
    metric: str
    min_cluster_size: float | None
    max_cluster_size: float | None
    clusterer: Clusterer | None
    seed: int
    need: Need | None = None

    @classmethod
    def checked(
        cls,
        k: Any,
        methods: Any,
        scale: str,
        metric: str,
        sizes: tuple[Any, Any],
        clusterer: Any,
        seed: Any,
        need: Need | None = None,
    ) -> "Request":
        check_choice("scale", scale, SCALES)
        check_choice("metric", metric, METRICS)
        for name, size in zip(("min_cluster_size", "max_cluster_size"), sizes, strict=True):
            if size is not None and not _is_positive(size):
                raise ValueError(f"{name}={size!r} must be a number of rows, or a fraction of them above 0.")
        if need and clusterer is not None:
            raise ValueError("max_distance is about the centres of k-means, so it cannot take a clusterer.")
        if need and scale == "auto":  # a distance is given in the input's units
            scale = "none"
        allowed = None if k is None else checked_ks(k)
        clusterer = None if clusterer is None else Clusterer(clusterer)
        return cls(
            allowed,
            resolve(methods),
            methods is not None,
            scale,
            metric,
            *sizes,
            clusterer,
            checked_seed(seed),
            need,
        )

    def only(self, k: int) -> "Request":
        """This request, with no other k allowed."""
        return replace(self, allowed=np.array([k]))

    @property
    def by_vote(self) -> bool:
        """Whether the methods decide, rather than the weighed evidence, which is about k-means."""
        return self.has_own_methods or self.clusterer is not None

    def size_limits(self, n_rows: float) -> tuple[float, float]:
        """The least and the most rows that a cluster may have."""
        low, high = (
            _in_rows(self.min_cluster_size or 0, n_rows),
            _in_rows(self.max_cluster_size or np.inf, n_rows),
        )
        if low > min(high, n_rows):
            limit = f"max_cluster_size={self.max_cluster_size}" if low > high else f"all {n_rows:,.0f} rows"
            raise ValueError(f"min_cluster_size={self.min_cluster_size} is more than {limit}. Lower it.")
        return low, high


def _is_positive(number: Any) -> bool:
    return isinstance(number, Real) and not isinstance(number, bool) and float(number) > 0


def _in_rows(size: float, n_rows: float) -> float:
    """A float of at most 1 is a fraction."""
    return size * n_rows if size <= 1 and not isinstance(size, Integral) else size
