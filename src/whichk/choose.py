"""The pipeline: prepare, sample, search, fit, score, decide."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from whichk.data import Table, prepare
from whichk.data.columns.notes import on_kinds
from whichk.data.columns.scalings import Columns
from whichk.data.files import source_of
from whichk.engines.threads import Progress, Workers, single_threaded_blas
from whichk.fitting.guards import settled_sample
from whichk.fitting.order import in_input_order, in_value_order, reordered
from whichk.methods import evaluate
from whichk.request import Need, Request
from whichk.result import drift, notes
from whichk.result.coverage import by_place_alone, meeting
from whichk.result.like import earlier_model, notes_on, refitted
from whichk.result.model import Model
from whichk.result.result import Result
from whichk.result.snapshot import detached, fingerprint
from whichk.verdict.decision import decide
from whichk.verdict.finish import finish
from whichk.verdict.handover import handed_over
from whichk.verdict.reasons import reasons
from whichk.verdict.search import search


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
    kinds: Mapping[Any, str] | None = None,
    missing: Any = None,
    column_weights: Mapping[Any, float] | None = None,
    feature_names: Iterable[Any] | None = None,
    like: Any = None,
    max_distance: float | None = None,
    coverage: float | None = None,
    clusterer: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Say how many clusters `X` has, how sure that is, and why.

    Parameters
    ----------
    X : array, list, data frame, sparse matrix or path, shape (rows, columns)
        Never changed. Text, identifiers, dates and constants are left out; cells may be missing.
    k : int or iterable of int, optional
        The allowed answers, up to 1,000. By default the range widens for as long as the evidence asks.
    methods : list of names, configured methods or functions of (points, labels), optional
        Given, their vote decides k, with no confidence. By default the weighed evidence decides, and the
        elbow, silhouette, gap, AIC, BIC and prediction strength are shown beside it.
    scale : {"auto", "none", "standard", "robust", "log"}
        "auto" takes the scaling that shows the groups best.
    metric : {"auto", "euclidean", "cosine"}
        "auto" is cosine for rows of unit length.
    sample_weight : array of shape (rows,) or a column's name, optional
        Whole numbers act like repeated rows.
    min_cluster_size, max_cluster_size : int or float, optional
        A k whose clusters break these is not allowed. An int counts rows; a float up to 1 is a share.
    columns, exclude : names or positions, optional
        Use just these columns, one-hot encoding any text; leave these out too.
    kinds : dict of column to kind, optional
        Overrules what a column is taken for: "amount", "measurement", "rating", "yes/no", "category",
        "coordinate", "date" or "identifier". A category is one-hot encoded; the last two are left out.
    missing : list of numbers, or dict of column to such a list, optional
        The codes for a missing value; [] for none. By default 999, -1 and the like are recognised where
        they stand alone, far outside their column.
    column_weights : dict of column to number, optional
        2 makes a column count as if the table had it twice, and 0 not at all.
    feature_names : list of names, optional
        Names for the columns of a matrix, such as a vocabulary.
    like : model, result or path of a saved model, optional
        Refit with its columns, scaling and k, and keep its numbers and names. See `Result.changes`.
    max_distance, coverage : float, optional
        Take the smallest k at which the share `coverage` of the rows (by default 0.95) lies within
        `max_distance` of its centre: in km for places, else in the input's units unless `scale` is given.
    clusterer : scikit-learn estimator with `n_clusters`, optional
        Cloned and used in place of k-means. The methods' vote then decides k.
    random_state : int, NumPy generator or None, default 0
        One seed gives identical results on any number of threads.
    n_jobs : int, optional
        Threads; by default every core that the process may use.
    progress : function of (stage, fraction), optional
        Called as the work goes on. An exception from it cancels the work.

    Returns
    -------
    Result

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(300, 2)) + np.repeat([[0, 0], [10, 0], [5, 9]], 100, 0)
    >>> result = choose_k(rows)
    >>> result.k, result.structure, result.sizes.tolist()
    (3, 'clear', [100, 100, 100])
    """
    sizes = min_cluster_size, max_cluster_size
    need = Need.checked(max_distance, coverage)
    request = Request.checked(k, methods, scale, metric, sizes, clusterer, random_state, need)
    earlier, request = (None, request) if like is None else earlier_model(like, request)
    workers, source = Workers(n_jobs, progress), source_of(X)
    table = prepare(
        source,
        columns=columns,
        exclude=exclude,
        kinds=kinds,
        missing=missing,
        column_weights=column_weights,
        feature_names=feature_names,
        sample_weight=sample_weight,
        known=earlier.schema if earlier else None,
        workers=workers,
    )
    with single_threaded_blas():
        result = _answer(detached(table), request, earlier, source.path, workers)
    if result.fingerprint is not None:  # the rows are still the caller's, so the labels cannot wait
        _ = result.labels
    workers.progress = None  # the result goes on using these workers
    return result


def _answer(
    table: Table, request: Request, earlier: Model | None, path: Path | None, workers: Workers
) -> Result:
    top = 1 if request.allowed is None else int(request.allowed[-1])
    table, sample = settled_sample(table, request.seed, top, workers)
    drift.warn(drifted := earlier.drift_of(table.rows) if earlier else [], depth=1)
    table = by_place_alone(table) if request.need and request.scale == "none" else table
    ordered, back = (
        (sample, np.arange(len(sample))) if request.clusterer else in_value_order(sample, table.rows)
    )
    scalings = Columns(ordered.values, ordered.weights, table.schema)
    spaces = [earlier.space] if earlier else scalings.spaces(request.scale, request.metric)
    searched = search(ordered, spaces, request.seed, workers)
    found, cut = handed_over(searched, request, workers)
    finished, changes, covered = finish(found, table.rows, ordered, request, workers), {}, None
    if earlier:
        finished, changes[earlier.n_labels] = refitted(earlier, finished, ordered, searched.opinion.k)
    elif request.need:
        finished, covered = meeting(request.need, finished, ordered, request)
        request = request.only(covered.k)
    study = in_input_order(finished.study, back)
    curves, skipped = evaluate(request.methods, study)
    verdict = decide(searched, cut, finished.study, curves, request)
    why = reasons(verdict, study, curves, request, is_imposed=bool(earlier or covered))
    return Result(
        k=verdict.k,
        verdict=verdict,
        verdict_reasons=[covered.sentence, *why] if covered else why,
        notes=notes.in_order(
            table.notes,
            on_kinds(table.schema),
            notes_on(earlier, drifted) if earlier else scalings.notes(found.space, request.scale),
            notes.on_values(ordered, found.space),
            notes.on_fitting(ordered, searched, finished, request.clusterer),
            notes.on_methods(curves, skipped),
        ),
        strays=finished.strays,
        curves=curves,
        skipped=skipped,
        fits=finished.fits,
        study=study,
        sample=reordered(ordered, back, table.rows),  # after the notes, which read `ordered`
        data=table,
        request=request,
        input_path=path and path.absolute(),
        fingerprint=fingerprint(table.rows),
        names_by_k={k: earlier.given_names for k in changes if earlier and earlier.given_names},
        changes_by_k=changes,
        coverage=covered,
    )
