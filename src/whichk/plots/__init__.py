"""The figures. Each takes a result and `ax=None` and returns the axes; those of several panels, a Figure."""

from whichk.plots.agreement import consensus
from whichk.plots.canvas import axes, data_uri, image
from whichk.plots.choices import comparison, coverage
from whichk.plots.colors import cluster_colors, palette
from whichk.plots.curves import (
    curve,
    dispersion,
    elbow,
    gap,
    information,
    silhouette,
    stability,
    variance_explained,
)
from whichk.plots.heatmap import importance, profiles
from whichk.plots.lineage import clustergram
from whichk.plots.marks import partition
from whichk.plots.panels import overview, scatter_panels, silhouette_panels
from whichk.plots.rows import places, scatter
from whichk.plots.series import center_lines
from whichk.plots.silhouettes import silhouette_diagram
from whichk.plots.style import hide_answer

__all__ = [
    "axes",
    "center_lines",
    "cluster_colors",
    "clustergram",
    "comparison",
    "consensus",
    "coverage",
    "curve",
    "data_uri",
    "dispersion",
    "elbow",
    "gap",
    "hide_answer",
    "image",
    "importance",
    "information",
    "overview",
    "palette",
    "partition",
    "places",
    "profiles",
    "scatter",
    "scatter_panels",
    "silhouette",
    "silhouette_diagram",
    "silhouette_panels",
    "stability",
    "variance_explained",
]
