"""The commands: each reads its options, calls the library and writes what comes back."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import whichk
from whichk.cli import options
from whichk.cli.options import (
    COLUMNS,
    COUNT,
    RUNNING,
    SHOWING,
    WRITING,
    option,
    parse_cluster_names,
    parse_k,
    parse_names,
    parse_pairs,
    parse_size,
)
from whichk.cli.terminal import compile_notice, drift_notice, interruptible, progress_bar, say

if TYPE_CHECKING:
    from whichk.data import Source
    from whichk.result.result import Result

PLOT_SUFFIXES = (".png", ".svg", ".pdf")
SavedModel = Annotated[Path, Argument(metavar="MODEL", help="A file written by --save.")]
Distance = Annotated[
    bool, option(WRITING, None, "Add each row's distance from its centre to the labels.", "--distance")
]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"whichk {whichk.__version__}")
        raise Exit


def choose(
    file: options.File,
    labels: Annotated[
        Path | None, option(WRITING, "OUT", "Your rows, each with its cluster: .csv .tsv .xlsx .parquet")
    ] = None,
    distance: Distance = False,
    report: Annotated[Path | None, option(WRITING, "OUT.html", "The full report, as one page.")] = None,
    plot: Annotated[Path | None, option(WRITING, "OUT.png", "The summary figure: .png .svg .pdf")] = None,
    save: Annotated[Path | None, option(WRITING, "OUT.json", "The model, to label new rows later.")] = None,
    names: Annotated[
        list[str] | None,
        option(SHOWING, "A,B", 'Name the clusters, in order or by number: "Loyal,At risk" or 3=Best.'),
    ] = None,
    details: Annotated[
        bool, option(SHOWING, None, "Every cluster's figures in every column, and all notes.", "--details")
    ] = False,
    describe: Annotated[
        list[str] | None, option(SHOWING, "A,B", "A table of each of these left-out columns by cluster.")
    ] = None,
    outliers: Annotated[
        bool, option(SHOWING, None, "List the outliers, and mark them in the --labels file.", "--outliers")
    ] = False,
    json: Annotated[bool, option(SHOWING, None, "The result as JSON, and nothing else.", "--json")] = False,
    k: Annotated[
        str | None, option(COUNT, "2-12", "The answers allowed: a range, a list, or just one k.", "--k", "-k")
    ] = None,
    like: Annotated[
        Path | None,
        option(COUNT, "MODEL", "Refit a saved model: its columns, scaling, k, numbers and names."),
    ] = None,
    max_distance: Annotated[
        float | None, option(COUNT, "D", "The fewest centres with the rows this near to one: km for places.")
    ] = None,
    coverage: Annotated[
        str | None, option(COUNT, "SHARE", "How many of the rows must be that near. Default: 95%.")
    ] = None,
    min_cluster_size: Annotated[
        str | None, option(COUNT, "SIZE", "Rule out any k with a smaller cluster: 20 rows as 20, or 5%.")
    ] = None,
    max_cluster_size: Annotated[
        str | None, option(COUNT, "SIZE", "Rule out any k with a larger cluster.")
    ] = None,
    methods: Annotated[
        list[str] | None, option(COUNT, "A,B", "Let these classic methods decide, such as silhouette,gap.")
    ] = None,
    columns: Annotated[
        list[str] | None, option(COLUMNS, "A,B", "Use just these. Text is then used as categories.")
    ] = None,
    exclude: Annotated[list[str] | None, option(COLUMNS, "A,B", "Leave these out.")] = None,
    kind: options.Kinds = None,
    missing: options.Missing = None,
    column_weight: options.ColumnWeights = None,
    weights: Annotated[
        str | None, option(COLUMNS, "COLUMN", "The column that says how many times each row counts.")
    ] = None,
    scale: Annotated[
        str, option(COLUMNS, "NAME", "How to even out units: auto (default), none, standard, robust or log.")
    ] = "auto",
    metric: Annotated[
        str, option(COLUMNS, "NAME", "auto (default), euclidean, or cosine to compare rows by proportions.")
    ] = "auto",
    sheet: options.Sheet = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    header_row: options.HeaderRow = None,
    encoding: options.Encoding = None,
    seed: Annotated[int, option(RUNNING, "N", "The random seed. Default: 0.")] = 0,
    jobs: Annotated[int | None, option(RUNNING, "N", "Threads. Default: every core.")] = None,
    scheduler: Annotated[
        str | None, option(RUNNING, "ADDRESS", "A Dask cluster, whose workers read FILE.")
    ] = None,
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Say how many clusters the table in FILE has, how sure that is, and why. Where it has none, divide it
    into practical segments.

    \b
    For example:
      whichk customers.xlsx --labels segments.xlsx --report report.html

    \b
    Other commands, each with its own --help:
      whichk predict MODEL FILE   label new rows with a saved model
      whichk sql MODEL            write a query that labels a database's rows
      whichk explore [FILE]       try other k, columns and scalings in a browser
    """
    settings: dict[str, Any] = {
        "k": parse_k(k),
        "methods": parse_names(methods),
        "min_cluster_size": parse_size(min_cluster_size, "--min-cluster-size"),
        "max_cluster_size": parse_size(max_cluster_size, "--max-cluster-size"),
        "max_distance": max_distance,
        "coverage": parse_size(coverage, "--coverage"),
    }
    given_names = parse_cluster_names(names)
    if plot and plot.suffix.lower() not in PLOT_SUFFIXES:
        raise ValueError(f"The file for --plot must end in .png, .svg or .pdf, not {plot.suffix!r}.")
    if distance and not labels:
        raise ValueError("--distance adds a column to the labels file. Name that file with --labels.")
    _check_outputs([file, like] if like else [file], labels, report, plot, save)
    settings["like"] = earlier = whichk.load(like) if like else None
    from whichk.data import atomic_write, prepare
    from whichk.data.columns.overrides import parse_missing
    from whichk.engines.threads import Workers

    with drift_notice(), progress_bar() as progress, _cluster(scheduler):
        progress("reading", 0.0)
        source = _read(
            file,
            labels,
            on_cluster=scheduler is not None,
            sheet=sheet,
            separator=separator,
            decimal=decimal,
            header_row=header_row,
            encoding=encoding,
        )
        about_columns: dict[str, Any] = {
            "columns": parse_names(columns, source.names),
            "exclude": parse_names(exclude, source.names),
            "kinds": parse_pairs(kind, "--kind", "Region=category", str),
            "missing": parse_missing(missing, source.names),
            "column_weights": parse_pairs(column_weight, "--column-weight", "spend=2", float),
            "sample_weight": weights,
        }
        if described := parse_names(describe, source.names):  # a wrong name should not cost the whole run
            table = prepare(source, **about_columns, known=earlier.schema if earlier else None)
            for name in described:
                table.groups(name)
        settings |= about_columns | {
            "scale": scale,
            "metric": metric,
            "random_state": seed,
            "n_jobs": jobs,
            "progress": progress,
        }
        with compile_notice():
            result = interruptible(lambda: whichk.choose_k(source, **settings)).rename(given_names)
            if labels:
                from whichk.cli.labels import write_found

                progress("writing the labels", 1.0)
                workers = Workers(jobs, progress)
                write_found(labels, source, result.cut, workers, marks_outliers=outliers, distance=distance)
            answer, *extras = interruptible(lambda: [*_texts(result, json, details, described, outliers)])
            if save:
                result.save(save)
            if report:
                progress("drawing the report", 1.0)
                result.to_html(report)
            if plot:
                from whichk.plots import image, overview

                with atomic_write(plot) as draft:
                    draft.write_bytes(image(overview, result, format=plot.suffix[1:].lower()))
    print(answer)
    for extra in extras:
        print(f"\n{extra}", file=sys.stderr if json else sys.stdout)
    sys.stdout.flush()
    if labels:
        _explain_cut(result.k, result.cut.k)
    if written := [str(path) for path in (labels, save, report, plot) if path]:
        say(f"Wrote {', '.join(written)}.")


