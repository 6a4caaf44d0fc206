"""Reading back what a figure has drawn."""

from matplotlib.figure import Figure

from whichk.plots.style import ACCENT, WARNING


def drawn(plot, *args, **options):
    ax = Figure(figsize=(5, 4)).add_subplot()
    assert plot(*args, ax=ax, **options) is ax
    ax.figure.draw_without_rendering()
    return ax


def words(ax):
    texts = [*ax.texts, ax.xaxis.label, ax.yaxis.label, *ax.get_xticklabels()]
    return [ax.get_title("left"), *(text.get_text() for text in texts if text.get_visible())]


def of_type(ax, kind):
    return next(collection for collection in ax.collections if type(collection) is kind)


def dots(ax):
    """The rows of a scatter plot, by colour."""
    return {line.get_color(): line.get_xydata() for line in ax.lines if line.get_marker() == "o"}


def rings(ax):
    return [tuple(line.get_xydata()[0]) for line in ax.lines if line.get_markerfacecolor() == "none"]


def warnings_on(ax):
    return [text.get_text() for text in ax.texts if text.get_color() == WARNING]


def marked(ax):
    """The k that the axis stresses."""
    return [int(text.get_text()) for text in ax.get_xticklabels() if text.get_color() == ACCENT]
