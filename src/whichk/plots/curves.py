"""Each method's score against k. A band marks the answer, or the `k` that is given."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator

from whichk.engines.threads import single_threaded_blas
from whichk.methods import QUALITY_BANDS, Curve, Elbow, quality
from whichk.plots.canvas import axes
from whichk.plots.lines import (
    MOST_DOTS,
    PENS,
    as_shares,
    draw_band,
    draw_between,
    draw_line,
    draw_methods,
    draw_ring,
    finite,
    frame,
    known,
    last,
    name_lines,
)
from whichk.plots.picks import caption, marked_k
from whichk.plots.style import (
    ACCENT,
    BACKING,
    INK,
    MUTED,
    PAPER,
    Numbers,
    bare,
    heading,
    label,
    nothing_to_draw,
)
from whichk.result.result import Result
from whichk.wording import distinct, percent

INFORMATION = ("aic", "bic", "icl")
RESAMPLING = ("prediction_strength", "stability", "bootstrap", "cross_validation")
SHORT_NAMES = {
    "prediction_strength": "prediction\nstrength",
    "stability": "subsample\nstability",
    "bootstrap": "bootstrap\ninstability",
    "cross_validation": "cross-validation\ninstability",
}
BAND_COLORS = ("#eaeef2", "#f1f4f6", "#f8f9fa", PAPER)
STEEP = 50  # where WCSS has fallen this many times by the chosen k, a linear axis would hide that bend
DIRECTIONS = {"max": "higher is better", "min": "lower is better"}


def curve(result: Result, method: str, *, k: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw the score of any method that was run, by its name, with its errors, threshold and pick."""
    if method == "hopkins":
        return _tendency(result, ax=ax)
    if method in OWN_FIGURES:
        return OWN_FIGURES[method](result, k=k, ax=ax)
    found = _curve_of(result, method)
    ax = axes(ax)
    if not np.isfinite(found.scores).any():
        return _undefined(ax, found)
    measure = DIRECTIONS.get(found.details.get("best", ""), "score")
    frame(ax, result, k, found.title, caption(result, method), measure)
    if method in RESAMPLING[:2]:
        ax.set_ylim(0, 1.08)
    draw_methods(ax, [found])
    return ax