def predict(
    model: SavedModel,
    file: options.File,
    labels: Annotated[
        Path | None,
        option(WRITING, "OUT", "Where to write: .csv .tsv .xlsx .parquet. Default: CSV on standard output."),
    ] = None,
    distance: Distance = False,
    sheet: options.Sheet = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    header_row: options.HeaderRow = None,
    encoding: options.Encoding = None,
) -> None:
    """Give each row of FILE its cluster under a saved model. Columns are matched by name."""
    _check_outputs([file, model], labels)
    from whichk.cli.labels import write_predicted
    from whichk.engines.threads import Workers

    with drift_notice(), progress_bar() as progress, compile_notice():
        loaded = whichk.load(model)
        progress("reading", 0.0)
        source = _read(
            file,
            labels,
            sheet=sheet,
            separator=separator,
            decimal=decimal,
            header_row=header_row,
            encoding=encoding,
        )
        progress("labelling", 0.5)
        remarks = write_predicted(labels, source, loaded, Workers(None, progress), distance=distance)
    _explain_cut(loaded.k, loaded.n_labels)
    for remark in remarks:
        say(remark)


def sql(
    model: SavedModel,
    table: Annotated[
        str, Option(metavar="NAME", help="The database's table, such as sales.customers.")
    ] = "my_table",
    dialect: Annotated[
        str, Option(metavar="NAME", help="duckdb, postgres, sqlite, bigquery or snowflake.")
    ] = "duckdb",
    names: Annotated[bool, Option("--names", help="Add the clusters' names too, as cluster_name.")] = False,
) -> None:
    """Print a query for a table's rows and their cluster, as whichk predict would give it."""
    query = whichk.load(model).to_sql(table, dialect, names=names)
    sys.stdout.buffer.write(f"{query}\n".encode())  # a name must not be bent to the terminal's encoding


