"""A result as the page shows it: sentences and pictures, all made by the library."""

from collections.abc import Callable
from typing import Any

from anyio.from_thread import check_cancelled

from whichk import plots
from whichk.explorer import downloads
from whichk.explorer.desks import Run
from whichk.plots.colors import ink_on
from whichk.plots.picks import caption
from whichk.result.result import Result
from whichk.wording import counted, percent

Json = dict[str, Any]
SIZE = (4.5, 3.5)  # inches: the labels can be read both on a phone and in half of a wide page


def picture(alt: str, plot: Callable[..., Any], *args: Any, **options: Any) -> Json:
    check_cancelled()
    return {"alt": alt, "src": plots.data_uri(plot, *args, size=SIZE, **options)}


def scatter(result: Result) -> Json:
    return picture(f"The rows, coloured by cluster at k = {result.k}", plots.scatter, result, result.k)


def diagram(result: Result) -> Json:
    alt = f"Silhouette diagram at k = {result.k}"
    return picture(alt, plots.silhouette_diagram, result, result.k)


def curve(result: Result, method: str, k: int | None = None) -> Json:
    alt = f"{result.curves[method].title} against k. {caption(result, method)}"
    return picture(alt, plots.curve, result, method, k=k)


def diagnosis(result: Result) -> tuple[str, ...]:
    found = result.diagnostics
    return found.sentences if found else ("With one cluster, there is no other to compare a row with.",)


def verdict(result: Result) -> Json:
    candidates = [
        {"k": k, "label": f"k = {k}" + (f" \N{MIDDLE DOT} {percent(odds)}" if odds else "")}
        for k, odds in result.candidates[:3]
    ]
    return {
        "k": result.k,
        "extent": f"{counted(result.rows, 'row')} in {counted(len(result.columns), 'column')}",
        "headline": result.headline,
        "candidates": candidates,
        "reasons": result.reasons,
        "notes": result.notes,
        "shown": result.cut.k,
        "top": len(result.ks),
    }


def at_k(run: Run, result: Result) -> Json:
    """All that moves with the slider."""
    profiles = picture(
        f"The centres of {result.k} clusters, column by column", plots.profiles, result, result.k
    )
    return {
        "k": result.k,
        "figures": [scatter(result), diagram(result), profiles],
        "diagnosis": diagnosis(result),
        "clusters": [
            {"color": color, "ink": ink_on(color), "rows": round(size), "traits": ", ".join(map(str, traits))}
            for color, size, traits in zip(
                plots.cluster_colors(result, result.k), result.sizes.tolist(), result.traits, strict=True
            )
        ],
        "python": downloads.script(run, result),
    }


def evidence(result: Result) -> Json:
    consensus = picture("Which method picks which k", plots.consensus, result)
    curves = [
        curve(result, name) | {"caption": found.reading}
        for name, found in result.curves.items()
        if name != "aic"  # all but the same curve as BIC's
    ]
    return {"figures": [consensus | {"caption": "Each method's own pick, and the odds on each k."}, *curves]}
