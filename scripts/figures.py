"""Redraw the pictures of the README, the docs and the guide: python scripts/figures.py"""

from functools import partial
from pathlib import Path

from matplotlib import rc_context

from whichk import choose_k, datasets, plots
from whichk.plots.canvas import new_figure
from whichk.plots.panels import panel_axes, with_banner
from whichk.plots.style import HEADINGS
from whichk.plots.view import pieces
from whichk.wording import counted

DOCS = Path(__file__).parent.parent / "docs"
SIZE = (4.1, 3.2)  # inches: two fit side by side in a column of text


def at_a_glance(result, table: str):
    """For the README: the question, the answer and what it means. Every figure in it comes from `result`."""
    figure = new_figure((12, 4.1))
    votes, rows, averages = panel_axes(figure, 1, 3)
    plots.consensus(result, ax=votes)
    plots.scatter(result, ax=rows)
    plots.profiles(result, ax=averages)
    answers = counted(len(result.support), "answer")
    captions = {
        votes: ("The classic methods rarely agree", f"Here {len(result.curves)} methods give {answers}"),
        rows: (
            "whichk gives one answer, and how sure it is",
            f"{pieces(result.cut)} in {result.rows:,} rows",
        ),
        averages: ("And it shows what the clusters are", "Averages, in the table's own units"),
    }
    for ax, (title, finding) in captions.items():
        for text in ax.findobj(lambda artist: artist.get_gid() in HEADINGS):
            text.set_text(finding if text.get_gid() == "finding" else title)
    return with_banner(figure, f"{table}. {result.headline.removesuffix('.')}")


def draw_images() -> None:
    penguins, pair = choose_k(datasets.penguins()), choose_k(datasets.close_pair().X)
    overview = plots.image(plots.overview, penguins, format="png", dpi=110)
    silhouettes = plots.image(plots.silhouette_panels, pair, range(3, 7), format="png", dpi=90)
    glance = plots.image(at_a_glance, penguins, "Palmer penguins", format="png", dpi=140)
    (DOCS / "images" / "at-a-glance.png").write_bytes(glance)
    (DOCS / "images" / "overview.png").write_bytes(overview)
    (DOCS / "images" / "silhouettes.png").write_bytes(silhouettes)


def draw_guide() -> None:
    blobs, pair, noise, nested, rings, stretched = (
        choose_k(datasets.GENERATORS[name]().X, range(1, 11), scale="none")
        for name in ("blobs", "close_pair", "no_clusters", "nested", "rings", "stretched")
    )
    penguins = choose_k(datasets.penguins()).at(3)

    def by(method, plot, result, **options):
        """Marked at the method's own pick, rather than at the verdict."""
        return partial(plot, k=result.picks[method], **options), result

    figures = {
        "blobs-4": (plots.scatter, blobs, 4),
        "blobs-elbow": by("elbow", plots.elbow, blobs, log=False),
        **{f"pair-{k}": (plots.scatter, pair, k) for k in (3, 4, 5, 6, 8)},
        **{f"pair-diagram-{k}": (plots.silhouette_diagram, pair, k) for k in (4, 5, 6)},
        "pair-elbow": by("elbow", plots.elbow, pair, log=False),
        "pair-elbow-log": (partial(plots.elbow, k=5, log=True), pair),
        "pair-silhouette": by("silhouette", plots.silhouette, pair),
        "pair-dispersion": by("gap", plots.dispersion, pair),
        "pair-gap": by("gap", plots.gap, pair),
        "pair-information": by("bic", plots.information, pair),
        "pair-prediction": by("prediction_strength", plots.stability, pair),
        "noise-4": (plots.scatter, noise, 4),
        "noise-variance": (plots.variance_explained, noise.at(4)),
        "noise-silhouette": by("silhouette", plots.silhouette, noise),
        "noise-dispersion": by("gap", plots.dispersion, noise),
        "noise-gap": by("gap", plots.gap, noise),
        "nested-6": (plots.scatter, nested, 6),
        "nested-consensus": (plots.consensus, nested),
        "rings-2": (plots.scatter, rings, 2),
        "stretched-information": by("bic", plots.information, stretched),
        "stretched-chopped": (plots.scatter, stretched, stretched.picks["bic"]),
        "penguins-3": (plots.scatter, penguins),
        "penguins-profiles": (plots.profiles, penguins),
    }
    with rc_context({"svg.hashsalt": "guide"}):  # the same ids on every run
        for name, drawing in figures.items():
            (DOCS / "guide" / "figures" / f"{name}.svg").write_bytes(plots.image(*drawing, size=SIZE))


if __name__ == "__main__":
    draw_images()
    draw_guide()