def explore(
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="A table to open at once.")] = None,
    port: Annotated[int | None, Option(metavar="N", min=0, max=65535, help="Default: any free port.")] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Explore a table in the browser. The server runs on this machine alone, until Ctrl-C."""
    from whichk.explorer import serve

    serve(file, port=port, open_browser=not no_browser)


COMMANDS: dict[str, Callable[..., None]] = {"predict": predict, "sql": sql, "explore": explore}


def _texts(
    result: "Result", json: bool, details: bool, described: list[str] | None, outliers: bool
) -> Iterator[str]:
    """The answer, and then each table that was asked for."""
    from whichk.report.outliers import listing
    from whichk.report.text import summary

    yield result.to_json() if json else summary(result, in_full=details)
    if described:
        yield str(result.describe(described))
    if outliers:
        yield listing(result)


def _explain_cut(k: int, segments: int) -> None:
    if segments != k:
        say(f"No natural clusters: the labels are those of the {segments} segments.")


@contextmanager
def _cluster(address: str | None) -> Iterator[None]:
    if address is None:
        yield
        return
    from whichk.engines.dask import connected

    with connected(address) as client:
        if not client.nthreads():
            say("whichk: Waiting for the cluster's first worker.")
        yield


def _check_outputs(inputs: list[str | Path], labels: Path | None, *others: Path | None) -> None:
    from whichk.data import check_output

    # With `whichk - < table.csv`, the input has a name only through the device.
    protected = ["/dev/stdin" if path == "-" else Path(path).expanduser() for path in inputs]
    targets = [check_output(path, inputs=protected) for path in (labels, *others) if path]
    if twice := [target for target in targets if targets.count(target) > 1]:
        raise ValueError(f"Two outputs would be written to {twice[0]}. Give each its own file.")
    if labels:
        from whichk.data.labelled import check_format

        check_format(labels.suffix)


def _read(file: str, labels: Path | None, **reading: Any) -> "Source":
    from whichk.data import read

    if file != "-":
        source = interruptible(lambda: read(file, **reading))
    elif sys.stdin.isatty():
        raise ValueError("- stands for standard input, but nothing is piped in. Give the name of a file.")
    else:
        source = interruptible(lambda: read(sys.stdin.buffer.read(), name="Standard input", **reading))
    if labels:
        from whichk.data.labelled import check_format

        check_format(labels.suffix, source)
    return source
