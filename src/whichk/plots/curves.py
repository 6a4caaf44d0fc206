"""Each method's score against k."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator, PercentFormatter

from whichk.findings import Findings
from whichk.methods import QUALITY_BANDS, Curve, quality
from whichk.plots.canvas import axes
from whichk.plots.style import (
    ACCENT,
    ANSWER,
    FAINT,
    INK,
    MUTED,
    PAPER,
    RULE,
    WARNING,
    Numbers,
    heading,
    inches,
    k_axis,
    label,
    nothing_to_draw,
    percent,
    spread,
)

INFORMATION = ("aic", "bic", "icl")
RESAMPLING = ("prediction_strength", "stability", "bootstrap", "cross_validation")
SHORT_NAMES = {
    "prediction_strength": "prediction\nstrength",
    "stability": "subsample\nstability",
    "bootstrap": "bootstrap\ninstability",
    "cross_validation": "cross-validation\ninstability",
}
LINES = ((INK, "-"), (WARNING, (0, (4, 1.5))), ("#00795a", (0, (1, 1))), ("#7b5ea7", (0, (4, 1, 1, 1))))
BAND_COLORS = ("#eaeef2", "#f1f4f6", "#f8f9fa", PAPER)
STEEP = 50  # where WCSS has fallen this many times by the chosen k, a linear axis would hide that bend
DIRECTIONS = {"max": "higher is better", "min": "lower is better"}


def curve(findings: Findings, method: str, *, ax: Axes | None = None) -> Axes:
    """Draw the score of any method that was run, by its name, with its errors, threshold and pick."""
    if method in OWN_FIGURES:
        return OWN_FIGURES[method](findings, ax=ax)
    found = _curve_of(findings, method)
    ax = axes(ax)
    if not np.isfinite(found.scores).any():
        return _undefined(ax, found)
    _frame(ax, findings, found.title, _verdict(found), DIRECTIONS.get(found.details.get("best", ""), "score"))
    _method(ax, found)
    if method in (*RESAMPLING[:2], "hopkins"):
        ax.set_ylim(0, 1.08)
    return ax


def elbow(findings: Findings, *, ax: Axes | None = None) -> Axes:
    """Draw WCSS against k with the knee marked, and its spread over starts after `Elbow(n_runs=...)`."""
    ax, wcss, k = axes(ax), findings.study.wcss, findings.k
    found = findings.curves.get("elbow")
    knee = found.pick if found else None
    bend = "" if found is None else f"Bends at k = {knee}" if knee else "No bend"
    at = knee or k
    explained = f"{percent(findings.fits.variance_explained[at - 1])} of the variance"
    finding = f"{bend}, with {explained} explained" if knee else bend or f"k = {k} explains {explained}"
    is_steep = wcss[-1] > 0 and wcss[0] > STEEP * wcss[k - 1] and knee != k
    _frame(ax, findings, "Elbow", finding, "within-cluster sum of squares" + " (log)" * int(is_steep))
    if found and found.errors is not None:
        mean = found.details["mean"]
        _band(ax, mean, found.errors, INK)
        ax.plot(findings.study.ks, mean, color=MUTED, linewidth=0.8, linestyle=(0, (3, 2)))
        label(
            ax,
            1,
            1,
            "line: best fit\nband: single starts",
            -4,
            -4,
            transform=ax.transAxes,
            ha="right",
            va="top",
        )
    _line(ax, wcss)
    _ring(ax, wcss, knee)
    if is_steep:
        ax.set_yscale("log")
        ax.yaxis.set(major_locator=LogLocator(), minor_locator=NullLocator(), major_formatter=Numbers())
    else:
        ax.set_ylim(0, 1.06 * wcss[0] or 1)
    return ax


def variance_explained(findings: Findings, *, ax: Axes | None = None) -> Axes:
    """Draw the share of the total sum of squares that lies between the clusters, against k."""
    ax, shares, k = axes(ax), findings.fits.variance_explained, findings.segments
    _frame(ax, findings, "Variance explained", f"{percent(shares[k - 1])} at k = {k}", "between clusters")
    _line(ax, shares)
    _ring(ax, shares, k)
    ax.set_ylim(-0.02, 1.04)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return ax


def silhouette(findings: Findings, *, ax: Axes | None = None) -> Axes:
    """Draw the mean silhouette against k, over the bands of quality."""
    found = _curve_of(findings, "silhouette")
    ax = axes(ax)
    if not np.isfinite(found.scores).any():
        return _undefined(ax, found)
    best = found.scores[found.pick - 1] if found.pick else None
    finding = _verdict(found) if best is None else f"Highest at k = {found.pick}: {best:.2f}, {quality(best)}"
    _frame(ax, findings, found.title, finding, "mean silhouette")
    ax.grid(False)
    floor, ceiling = min(0, np.nanmin(found.scores) - 0.05), 1.04
    ax.set(ylim=(floor, ceiling), yticks=[0, *(least for least, _ in QUALITY_BANDS[-2::-1]), 1])
    for (least, word), color in zip(QUALITY_BANDS, BAND_COLORS, strict=True):
        least = max(least, floor)
        ax.axhspan(least, ceiling, color=color, linewidth=0, zorder=0.2)
        label(ax, 1, (least + ceiling) / 2, word, 4, transform=ax.get_yaxis_transform())
        ceiling = least
    _method(ax, found)
    return ax


def gap(findings: Findings, *, ax: Axes | None = None) -> Axes:
    """Draw the gap statistic against k, with bars of one standard error."""
    found = _curve_of(findings, "gap")
    ax, scores = axes(ax), _finite(found.scores)
    _frame(ax, findings, found.title, f"{_verdict(found)}; bars are one error", "gap")
    ax.errorbar(findings.study.ks, scores, found.errors, fmt="none", ecolor=MUTED, elinewidth=0.9, capsize=2)
    _line(ax, scores)
    _ring(ax, scores, found.pick)
    return ax


def dispersion(findings: Findings, *, ax: Axes | None = None) -> Axes:
    """Draw log WCSS as observed, and as expected of data without clusters. The gap lies between them."""
    found = _curve_of(findings, "gap")
    ax, ks = axes(ax), findings.study.ks
    observed, expected = (_finite(found.details[name]) for name in ("observed", "expected"))
    _frame(ax, findings, "Observed and expected", "The gap is the distance between the lines", "log WCSS")
    ax.fill_between(ks, observed, expected, color=INK, alpha=0.06, linewidth=0)
    _line(ax, expected, *LINES[1])
    _line(ax, observed)
    if k := found.pick:
        ax.plot([k, k], [observed[k - 1], expected[k - 1]], color=ACCENT, linewidth=2, solid_capstyle="butt")
    _name_lines(ax, ["observed", "expected if\nuniform"], [observed, expected])
    return ax


def information(findings: Findings, *, ax: Axes | None = None) -> Axes:
    """Draw AIC and BIC against k, and ICL if it was run. The lowest point of each is its pick."""
    found = _curves_of(findings, INFORMATION)
    names = [name.upper() for name in found]
    return _together(
        axes(ax),
        findings,
        " and ".join(names) if len(names) < 3 else "Information criteria",
        names,
        list(found.values()),
        DIRECTIONS["min"],
    )


def stability(findings: Findings, *, ax: Axes | None = None) -> Axes:
    """Draw prediction strength and the other resampling scores against k, with spread and threshold."""
    found = _curves_of(findings, RESAMPLING)
    if len(found) == 1:
        return curve(findings, *found, ax=ax)
    ax = axes(ax)
    ax.set_ylim(-0.03, 1.08)
    names = [SHORT_NAMES[name] for name in found]
    return _together(ax, findings, "Stability", names, list(found.values()), "score")


OWN_FIGURES: dict[str, Callable[..., Axes]] = {"elbow": elbow, "silhouette": silhouette, "gap": gap}


def _curve_of(findings: Findings, method: str) -> Curve:
    return _curves_of(findings, [method])[method]


def _curves_of(findings: Findings, methods: Sequence[str]) -> dict[str, Curve]:
    if found := {name: findings.curves[name] for name in methods if name in findings.curves}:
        return found
    for name in methods:
        if name in findings.skipped:
            raise ValueError(f"The method {name!r} could not run. {findings.skipped[name]}")
    raise ValueError(
        f"The method {methods[0]!r} was not run, only {', '.join(findings.curves) or 'none'}. "
        "Name it in choose_k(methods=...)."
    )


def _verdict(found: Curve) -> str:
    return f"Picks k = {found.pick}" if found.pick else "No pick"


def _undefined(ax: Axes, found: Curve) -> Axes:
    return nothing_to_draw(ax, found.title, "Not defined at any k that was fitted")


def _frame(ax: Axes, findings: Findings, title: str, finding: str, measure: str) -> None:
    heading(ax, title, finding, parse_math=False, usetex=False)
    k_axis(ax, len(findings.study.ks), findings.k)
    ax.set_ylabel(measure)
    ax.set_ymargin(0.08)
    ax.grid(axis="y", color=RULE, linewidth=0.6)
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0)


def _together(
    ax: Axes, findings: Findings, title: str, names: list[str], curves: list[Curve], measure: str
) -> Axes:
    picks = ", ".join(str(found.pick or "none") for found in curves)
    is_agreed = len({found.pick for found in curves}) == 1
    _frame(ax, findings, title, _verdict(curves[0]) if is_agreed else f"Picks: k = {picks}", measure)
    for found, line in zip(curves, LINES, strict=False):
        _method(ax, found, *line)
    _name_lines(ax, names, [_finite(found.scores) for found in curves])
    return ax


def _method(ax: Axes, found: Curve, color: str = INK, dashes: Any = "-") -> None:
    scores = _finite(found.scores)
    if found.errors is not None:
        _band(ax, scores, _finite(found.errors), color)
    if (threshold := found.details.get("threshold")) is not None:
        ax.axhline(threshold, color=MUTED, linewidth=0.8, linestyle=(0, (4, 3)))
        label(
            ax,
            1,
            threshold,
            f"threshold {threshold:g}",
            0,
            2,
            transform=ax.get_yaxis_transform(),
            ha="right",
            va="bottom",
        )
    for edge, marker, infinite in ((0.98, "^", found.scores == np.inf), (0.02, "v", found.scores == -np.inf)):
        if len(ks := np.flatnonzero(infinite) + 1):
            ax.plot(
                ks, [edge] * len(ks), marker, color=color, markersize=5, transform=ax.get_xaxis_transform()
            )
            label(ax, ks[0], edge, "infinite", -6, transform=ax.get_xaxis_transform(), ha="right")
    _line(ax, scores, color, dashes)
    _ring(ax, scores, found.pick)


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, np.nan)


def _line(ax: Axes, scores: np.ndarray, color: str = INK, dashes: Any = "-") -> None:
    size = 3.6 if len(scores) <= 25 else 2
    ks = np.arange(1, len(scores) + 1)
    ax.plot(
        ks,
        scores,
        color=color,
        linestyle=dashes,
        linewidth=1.3,
        marker="o",
        markersize=size,
        markeredgewidth=0,
    )


def _band(ax: Axes, scores: np.ndarray, errors: np.ndarray, color: str) -> None:
    ks = np.arange(1, len(scores) + 1)
    ax.fill_between(
        ks,
        scores - errors,
        scores + errors,
        color=FAINT if color == INK else color,
        alpha=0.3 if color == INK else 0.12,
        linewidth=0,
    )


def _ring(ax: Axes, scores: np.ndarray, k: int | None) -> None:
    if k:
        ax.plot(
            k,
            scores[k - 1],
            "o",
            markersize=10,
            markerfacecolor="none",
            markeredgecolor=ACCENT,
            markeredgewidth=1.6,
            clip_on=False,
            zorder=3,
            gid=ANSWER,
        )


def _name_lines(ax: Axes, names: Sequence[str], lines: Sequence[np.ndarray]) -> None:
    """Names at the lines' right ends, pushed apart where they would overlap."""
    low, high = ax.get_ylim()
    ends = np.array([(line[np.isfinite(line)][-1:].sum() - low) / (high - low) for line in lines]).clip(0, 1)
    spacing = 0.15 * max(name.count("\n") + 1 for name in names) / inches(ax)[1]
    for name, end, (color, _) in zip(names, spread(ends, spacing), LINES, strict=False):
        label(ax, 1, end, name, 3, transform=ax.transAxes, color=color, va="center")
