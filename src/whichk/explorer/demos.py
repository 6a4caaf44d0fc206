"""The four demos and the quiz's guessing round. Each request describes its own data."""

import inspect
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from whichk import plots
from whichk.datasets import GENERATORS, Dataset
from whichk.engines.threads import single_threaded_blas
from whichk.explorer import limits, step_plots, views
from whichk.explorer.recipes import KEPT, NOTICEABLE, Recipe, result_of
from whichk.explorer.steps import STARTS, Step, lloyd_steps
from whichk.explorer.views import Json, picture
from whichk.methods import DEFAULT, NAMES, evaluate, resolve
from whichk.result.result import Result
from whichk.wording import counted, distinct, figure, percent

Query = Mapping[str, str]
GUESSED = ("blobs", "close_pair", "unequal_sizes", "overlapping", "blobs", "nested", "no_clusters")
FEWEST = {"close_pair": 3, "nested": 4}  # clusters that it takes to be what the name says
NARRATION = {
    "start": "The centres start on {k} of the rows. No row has a cluster yet.",
    "assign": "Each row goes to its nearest centre. {changed} changed colour, and WCSS is {wcss}.",
    "move": "Each centre goes to the mean of its rows. WCSS falls from {before} to {wcss}.",
    "settled": "No row changes cluster, so the run has settled, at a WCSS of {wcss}.",
}


def shapes() -> list[Json]:
    """Each generator's name, description and usual size."""
    return [
        {
            "name": name,
            "about": make.__doc__,
            "clusters": inspect.signature(make).parameters["n_clusters"].default,
            "rows": inspect.signature(make).parameters["n_rows"].default,
        }
        for name, make in GENERATORS.items()
    ]


def elbow(query: Query) -> Json:
    result = _at_k(query, "elbow")
    k, wcss, pick = result.k, result.wcss, result.picks["elbow"]
    explained = result.variance_explained[k - 1]
    text = (
        f"At k = {k}, WCSS is {figure(wcss[k - 1])}, and {percent(explained)} of the variance is explained."
    )
    if k < len(wcss):
        text += f" One more cluster would lower WCSS by {percent(1 - wcss[k] / wcss[k - 1])}."
    finding = f"The elbow is at k = {pick}." if pick else "The curve has no elbow."
    return _frame(query, result, finding, text, [_elbow(result, k), views.scatter(result)])


def silhouette(query: Query) -> Json:
    result = _at_k(query, "silhouette")
    scores = result.scores["silhouette"]
    first, second = np.argsort(-scores, kind="stable")[:2]  # NaN sorts last
    highest, next_highest = distinct(scores[[first, second]].tolist(), 3)
    finding = (
        f"The mean silhouette is highest at k = {first + 1} ({highest}), "
        f"followed by k = {second + 1} ({next_highest})."
    )
    found, figures = result.diagnostics, [views.diagram(result), views.scatter(result)]
    return _frame(query, result, finding, " ".join(found.sentences) if found else "", figures)


def k_means(query: Query) -> Json:
    recipe, k = Recipe.of(query), limits.number(query, "centres", limits.RANGES["clusters"])
    start, attempt = limits.choice(query, "start", STARTS), limits.number(query, "attempt", (0, 10**9))
    points, steps = _steps(recipe, k, start, attempt)
    at = limits.number({"step": 0, **query}, "step", (0, len(steps) - 1))
    best = min(result_of(recipe).wcss[k - 1], steps[-1].wcss)  # this run is one of the fits found
    text = _narration(steps, at, best)
    figures = [
        picture(f"The rows, centres and boundaries at step {at}", step_plots.step, points, steps, at),
        picture(f"WCSS up to step {at}", step_plots.descent, steps, at, best),
    ]
    return {"step": at, "top": len(steps) - 1, "text": text, "figures": figures}


def all_methods(query: Query) -> Json:
    recipe = Recipe.of(query)
    data, result = recipe.make(), result_of(recipe)
    figures = [
        _truth(data),
        _elbow(result, data.k),
        *(views.curve(result, name, data.k) for name in ("silhouette", "gap")),
        picture("AIC and BIC against k", plots.information, result, k=data.k),
        views.curve(result, "prediction_strength", data.k),
    ]
    return {
        "right": recipe.right_answers,
        "finding": f"{recipe.truth} whichk weighs all the evidence, and answers: “{result.headline}”",
        "picks": _picks(result.curves),
        "figures": figures,
    }


