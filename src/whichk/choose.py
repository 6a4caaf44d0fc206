"""The pipeline: prepare, sample, search, fit, score, decide."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from whichk.data import prepare
from whichk.data.scalings import Columns
from whichk.engines.threads import Progress, Workers, single_threaded_blas
from whichk.finish import finish
from whichk.fitting.kmeans import MAX_K, KMeansFitter, checked_ks, checked_seed
from whichk.fitting.sample import as_repeats, draw_sample, filled
from whichk.fitting.study import Study
from whichk.methods import evaluate, resolve
from whichk.result import Result
from whichk.search import search
from whichk.verdict.decide import decide, feasible_ks, practical_cut, top_to_fit
from whichk.verdict.reasons import Reasons
from whichk.verdict.request import Request


def choose_k(
    X: Any,
    k: int | Iterable[int] | None = None,
    *,
    methods: Any = None,
    scale: str = "auto",
    metric: str = "auto",
    sample_weight: Any = None,
    min_cluster_size: float | None = None,
    max_cluster_size: float | None = None,
    columns: Any = None,
    exclude: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Say how many clusters `X` has."""
    allowed, seed = None if k is None else checked_ks(k), checked_seed(random_state)
    request = Request(
        allowed,
        resolve(methods),
        methods is not None,
        scale,
        metric,
        min_cluster_size,
        max_cluster_size,
        seed,
    )
    workers = Workers(n_jobs, progress)
    table = prepare(X, columns=columns, exclude=exclude, sample_weight=sample_weight)
    with single_threaded_blas():
        workers.report("Reading the rows")
        sample = filled(as_repeats(draw_sample(table.rows, seed, workers)))
        profile = Columns(sample.values, sample.weights, table.schema)
        trial, opinion = search(sample, profile.spaces(scale, metric), seed, workers)
        top = min(MAX_K, top_to_fit(opinion, request, sample.weights.sum()))
        anchor = opinion.k if opinion.k > 1 else practical_cut(trial.evidence, np.arange(1, top + 1))
        fits, points, labels, strays, frozen = finish(trial, table.rows, sample, top, anchor, seed, workers)
        feasible, sizes = feasible_ks(fits, request), [fit.sizes for fit in fits.by_k.values()]
        study = Study(
            fits.wcss,
            sizes,
            sample.values.shape[1],
            points,
            sample.weights,
            labels,
            feasible,
            KMeansFitter(),
            trial.space.cosine,
            seed,
            workers,
        )
        curves, skipped = evaluate(request.methods, study)
        verdict = decide(opinion, trial.evidence, feasible, curves, request)
        reasons = Reasons(verdict, opinion, trial.evidence, study, request).sentences(curves)
    workers.progress = None  # the result goes on using these workers
    notes = [*table.notes, *profile.notes(trial.space, scale)]
    if not sample.is_whole:
        notes.append(
            f"The search and the methods used a weighted sample of {len(sample):,} rows that keeps small groups; "
            f"labels, centres and WCSS cover all {sample.n_usable:,}."
        )
    elif len(trial.evidence.core.rows) < 0.8 * len(sample):
        notes.append(f"The evidence for k was weighed on a sample of {len(trial.evidence.core.rows):,} rows.")
    if points.shape[1] < sample.values.shape[1]:
        notes.append(f"For the search and the methods, the columns were reduced to {points.shape[1]} by SVD.")
    strays = np.unique(sample.positions[strays])
    if len(strays):
        notes.append(
            f"Stray rows, scattered far from the rest: {len(strays):,}{'' if sample.is_whole else ' in the sample'}. "
            f"They are labelled, but played no part in choosing k{' or in placing the centres' * frozen}."
        )
    if fits.ks[-1] < top:
        notes.append(f"k was capped at {fits.ks[-1]}, the number of distinct rows.")
    notes += [note for curve in curves.values() for note in curve.notes]
    return Result(
        **vars(verdict),
        reasons=reasons,
        notes=notes,
        strays=strays,
        curves=curves,
        skipped=skipped,
        fits=fits,
        study=study,
        sample=sample,
        table=table,
        request=request,
    )
