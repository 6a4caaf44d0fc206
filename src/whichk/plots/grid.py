"""Fitting axes and their labels into the cells of a grid."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.text import Text

from whichk.plots.style import HEADINGS

MARGIN, GUTTER = 0.1, 0.36  # inches
LEAST = 0.3  # of a cell, which its axes keep however long their labels are


class CellLayout(TightLayoutEngine):
    """Equal cells, each filled by one axes and its own labels, in a single measuring pass.

    Matplotlib's engines line up the axes of a column, so one panel's long labels narrow all the others.
    """

    def execute(self, fig: Any) -> None:
        specs = {
            spec
            for ax in fig.axes
            if (spec := ax.get_subplotspec()) and spec is spec.get_topmost_subplotspec()
        }
        if len(specs) < len(fig.axes):  # the caller has added a colour bar, a twin or an inset
            super().execute(fig)
            return
        size = fig.get_size_inches()
        banner = fig.get_suptitle() and fig.texts[0].get_window_extent().height / fig.dpi + GUTTER - MARGIN
        placed = [(ax, ax.get_subplotspec(), _overhang(ax)) for ax in fig.axes]
        for ax, spec, (left, _, right, _) in placed:
            rows, columns = spec.get_geometry()[:2]
            _, below, _, above = np.max(
                [over for _, other, over in placed if other.rowspan == spec.rowspan], 0
            )
            pitch = (size - [0, banner or 0] - 2 * MARGIN + GUTTER) / [columns, rows]
            corner = MARGIN + np.array([left, below]) + pitch * [spec.colspan.start, rows - spec.rowspan.stop]
            cell = pitch * [len(spec.colspan), len(spec.rowspan)] - GUTTER
            inner = np.maximum(cell - [left + right, below + above], LEAST * cell)
            ax.set_position([*corner / size, *inner / size])
            _move_headings(ax, -left / inner[0])


def _overhang(ax: Axes) -> np.ndarray:
    """How far labels reach beyond the left, bottom, right and top edges, in inches."""
    _move_headings(ax, 0)
    whole = ax.get_tightbbox(for_layout_only=True) or ax.bbox
    return np.maximum(np.subtract(whole.extents, ax.bbox.extents) * [-1, -1, 1, 1], 0) / ax.figure.dpi


def _move_headings(ax: Axes, x: float) -> None:
    for text in ax.get_children():
        if isinstance(text, Text) and text.get_gid() in HEADINGS:
            text.set_x(x)