def more_methods(query: Query) -> Json:
    others = resolve([name for name in NAMES if name not in (*DEFAULT, "hopkins")])  # Hopkins picks no k
    with single_threaded_blas():
        return {"picks": _picks(evaluate(others, result_of(Recipe.of(query)).study)[0])}


def guess(query: Query) -> Json:
    result = result_of(_mystery(query))
    return {
        "figures": [
            picture(f"{result.curves[name].title} against k", _unmarked, result, name)
            for name in ("elbow", "silhouette", "gap")
        ]
    }


def reveal(query: Query) -> Json:
    recipe = _mystery(query)
    data, result = recipe.make(), result_of(recipe)
    figures = [_truth(data), picture("Which method picks which k", plots.consensus, result, true_k=data.k)]
    about = GENERATORS[recipe.shape].__doc__
    return {"right": recipe.right_answers, "finding": recipe.truth, "about": about, "figures": figures}


DEMOS: dict[str, Callable[[Query], Json]] = {
    demo.__name__.replace("_", "-"): demo
    for demo in (elbow, silhouette, k_means, all_methods, more_methods, guess, reveal)
}


def warm_up() -> None:
    """Load the kernels and the fonts while the browser is still starting."""
    plots.image(plots.scatter, result_of(Recipe("blobs", 4, 600, 1.0, 0)))


@lru_cache(KEPT)
def _steps(recipe: Recipe, k: int, start: str, attempt: int) -> tuple[np.ndarray, list[Step]]:
    points = recipe.make().X
    return points, lloyd_steps(points, k, start, np.random.default_rng([recipe.seed, attempt]))


def _narration(steps: list[Step], at: int, best: float) -> str:
    step = steps[at]
    before, wcss, lowest = _figures([steps[max(at - 1, 1)].wcss, steps[max(at, 1)].wcss, best])
    text = NARRATION[step.action].format(
        k=len(step.centers), changed=counted(step.n_changed, "row"), before=before, wcss=wcss
    )
    if step.action == "settled" and step.wcss > (1 + NOTICEABLE) * best:
        text += f" It is stuck in a local optimum: the best fit found has {lowest}. Try a new start."
    return text


def _figures(values: list[float]) -> list[str]:
    """Three digits of the smallest, and more where the first two would read alike."""
    decimals = max(0, 2 - int(np.log10(min(values)) // 1))
    return [*distinct(values[:2], decimals), *(f"{value:,.{decimals}f}" for value in values[2:])]


def _at_k(query: Query, method: str) -> Result:
    """At the k asked for, or else at the method's own pick."""
    recipe = Recipe.of(query)
    result = result_of(recipe)
    return result.at(limits.number({"k": result.picks[method] or 1, **query}, "k", (1, recipe.top)))


def _frame(query: Query, result: Result, finding: str, text: str, figures: list[Json]) -> Json:
    finding += f" {Recipe.of(query).truth}"
    return {"k": result.k, "top": len(result.ks), "finding": finding, "text": text, "figures": figures}


def _elbow(result: Result, k: int) -> Json:
    return picture("WCSS against k", plots.elbow, result, k=k, log=False)


def _truth(data: Dataset) -> Json:
    return picture(f"The points, coloured by their {data.k} true clusters", step_plots.truth, *data)


def _picks(curves: Mapping[str, Any]) -> list[Json]:
    return [{"title": curve.title, "pick": curve.pick} for curve in curves.values()]


def _mystery(query: Query) -> Recipe:
    rng = np.random.default_rng(seed := limits.number(query, "seed"))
    shape = GUESSED[rng.integers(len(GUESSED))]
    return Recipe(shape, int(rng.integers(FEWEST.get(shape, 2), 8)), 600, 1.0, seed)


def _unmarked(result: Result, method: str) -> Any:
    ax = plots.elbow(result, log=False) if method == "elbow" else plots.curve(result, method)
    return plots.hide_answer(ax)
