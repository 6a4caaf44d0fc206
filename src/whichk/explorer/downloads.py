"""What the user can take away, at the k that the slider is on."""

from collections.abc import Callable, Mapping

from whichk.data.labelled import SUFFIXES, labelled_bytes
from whichk.explorer import limits
from whichk.explorer.desks import Run
from whichk.report import render
from whichk.result.result import Result

Query = Mapping[str, str]


def script(run: Run, result: Result) -> str:
    """Python that repeats the run, and ends with `result`."""
    arguments = [run.table.expression, *(f"{name}={value!r}" for name, value in run.options.items())]
    call = ", ".join(arguments)
    if len(call) > 60:
        call = "".join(f"\n    {argument}," for argument in arguments) + "\n"
    lines = ["import whichk", "", f"result = whichk.choose_k({call})"]
    if result.k != result.verdict.k:
        lines.append(f"result = result.at({result.k})")
    return "\n".join([*lines, "print(result)", ""])


def labels(run: Run, result: Result, query: Query) -> bytes:
    suffix = limits.choice(query, "format", SUFFIXES)
    if result.rows * len(run.table.source.names) > limits.DOWNLOAD_CELLS:
        raise ValueError(
            f"This table has over {limits.DOWNLOAD_CELLS:,} cells, the limit for a download. "
            f"Write its labels with: whichk FILE --k {result.k} --labels OUT"
        )
    return labelled_bytes(run.table.source, result.labels, result.silhouettes, suffix)


def report(run: Run, result: Result, query: Query) -> str:
    assert run.result is not None
    # The report of "no clusters" already shows the practical cut, and also says that it is only that.
    return render(run.result if result.k == run.result.cut.k else result)


def python(run: Run, result: Result, query: Query) -> str:
    return script(run, result)


DOWNLOADS: dict[str, Callable[..., str | bytes]] = {make.__name__: make for make in (labels, report, python)}