def elbow(
    result: Result,
    *,
    k: int | None = None,
    n_runs: int | None = None,
    log: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw WCSS against k with the bend marked.

    `n_runs` repeats the sweep from that many starts, to show their spread, as does `Elbow(n_runs=...)`.
    By default the axis is `log` only where a linear one would hide the bend at the recommended k.
    """
    found = starts = result.curves.get("elbow")
    if n_runs is not None:
        with single_threaded_blas():
            starts = Elbow(n_runs=n_runs).evaluate(result.study)
    ax, wcss, k, knee = axes(ax), result.wcss, k or marked_k(result), found.favourite if found else None
    if log is None:
        log = knee != result.verdict.k and wcss[0] > STEEP * wcss[result.verdict.k - 1]
    is_log = log and wcss[-1] > 0
    if found is None:
        finding = f"k = {k} explains {percent(result.variance_explained[k - 1])} of the variance"
    elif is_log and knee:
        finding = caption(result, "elbow", "On a plain axis it bends at")
    else:
        finding = caption(result, "elbow", "Bends at").replace("No pick", "No bend")
        if knee and finding == f"Bends at k = {knee}":
            finding += f", with {percent(result.variance_explained[knee - 1])} of the variance explained"
    frame(ax, result, k, "Elbow", finding, "within-cluster sum of squares" + " (log)" * int(is_log))
    if starts and starts.errors is not None:
        mean = starts.details["mean"]
        widest = np.nanmax(starts.errors / np.where(mean > 0, mean, np.inf))  # often too thin to see
        draw_band(ax, mean, starts.errors)
        ax.plot(*known(mean), color=MUTED, linewidth=0.8, linestyle=(0, (3, 2)))
        label(
            ax,
            1,
            1,
            f"solid: the best fit\ndashed: the mean of the starts\nband: their spread, at most {widest:.1%}",
            -4,
            -4,
            transform=ax.transAxes,
            ha="right",
            va="top",
            bbox=BACKING,
        )
    draw_line(ax, wcss)
    draw_ring(ax, wcss, knee)
    if is_log:
        ax.set_yscale("log")
        ax.yaxis.set(major_locator=LogLocator(), minor_locator=NullLocator(), major_formatter=Numbers())
    else:
        ax.set_ylim(0, 1.06 * wcss[0] or 1)
    return ax


def variance_explained(result: Result, *, k: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw the share of the total sum of squares that lies between the clusters, against k."""
    ax, shares, k = axes(ax), result.variance_explained, k or marked_k(result)
    frame(ax, result, k, "Variance explained", f"{percent(shares[k - 1])} at k = {k}", "between clusters")
    draw_line(ax, shares)
    draw_ring(ax, shares, k)
    as_shares(ax)
    return ax


def silhouette(result: Result, *, k: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw the mean silhouette against k, over the bands of quality."""
    found = _curve_of(result, "silhouette")
    ax = axes(ax)
    if not np.isfinite(found.scores).any():
        return _undefined(ax, found)
    finding, pick = caption(result, "silhouette", "Highest at"), found.favourite
    if pick and finding == f"Highest at k = {pick}":
        best, *rivals = -np.sort(-found.scores[np.isfinite(found.scores)])[:2]
        finding += f": {distinct([best, *rivals])[0]}, {quality(best)}"
    frame(ax, result, k, found.title, finding, "mean silhouette")
    ax.grid(False)
    floor, ceiling = min(0, np.nanmin(found.scores) - 0.05), 1.04
    ax.set(ylim=(floor, ceiling), yticks=[0, *(least for least, _ in QUALITY_BANDS[-2::-1]), 1])
    for (least, word), color in zip(QUALITY_BANDS, BAND_COLORS, strict=True):
        least = max(least, floor)
        ax.axhspan(least, ceiling, color=color, linewidth=0, zorder=0.2)
        label(ax, 1, (least + ceiling) / 2, word, 4, transform=ax.get_yaxis_transform())
        ceiling = least
    draw_methods(ax, [found])
    return ax


def gap(result: Result, *, k: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw the gap statistic against k, with bars of one standard error."""
    found = _curve_of(result, "gap")
    ax, scores = axes(ax), finite(found.scores)
    measure = "gap, \N{PLUS-MINUS SIGN}1 standard error"
    frame(ax, result, k, found.title, caption(result, "gap"), measure)
    ax.errorbar(
        result.ks,
        scores,
        found.errors,
        fmt="none",
        ecolor=MUTED,
        elinewidth=0.9,
        capsize=2 * (len(scores) <= MOST_DOTS),
    )
    draw_line(ax, scores)
    draw_ring(ax, scores, found.favourite)
    return ax


def dispersion(result: Result, *, k: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw log WCSS as observed, and as expected of data without clusters. The gap lies between them."""
    found = _curve_of(result, "gap")
    ax = axes(ax)
    observed, expected = (finite(found.details[name]) for name in ("observed", "expected"))
    frame(ax, result, k, "Observed and expected", "The gap is the distance between the lines", "log WCSS")
    draw_between(ax, observed, expected, INK, 0.06)
    draw_line(ax, expected, PENS[1])
    draw_line(ax, observed)
    if pick := found.favourite:
        ends = [observed[pick - 1], expected[pick - 1]]
        ax.plot([pick, pick], ends, color=ACCENT, linewidth=2, solid_capstyle="butt")
    name_lines(
        ax, [("observed", last(observed), INK), ("expected if\nuniform", last(expected), PENS[1].color)]
    )
    return ax


def information(result: Result, *, k: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw AIC and BIC against k, and ICL if it was run. The lowest point of each is its pick."""
    found = _curves_of(result, INFORMATION)
    named = {name.upper(): found[name] for name in found}
    title = "Information criteria" if len(named) > 2 else " and ".join(named)
    return _together(axes(ax), result, k, title, named, DIRECTIONS["min"])


def stability(result: Result, *, k: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw prediction strength and the other resampling scores against k, with spread and threshold."""
    found = _curves_of(result, RESAMPLING)
    if len(found) == 1:
        return curve(result, *found, k=k, ax=ax)
    ax = axes(ax)
    ax.set_ylim(-0.03, 1.08)
    return _together(ax, result, k, "Stability", {SHORT_NAMES[name]: found[name] for name in found}, "score")


def _tendency(result: Result, *, ax: Axes | None = None) -> Axes:
    """The Hopkins statistic is one number, not a curve, so it goes on a gauge."""
    found = _curve_of(result, "hopkins")
    ax, statistic = axes(ax), float(found.scores[0])
    heading(ax, found.title, "It tests for clumping, and picks no k")
    ax.set(
        xlim=(-0.04, 1.04),
        ylim=(-1, 1),
        xticks=[0, 0.5, 1],
        xticklabels=["0\nregular", "0.5\nrandom", "1\nclumped"],
    )
    bare(ax.yaxis)
    ax.spines["bottom"].set_position(("data", -0.15))
    ax.plot([0.5, statistic], [0, 0], color=ACCENT, linewidth=1.3, marker="o", markevery=[1])
    label(
        ax, statistic, 0, f"{statistic:.2f}", 0, 8, ha="center", va="bottom", color=ACCENT, fontweight="bold"
    )
    return ax


OWN_FIGURES: dict[str, Callable[..., Axes]] = {"elbow": elbow, "silhouette": silhouette, "gap": gap}


def _curve_of(result: Result, method: str) -> Curve:
    return _curves_of(result, [method])[method]


def _curves_of(result: Result, methods: Sequence[str]) -> dict[str, Curve]:
    if found := {name: result.curves[name] for name in methods if name in result.curves}:
        return found
    for name in methods:
        if name in result.skipped:
            raise ValueError(f"The method {name!r} could not run. {result.skipped[name]}")
    raise ValueError(
        f"The method {methods[0]!r} was not run, only {', '.join(result.curves) or 'none'}. "
        "Name it in choose_k(methods=...)."
    )


def _undefined(ax: Axes, found: Curve) -> Axes:
    return nothing_to_draw(ax, found.title, "Not defined at any k that was fitted")


def _together(
    ax: Axes, result: Result, k: int | None, title: str, curves: dict[str, Curve], measure: str
) -> Axes:
    picks = " or ".join(map(str, sorted({found.favourite for found in curves.values() if found.favourite})))
    frame(ax, result, k, title, f"Points to k = {picks}" if picks else "No pick", measure)
    draw_methods(ax, list(curves.values()), list(curves))
    return ax
