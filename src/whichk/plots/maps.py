"""The frame of a map: longitude across and latitude up, with a km as long in both directions."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from whichk.data.columns.sphere import EARTH_RADIUS
from whichk.plots.marks import fit_limits
from whichk.plots.style import BACKING, INK, label, number

POLAR = 80  # degrees of latitude, beyond which a map is stretched no further


def unwrapped(longitudes: np.ndarray) -> np.ndarray:
    """Degrees that run on across the date line, with the map's edge in the widest empty stretch."""
    ordered = np.sort(longitudes % 360)
    west = ordered[np.diff(ordered, prepend=ordered[-1] - 360).argmax()]
    moved = (longitudes % 360 - west) % 360 + (west + 180) % 360 - 180
    return longitudes if np.ptp(longitudes) < np.ptp(moved) + 20 else moved


def frame_map(ax: Axes, points: np.ndarray) -> None:
    """Fit the axes to (longitude, latitude) `points`, true at their middle latitude, and add a scale bar."""
    narrowing = float(np.cos(np.radians(min(abs(np.median(points[:, 1])), POLAR))))
    under = points.min(axis=0) - [0, 0.1 * np.ptp(points[:, 1])]  # room for the bar
    fit_limits(ax, np.vstack([points, under]), 1 / narrowing)
    ax.xaxis.set_major_formatter(FuncFormatter(lambda x, _: _degrees((x + 180) % 360 - 180)))
    ax.yaxis.set_major_formatter(FuncFormatter(lambda y, _: _degrees(y) * int(abs(y) <= 90)))
    km_per_degree = np.radians(EARTH_RADIUS) * narrowing
    if extent := (np.ptp(points, axis=0) / [1, narrowing]).max() * km_per_degree:
        km = np.diff(MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(0, extent))[0]
        west, across = points[:, 0].min(), ax.get_xaxis_transform()
        ends = [west, west + km / km_per_degree]
        ax.plot(ends, [0.03, 0.03], "|-", color=INK, linewidth=1, transform=across, scalex=False)
        label(
            ax,
            np.mean(ends),
            0.03,
            f"{number(km)} km",
            0,
            5,
            transform=across,
            ha="center",
            va="bottom",
            bbox=BACKING,
        )


def _degrees(value: float) -> str:
    return number(round(value, 8), 1e-6) + "\N{DEGREE SIGN}"
