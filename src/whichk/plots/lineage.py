"""The clustergram (Schonlau 2002): how clusters split as k grows."""

from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from whichk.plots.canvas import axes
from whichk.plots.colors import cluster_colors, flows
from whichk.plots.names import feature_texts
from whichk.plots.picks import marked_k
from whichk.plots.style import PAPER, heading, inches, k_axis
from whichk.plots.view import cluster_means, principal_components, view_of
from whichk.result.result import Result
from whichk.wording import percent

FAINTEST = 0.02  # a flow of less than this share of the cluster that it feeds is not drawn
MOST_K = 100  # beyond this, only the k near the chosen one are drawn


def clustergram(result: Result, *, ax: Axes | None = None) -> Axes:
    """Draw each cluster's mean on the first principal component, joined by the rows that pass between k.

    Dots and lines are as large as their share of the rows. Clean forks are real splits; once lines cross
    and trade rows, k-means is cutting through groups.
    """
    study, view, (scores, shares) = result.study, view_of(result), principal_components(result)
    if len(view.features) == 1:
        scores = view.points
    top = len(study.ks)
    ax = axes(ax, (6.4 if top <= 25 else 9.6, 3.8))
    first = max(1, min(result.k + 10, top) - MOST_K + 1)
    ks = [k for k in study.fitted.tolist() if first <= k < first + MOST_K]
    means = {k: cluster_means(result, scores[:, :1], k)[:, 0] for k in ks}
    thickest, total = min(11, 30 * inches(ax)[0] / (ks[-1] - ks[0] + 1)), study.weights.sum()
    lines, widths, tints = [], [], []
    for fewer, k in pairwise(ks):
        flow, colors = flows(study, fewer, k), cluster_colors(result, k)
        for parent, child in np.argwhere(flow > FAINTEST * flow.sum(axis=0)):
            lines.append([(fewer, means[fewer][parent]), (k, means[k][child])])
            widths.append(0.3 + thickest * flow[parent, child] / total)
            tints.append(colors[child])
    ax.add_collection(LineCollection(lines, linewidths=widths, colors=tints, alpha=0.55))
    ax.scatter(
        np.repeat(ks, ks),
        np.concatenate(list(means.values())),
        s=np.concatenate([0.15 + 2.2 * study.sizes[k - 1] / study.n_rows for k in ks]) * thickest**2 + 3,
        c=[color for k in ks for color in cluster_colors(result, k)],
        edgecolors=PAPER,
        linewidths=thickest / 16,
        zorder=3,
    )
    k_axis(ax, ks[-1], marked_k(result), ks[0])
    if len(view.features) == 1:
        ax.yaxis.label.set(**feature_texts(result, view.features, 36, 3)[0])
    else:
        ax.set_ylabel(f"principal component 1 ({percent(shares[0])})")
    heading(ax, "How clusters split", "Cluster means; size shows the share of the rows")
    return ax
