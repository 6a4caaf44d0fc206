"""What the user can take away, at the k that the slider is on."""

import io
from collections.abc import Callable, Mapping
from dataclasses import replace

from whichk.data.labelled import SUFFIXES, write_pieces
from whichk.engines.threads import Workers, single_threaded_blas
from whichk.explorer import limits
from whichk.explorer.desks import Run
from whichk.report import render
from whichk.result.labelling import found_pieces
from whichk.result.result import Result
from whichk.result.sql import DIALECTS

Query = Mapping[str, str]


def script(run: Run, result: Result) -> str:
    """Python that repeats the run, and ends with `result`."""
    assert run.result is not None
    arguments = [run.table.expression, *(f"{name}={code}" for name, code in run.options.expressions.items())]
    call = ", ".join(arguments)
    if len(call) > 60:
        call = "".join(f"\n    {argument}," for argument in arguments) + "\n"
    lines = ["import whichk", "", f"result = whichk.choose_k({call})"]
    if result.k != run.result.k:
        lines.append(f"result = result.at({result.k})")
    before, now = (each.names_by_k.get(result.k, {}) for each in (run.result, result))
    if changes := {
        label: now.get(label) for label in sorted(before | now) if before.get(label) != now.get(label)
    }:
        lines.append(f"result = result.rename({changes!r})")
    return "\n".join([*lines, "print(result)", ""])


def labels(run: Run, result: Result, query: Query) -> bytes:
    suffix = limits.choice(query, "format", SUFFIXES)
    if result.rows * len(run.table.source.names) > limits.DOWNLOAD_CELLS:
        raise ValueError(
            f"This table has over {limits.DOWNLOAD_CELLS:,} cells, the limit for a download. "
            f"Write its labels with: whichk FILE --k {result.k} --labels OUT"
        )
    source, file = run.table.source, io.BytesIO()
    extras = {"marks_outliers": "outlier" in query, "distance": "distance" in query}
    with single_threaded_blas():
        write_pieces(file, source, found_pieces(source, result, Workers(), **extras), suffix)
    return file.getvalue()


def report(run: Run, result: Result, query: Query) -> str:
    return render(_as_answered(run, result))


def python(run: Run, result: Result, query: Query) -> str:
    return script(run, result)


def model(run: Run, result: Result, query: Query) -> str:
    return _as_answered(run, result).model.to_json()


def sql(run: Run, result: Result, query: Query) -> str:
    dialect, table = limits.choice(query, "dialect", DIALECTS), query.get("table", "")
    return result.model.to_sql(table, dialect, names=bool(result.given_names)) + "\n"


DOWNLOADS: dict[str, Callable[..., str | bytes]] = {
    make.__name__: make for make in (labels, report, python, model, sql)
}


def _as_answered(run: Run, result: Result) -> Result:
    """The segments of the answer "no clusters" go out with that answer, as they do from the command."""
    assert run.result is not None
    return replace(run.result, names_by_k=result.names_by_k) if result.k == run.result.cut.k else result
