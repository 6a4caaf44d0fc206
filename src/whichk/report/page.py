"""From result to the page. The template escapes every value, so users' names stay text."""

import math
import platform
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

import whichk
from whichk import plots
from whichk.data import atomic_write
from whichk.data.output import FilePath
from whichk.fitting.clusterer import Clusterer
from whichk.methods import NAMES, Method, resolve
from whichk.plots.colors import ink_on
from whichk.plots.names import whole_label
from whichk.plots.picks import is_fixed
from whichk.plots.style import number
from whichk.report.sections import CARD, clusterings, evidence, picture_of
from whichk.result.notes import Bookkeeping, is_warning
from whichk.result.result import Result
from whichk.wording import figure, isolated, listed, percent

LIBRARIES = ("numpy", "numba", "scipy", "scikit-learn", "polars", "matplotlib")
MOST_COLUMNS = 60  # to name


def render(result: Result) -> str:
    """The report as HTML. It holds summaries and pictures of a sample of rows, never the table."""
    environment = Environment(
        loader=PackageLoader("whichk.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, ink_on=ink_on, score=_score, amount=figure, isolated=isolated)
    beside_figures = tuple(note for curve in result.curves.values() for note in curve.notes)
    notes = [note for note in result.notes if not note.endswith(beside_figures)]
    is_debatable = result.cut.k > 1 and result.structure != "clear" and not result.coverage
    return environment.get_template("report.html").render(
        result=result,
        whole_label=whole_label,
        source=result.input_path.name if result.input_path else "",
        facts=_facts(result),
        warnings=[note for note in notes if is_warning(note)],
        consensus=picture_of(plots.consensus, result, "Which method picks which k"),
        coverage=result.coverage and picture_of(plots.coverage, result, "Coverage against k", size=CARD),
        clusterings=clusterings(result),
        comparison=is_debatable
        and picture_of(plots.comparison, result, "The neighbouring k compared", size=CARD),
        evidence=evidence(result),
        notes=[note for note in notes if not (is_warning(note) or isinstance(note, Bookkeeping))],
        bookkeeping=[note for note in notes if isinstance(note, Bookkeeping)],
        is_weighted=_is_weighted(result),
        settings=_settings(result),
    )


def write_report(result: Result, path: FilePath) -> None:
    """Write the report. `path` is replaced only once the page is whole, and never if it is the input."""
    with atomic_write(path, inputs=[result.input_path]) as draft:
        draft.write_text(render(result), encoding="utf-8", errors="replace")


def _facts(result: Result) -> dict[str, str]:
    shown = result.cut
    facts = {"Rows": figure(result.rows), "Columns": figure(len(result.columns))}
    if shown.k > 1:
        facts["Variance explained"] = percent(shown.variance_explained[shown.k - 1])
    if shown.is_cut:
        facts["Smallest segment"] = percent(shown.sizes.min() / shown.sizes.sum())
    elif not (is_fixed(result) or result.structure == "other_shape"):
        facts["Methods in favour"] = f"{len(result.support.get(result.k, []))} of {len(result.curves)}"
    low, high = result.plausible
    if (
        low < high
        and result.confidence is not None
        and not shown.is_cut
        and result.structure != "other_shape"
    ):
        facts["Plausible k"] = f"{low} to {high}"
    return facts


def _settings(result: Result) -> dict[str, str]:
    """What it takes to repeat the run."""
    request, schema = result.request, result.data.schema
    fitter = result.study.fitter
    methods = [_method(one) for one in request.methods] or list(result.picks)  # a pickle keeps only names
    optional = {
        "min_cluster_size": request.min_cluster_size,
        "max_cluster_size": request.max_cluster_size,
        "missing": _by_column({name: ", ".join(map(figure, codes)) for name, codes in schema.codes.items()}),
        "column_weights": _by_column({name: figure(weight) for name, weight in schema.weights.items()}),
        **(request.need._asdict() if request.need else {}),
        "like": "an earlier model" if result.changes else None,
        "sample_weight": "given" if _is_weighted(result) else None,
        "clusterer": _clusterer(fitter.estimator) if isinstance(fitter, Clusterer) else None,
    }
    return {
        "columns": listed(result.columns, MOST_COLUMNS) if schema.named or schema.left_out else "all",
        "random_state": str(request.seed),
        "k": "no limit" if request.allowed is None else _runs(request.allowed.tolist()),
        "methods": ", ".join(methods) if request.has_own_methods else "the default",
        "scale": _as_applied(request.scale, result.scale),
        "metric": _as_applied(request.metric, result.metric),
        **{name: str(value) for name, value in optional.items() if value is not None},
        "versions": ", ".join(
            [f"whichk {whichk.__version__}", f"Python {platform.python_version()}"]
            + [f"{name} {version(name)}" for name in LIBRARIES]
        ),
    }


def _by_column(settings: dict[str, str]) -> str | None:
    return listed([f"{name} ({value})" for name, value in settings.items()], MOST_COLUMNS) or None


def _method(method: Method) -> str:
    """The settings of ours, where they were changed. What a user's own object holds is not ours to show."""
    is_ours = type(method).__module__.startswith("whichk.")
    is_default = method.name in NAMES and [method] == resolve(method.name)
    return repr(method) if is_ours and not is_default else method.name


def _clusterer(estimator: Any) -> str:
    """With plain settings only: an array among them may hold rows."""
    settings = estimator.get_params(deep=False).items()
    plain = [
        f"{name}={value!r}"
        for name, value in settings
        if isinstance(value, int | float | str) and name != "n_clusters"
    ]
    return f"{type(estimator).__name__}({', '.join(plain)})"


def _is_weighted(result: Result) -> bool:
    return not math.isclose(result.study.n_rows, result.rows)


def _score(value: float) -> str:
    return f"{value:z.2f}" if math.isfinite(value) else number(value)


def _as_applied(asked: str, applied: str) -> str:
    return asked if asked == applied else f"{asked}, which chose {applied}"


def _runs(ks: list[int]) -> str:
    return f"{ks[0]} to {ks[-1]}" if 2 < len(ks) == ks[-1] - ks[0] + 1 else ", ".join(map(str, ks))
