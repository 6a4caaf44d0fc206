"""The Hopkins statistic (Hopkins & Skellam 1954): are the rows spread uniformly?"""

from dataclasses import dataclass

import numpy as np

from whichk.fitting.study import Study
from whichk.methods.protocol import CannotRun, Curve

MIN_PROBES, MAX_PROBES = 10, 500
MAX_ROWS = 20_000


@dataclass(frozen=True, kw_only=True)
class Hopkins:
    """The Hopkins statistic, reported as the score at k = 1. It picks no k."""

    name: str = "hopkins"

    def evaluate(self, study: Study) -> Curve:
        from scipy.special import betainc

        if study.cosine:
            raise CannotRun("It compares the rows with a filled box, which rows of unit length never are.")
        statistic, probes = hopkins_statistic(study.inliers.points, study.rng("hopkins"))
        return Curve(
            np.where(study.ks == 1, statistic, np.nan),
            None,
            title="Hopkins statistic",
            reading="It is near 0.5 for uniformly spread rows and near 1 for clumped ones. "
            "One clump is enough to raise it, so it does not choose k.",
            notes=(
                f"The statistic is {statistic:.2f}, from {probes} probes among distinct, unweighted rows.",
            ),
            details={"threshold": 0.5, "p_value": float(betainc(probes, probes, 1 - statistic))},
        )


def hopkins_statistic(points: np.ndarray, rng: np.random.Generator) -> tuple[float, int]:
    """The statistic, and the number of probes behind it."""
    from scipy.spatial import KDTree

    if len(points) > MAX_ROWS:
        points = points[rng.choice(len(points), MAX_ROWS, replace=False)]
    points = np.unique(points[:, np.ptp(points, axis=0) > 0], axis=0).astype(np.float64)
    if len(points) < MIN_PROBES:
        raise CannotRun(f"The Hopkins statistic needs at least {MIN_PROBES} distinct rows.")
    points = (points - points.min(axis=0)) / np.ptp(points, axis=0).max()
    (n, d), tree = points.shape, KDTree(points)
    probes = min(max(MIN_PROBES, n // 10), MAX_PROBES)
    from_rows = tree.query(points[rng.choice(n, probes, replace=False)], k=2)[0][:, 1]
    from_space = tree.query(rng.random((probes, d)) * points.max(axis=0))[0]
    unit = max(from_rows.max(), from_space.max())  # so that the power cannot overflow
    empty, filled = (((distances / unit) ** d).sum() for distances in (from_space, from_rows))
    return float(empty / (empty + filled)), probes
