"""Indices of one partition, as methods: each scores the clustering at every k from 2 and takes the best."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from whichk.engines.threads import Workers
from whichk.fitting.study import Study
from whichk.methods import pairwise, partition, rules
from whichk.methods.pairwise import Pairs
from whichk.methods.partition import Partition
from whichk.methods.protocol import CannotRun, Curve
from whichk.methods.subsample import draw, weighted_notes

PAIR_ROWS = 3000


@dataclass(frozen=True)
class Index:
    name: str
    title: str = field(repr=False)
    best: str = field(repr=False)  # "max" or "min"
    meaning: str = field(repr=False)

    def of(self, clustering: Partition, workers: Workers) -> float:
        """Infinite or NaN where the formula divides by 0."""
        raise NotImplementedError

    def _from_two(self, study: Study) -> tuple[np.ndarray, tuple[str, ...]]:
        """The scores from k = 2, and the notes."""
        raise NotImplementedError

    def evaluate(self, study: Study) -> Curve:
        if len(study.ks) < 2:
            raise CannotRun("It needs at least 2 clusters.")
        values, notes = self._from_two(study)
        scores = np.where(study.ks < len(study.points), np.append(np.nan, values), np.nan)
        return Curve(
            scores,
            **rules.best_of(scores if self.best == "max" else -scores, study),
            title=self.title,
            reading=f"{self.meaning} {'Higher' if self.best == 'max' else 'Lower'} is better.",
            notes=notes,
            details={"best": self.best},
        )


@dataclass(frozen=True)
class CentreIndex(Index):
    formula: Callable[[Partition], float] = field(repr=False)

    def of(self, clustering: Partition, workers: Workers) -> float:
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(self.formula(clustering)) if len(clustering.sizes) > 1 else np.nan

    def _from_two(self, study: Study) -> tuple[np.ndarray, tuple[str, ...]]:
        if self.formula is partition.calinski_harabasz:
            rules.counted_rows(study)

        study = study.inliers

        def at(k: int) -> float:
            labels = study.labels_at(k)
            return self.of(Partition.of(study.points, labels, study.weights, study.cosine), study.workers)

        return np.array(study.workers.map(at, study.ks[1:])), weighted_notes(study)


@dataclass(frozen=True)
class PairIndex(Index):
    formula: Callable[[Pairs], np.ndarray] = field(repr=False)

    def of(self, clustering: Partition, workers: Workers) -> float:
        labelings = clustering.labels[None].astype(np.int32)
        return float(self._apply(Pairs(clustering.points, clustering.weights, labelings, workers))[0])

    def _from_two(self, study: Study) -> tuple[np.ndarray, tuple[str, ...]]:
        sample = draw(study, PAIR_ROWS, narrow=False)
        labelings = np.ascontiguousarray(sample.labels[1:], np.int32)
        pairs = study.shared(
            "pairs", lambda: Pairs(sample.points, np.ones(len(sample.points)), labelings, study.workers)
        )
        return np.where(np.ptp(labelings, axis=1) > 0, self._apply(pairs), np.nan), sample.notes

    def _apply(self, pairs: Pairs) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.formula(pairs)


INDICES = (
    CentreIndex(
        "calinski_harabasz",
        "Calinski-Harabasz index",
        "max",
        "It is the ratio of the variance between clusters to that within them.",
        partition.calinski_harabasz,
    ),
    CentreIndex(
        "davies_bouldin",
        "Davies-Bouldin index",
        "min",
        "It compares each cluster's spread with its distance to the cluster most like it.",
        partition.davies_bouldin,
    ),
    CentreIndex(
        "pbm",
        "PBM index",
        "max",
        "It rewards tight clusters and distant centres, with a charge for each cluster.",
        partition.pbm,
    ),
    CentreIndex(
        "ray_turi",
        "Ray-Turi index",
        "min",
        "It compares the variance within clusters with the distance between the two closest centres.",
        partition.ray_turi,
    ),
    CentreIndex(
        "simplified_silhouette",
        "Simplified silhouette",
        "max",
        "It measures how much nearer rows are to their own centre than to the next one.",
        partition.simplified_silhouette,
    ),
    PairIndex(
        "dunn",
        "Dunn index",
        "max",
        "It is the smallest distance between two clusters over the largest within one.",
        pairwise.dunn,
    ),
    PairIndex(
        "c_index",
        "C-index",
        "min",
        "It is 0 when the pairs of rows that share a cluster are the closest pairs of all.",
        pairwise.c_index,
    ),
    PairIndex(
        "mcclain_rao",
        "McClain-Rao index",
        "min",
        "It is the mean distance within clusters over that between them, and tends to keep falling.",
        pairwise.mcclain_rao,
    ),
    PairIndex(
        "point_biserial",
        "Point-biserial correlation",
        "max",
        "It is the correlation between two rows' distance and their being in different clusters.",
        pairwise.point_biserial,
    ),
)
