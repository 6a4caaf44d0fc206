"""A refit like an earlier model: it starts from that model's centres, and keeps its numbers."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from whichk.data.columns.adopt import contradiction
from whichk.data.columns.space import Space
from whichk.engines.rows import ArrayRows, Block
from whichk.fitting.fits import POLISH_TOLERANCE, Fits, fit_all_rows
from whichk.fitting.passes import labels_under, nearest_centers
from whichk.fitting.polish import Fit, polish
from whichk.fitting.sample import Sample
from whichk.fitting.study import over_every_k
from whichk.request import Request
from whichk.result import drift
from whichk.result.changes import Changes
from whichk.result.model import Model, load
from whichk.result.other_k import widened
from whichk.result.result import Result
from whichk.verdict.finish import Finished

SAMPLE_PASSES = 100
COMPARED = 2  # larger k to fit, so that the model's can be seen beside them
# Another cut of one population is a few percent worse at most. Centres that lost their groups are far worse.
MOST_EXCESS = 1.2


def earlier_model(like: Any, request: Request) -> tuple[Model, Request]:
    """The model that `like` stands for, and `request` with that model's k as its only one."""
    model = (
        load(like)
        if isinstance(like, str | os.PathLike)
        else like.model
        if isinstance(like, Result)
        else like
    )
    if not isinstance(model, Model):
        raise TypeError(
            f"like takes a result, a model or the path of a saved one, not {type(like).__name__}."
        )
    if request.allowed is not None and model.n_labels not in request.allowed:
        if len(request.allowed) > 1:
            raise contradiction(f"k leaves out {model.n_labels}")
        model = model.at(int(request.allowed[0]))
    contradicted = {
        "max_distance would choose another k": request.need is not None,
        "scale would change its scaling": request.scale not in ("auto", model.space.name),
        "metric would change its distances": request.metric != "auto"
        and (request.metric == "cosine") != model.space.cosine,
        "a clusterer cannot start from its centres": request.clusterer is not None,
    }
    for change, is_asked in contradicted.items():
        if is_asked:
            raise contradiction(change)
    return model, request.only(model.n_labels)


def notes_on(earlier: Model, drifted: list[str]) -> Iterator[str]:
    yield (
        f"The columns, their scaling ({earlier.space.name}), k and the numbering are those of the earlier "
        "model. The centres were fitted again."
    )
    if drifted:
        yield f"Beware: {drift.in_words(drifted)}"


def refitted(earlier: Model, finished: Finished, sample: Sample, preferred: int) -> tuple[Finished, Changes]:
    """`finished`, with the fit at the model's k replaced by one that carries on from the model."""
    from scipy.optimize import linear_sum_assignment

    fits, study, k = finished.fits, finished.study, earlier.n_labels
    space, workers, old = fits.space, fits.workers, earlier.by_k[k]
    workers.report("Refitting the earlier clusters")
    fit = _carried_on(old, fits, sample)
    count = partial(_count_moves, space=space, fits=[old, fit.centers])
    moves = np.sum(list(fits.rows.map(count, workers)), axis=0)
    # Where no rows decide, as for a cluster that has vanished, the nearest centre takes the number.
    apart = np.array([np.square(fit.centers - center).sum(axis=1) for center in old])
    order = linear_sum_assignment(moves / moves.sum() - 1e-12 * apart / (apart.max() or 1), maximize=True)[1]
    fit = Fit(fit.centers[order], fit.wcss, fit.sizes[order], fit.mass[order], fit.means[order])

    fits, labels = replace(fits, by_k={**fits.by_k, k: fit}), study.labels.copy()
    labels[study.fitted.searchsorted(k)] = labels_under(
        ArrayRows(sample.values), space, [fit.centers], workers
    )[0]
    study = replace(study, **over_every_k(fits), labels=labels, _shared={})
    with suppress(ValueError):  # the rows may fill no more clusters
        fits, study = widened(fits, study, sample, k + COMPARED) if len(study.ks) == k else (fits, study)
    steps, radius = fit.centers - old, np.sqrt(fit.wcss / fit.mass.sum())
    changes = Changes(
        moves=moves[:, order].astype(np.int64 if (moves % 1 == 0).all() else float),
        before=space.restore(old.copy()),
        after=fits.centers_at(k),
        shifts=np.linalg.norm(steps, axis=1) / (radius or 1),
        leading=np.abs(steps[:, : len(earlier.schema.features)]).argmax(axis=1),
        schema=earlier.schema,
        preferred=preferred,
        preferred_before=earlier.preferred,
    )
    return finished._replace(fits=fits, study=study), changes


def _carried_on(centers: np.ndarray, fits: Fits, sample: Sample) -> Fit:
    """Lloyd's iteration from `centers`; or the fresh fit, if they no longer suit the rows."""
    fresh, space, workers = fits[len(centers)], fits.space, fits.workers
    some = ArrayRows(sample.observed, sample.weights)
    [start] = polish(some, space, [centers], workers, SAMPLE_PASSES, POLISH_TOLERANCE, fits.fence)
    if len(centers) == 1 or not start.mass.all():
        return fresh
    more = fit_all_rows(fits.rows, space, sample, [start.centers], workers, fence=fits.fence, leader=fits[1])
    carried = more.by_k.get(len(centers), fresh)
    return carried if carried.wcss <= MOST_EXCESS * fresh.wcss else fresh


def _count_moves(block: Block, space: Space, fits: list[np.ndarray]) -> np.ndarray:
    (before, after), k = nearest_centers(space.apply(block.values), fits), len(fits[0])
    weights = (before >= 0) * (1.0 if block.weights is None else block.weights)
    return np.bincount(np.maximum(before * k + after, 0), weights, k * k).reshape(k, k)
