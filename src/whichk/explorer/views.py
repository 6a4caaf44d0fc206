"""A result as the page shows it: sentences and pictures, all made by the library."""

from collections.abc import Callable, Sequence
from typing import Any

from anyio.from_thread import check_cancelled

from whichk import plots
from whichk.explorer import downloads
from whichk.explorer.desks import Run
from whichk.plots.colors import ink_on
from whichk.plots.names import whole_label
from whichk.plots.picks import caption
from whichk.plots.series import series_of
from whichk.plots.view import view_of
from whichk.report import tables
from whichk.report.outliers import listing
from whichk.report.text import warnings
from whichk.result.notes import Bookkeeping, is_warning
from whichk.result.result import Result
from whichk.result.traits import Trait
from whichk.wording import chance, counted, figure, percent

Json = dict[str, Any]
SIZE = (4.5, 3.5)  # inches: the labels can be read both on a phone and in half of a wide page
MANY = 16  # clusters, beyond which the figures need more height
SQUARE, TALL = (4.0, 4.0), (SIZE[0], None)
BY_COLUMN = {"Column by column": tables.averages, "Shares of the totals": tables.totals}
SEGMENTS = (
    "The rows do not fall into separate groups. Segments are a useful way to divide them all the same, "
    "as age bands divide ages."
)


def picture(alt: str, plot: Callable[..., Any], *args: Any, size: Any = SIZE, **options: Any) -> Json:
    check_cancelled()
    return {"alt": alt, "src": plots.data_uri(plot, *args, size=size, **options)}


def scatter(result: Result) -> Json:
    alt = f"The rows, coloured by cluster at k = {result.k}"
    return picture(alt, plots.scatter, result, result.k, size=SIZE if result.k <= MANY else SQUARE)


def diagram(result: Result) -> Json:
    alt = f"Silhouette diagram at k = {result.k}"
    return picture(alt, plots.silhouette_diagram, result, result.k, size=SIZE if result.k <= MANY else TALL)


def curve(result: Result, method: str, k: int | None = None) -> Json:
    alt = f"{result.curves[method].title} against k. {caption(result, method)}"
    return picture(alt, plots.curve, result, method, k=k)


def verdict(result: Result) -> Json:
    shown, reasons = result.cut, result.reasons
    is_one_population = result.k == 1 and shown.is_cut and not result.verdict.undecided
    return {
        "extent": f"{counted(result.rows, 'row')} in {counted(len(result.columns), 'column')}",
        "headline": result.headline,
        "lede": SEGMENTS if is_one_population else f"{reasons[0]} {_plausible(result)}",
        "warnings": [note for note in result.notes if is_warning(note)],
        "candidates": _candidates(result),
        "neighbours": f"{counted(shown.k, shown.noun)}, or fewer or more?",
        "isDebatable": shown.k > 1 and result.structure != "clear" and not result.meets_need,
        "why": "Why these are not natural clusters" if is_one_population else f"Why k = {result.k}",
        "reasons": reasons,
        "notes": [note for note in result.notes if not (is_warning(note) or isinstance(note, Bookkeeping))],
        "bookkeeping": [note for note in result.notes if isinstance(note, Bookkeeping)],
        "kinds": result.kinds,
        "hasOutliers": bool(len(result.strays)),
        "shown": shown.k,
        "top": len(result.ks),
    }


def at_k(run: Run, result: Result) -> Json:
    """All that moves with the slider."""
    k, changes = result.k, result.changes
    by_column = {title: make(result) for title, make in BY_COLUMN.items() if k > 1}
    return {
        "k": k,
        "noun": result.noun,
        "figures": _figures(result),
        "diagnosis": warnings(result),
        "clusters": _clusters(result),
        "byColumn": [_by_column(title, table) for title, table in by_column.items() if table.lines],
        "changes": changes
        and {"sentences": changes.sentences(result.names), "rows": changes.rows(result.names)},
        "python": downloads.script(run, result),
    }


def comparison(result: Result) -> Json:
    found, figures = result.comparison, [picture("The neighbouring k compared", plots.comparison, result)]
    return {"k": found.k, "rows": found.rows(), "key": found.key, "figures": figures}


def evidence(result: Result) -> Json:
    consensus = picture("Which method picks which k", plots.consensus, result)
    curves = [
        curve(result, name) | {"caption": found.reading}
        for name, found in result.curves.items()
        if name != "aic"  # all but the same curve as BIC's
    ]
    return {
        "figures": [consensus | {"caption": "Each method's own pick, and how likely each k is."}, *curves]
    }


def outliers(result: Result) -> Json:
    return {"text": listing(result)}


EXTRAS = {view.__name__: view for view in (evidence, comparison, outliers)}


def _plausible(result: Result) -> str:
    """Nothing where the range is one k, is in the headline already, or played no part."""
    (low, high), verdict = result.plausible, result.verdict
    if low == high or result.confidence is None or verdict.undecided or verdict.cause != "evidence":
        return ""
    return f"There is a chance of 80% or more that the right k is from {low} to {high}."


def _candidates(result: Result) -> list[Json]:
    """The shortcuts beside the slider. The first leads back to where it opened."""
    shown = result.cut
    labels = {shown.k: counted(shown.k, "segment") if shown.is_cut else f"k = {shown.k}"}
    if not (result.meets_need or result.changes) and (result.verdict.undecided or not shown.is_cut):
        for k, odds in result.candidates[:3]:
            labels[k] = f"k = {k}" + ("" if odds is None else f": {chance(odds)} likely")
    return [{"k": k, "label": label} for k, label in labels.items()]


def _figures(result: Result) -> list[Json]:
    k, figures = result.k, [scatter(result)]
    if result.data.schema.coordinates and not view_of(result).is_map:
        figures.append(picture(f"A map of the rows at k = {k}", plots.places, result, k))
    if result.coverage:
        figures.append(picture("The share of the rows near a centre, against k", plots.coverage, result))
    if k > 1 and len(series_of(result)):
        figures.append(picture(f"The {k} {result.noun}s as lines", plots.center_lines, result, k))
    return [*figures, diagram(result)]


def _clusters(result: Result) -> list[Json]:
    sizes, portrait = result.sizes.tolist(), result.portrait
    colors, names = plots.cluster_colors(result, result.k), result.names_by_k.get(result.k, {})
    return [
        {
            "color": color,
            "ink": ink_on(color),
            "name": names.get(label, ""),
            "rows": figure(size),
            "share": percent(size / sum(sizes)),
            "traits": _phrases(result, portrait.traits[label], description),
            "rule": f"Rule of thumb: {rule}. It {rule.score}." if rule.conditions else "",
        }
        for label, (color, size, description, rule) in enumerate(
            zip(colors, sizes, portrait.descriptions, portrait.rules, strict=True)
        )
    ]


def _phrases(result: Result, traits: Sequence[Trait], description: str) -> list[str]:
    """The description trait by trait, with the columns' names in full, and then whatever else it says."""
    names = (whole_label(result, result.features.index(trait.feature)) for trait in traits)
    phrases = [f"{trait.parts[0]}{name}{trait.parts[2]}" for trait, name in zip(traits, names, strict=True)]
    rest = description.removeprefix(", ".join(map(str, traits))).removeprefix("; ")
    return [*phrases, rest] if rest else phrases


def _by_column(title: str, table: tables.ByColumn) -> Json:
    lines = [
        line._asdict() | {"importance": "" if line.importance is None else percent(line.importance)}
        for line in table.lines
    ]
    return vars(table) | {"title": title, "blocks": table.blocks, "lines": lines}
