"""Where figures are made: in pyplot for a caller who will show them, or off screen for bytes."""

import base64
import io
import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from whichk.plots.grid import CellLayout
from whichk.plots.style import PAPER, dress

Size = tuple[float, float]
PANEL: Size = (4.8, 3.5)
MEDIA_TYPES = {"png": "image/png", "svg": "image/svg+xml", "pdf": "application/pdf", "webp": "image/webp"}

_off_screen: ContextVar[dict[str, Any] | None] = ContextVar("off_screen", default=None)
_one_at_a_time = threading.RLock()  # Matplotlib's fonts and text caches are shared


class Panels(Figure):
    """A pyplot figure that a notebook shows once when it is a cell's value, not again as the cell ends."""

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, bytes], dict[str, Any]]:
        from matplotlib.pyplot import close

        close(self)
        self.savefig(png := io.BytesIO(), format="png", dpi=192)
        return {"image/png": png.getvalue()}, {"image/png": {"width": round(96 * self.get_figwidth())}}


def new_figure(size: Size) -> Figure:
    if (settings := _off_screen.get()) is not None:
        width, height = settings["size"] or size
        figure = Figure((width, height or size[1]), settings["dpi"], facecolor=PAPER)
        figure.set_layout_engine("none")
        FigureCanvasAgg(figure)
        return figure
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, facecolor=PAPER, layout=CellLayout(), FigureClass=Panels)


def axes(ax: Axes | None = None, size: Size = PANEL) -> Axes:
    """`ax`, or the axes of a new figure of `size` inches, in the style that all the figures share."""
    return dress(new_figure(size).add_subplot() if ax is None else ax)


def image(
    plot: Callable[..., Axes | Figure],
    *args: Any,
    format: str = "svg",
    size: tuple[float, float | None] | None = None,
    dpi: float = 150,
    **options: Any,
) -> bytes:
    """Draw `plot(*args, **options)` off screen. Any thread may call this, and pyplot plays no part.

    Parameters
    ----------
    plot : callable
        A function of `whichk.plots`, or your own that draws on `plots.axes()` and returns them.
    format : "svg", "png", "pdf" or "webp"
    size : (width, height) in inches, optional
        By default, what suits the figure; so too the height alone, if that is None.
    dpi : float
        Of a PNG or WebP, and of the points of a scatter plot in the other formats.
    """
    if format not in MEDIA_TYPES:
        raise ValueError(f"format={format!r} is not known. Use one of: {', '.join(MEDIA_TYPES)}.")
    with _one_at_a_time:
        token = _off_screen.set({"size": size, "dpi": dpi})
        try:
            figure = plot(*args, **options).get_figure(root=True)
        finally:
            _off_screen.reset(token)
        assert figure is not None
        # An engine left on the figure would draw it all twice.
        CellLayout().execute(figure)
        figure.savefig(
            file := io.BytesIO(),
            format=format,
            dpi=dpi,
            facecolor=PAPER,
            transparent=False,
        )
    return file.getvalue()


def data_uri(plot: Callable[..., Axes | Figure], *args: Any, format: str = "svg", **options: Any) -> str:
    """`image(...)` as the `src` of an <img>."""
    content = image(plot, *args, format=format, **options)
    return f"data:{MEDIA_TYPES[format]};base64,{base64.b64encode(content).decode()}"
