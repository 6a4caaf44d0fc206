"""Every figure on awkward results; and the bytes, threads and global state around them."""

import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import combinations

import matplotlib
import numpy as np
import polars as pl
import pytest
from matplotlib import pyplot
from PIL import Image
from scipy import sparse
from sklearn.cluster import AgglomerativeClustering

import whichk
from whichk import datasets, plots, report
from whichk.methods import Score
from whichk.plots.style import Numbers
from whichk.wording import percent

BLOBS = datasets.blobs(3, 120).X
CORNERS = np.repeat([[0.0, 0], [0, 1], [1, 0], [1, 1]], 10, axis=0)
FEW = {"k": range(1, 5), "methods": ["silhouette"]}
AWKWARD = {
    "equal rows": lambda: whichk.choose_k(np.ones((20, 2))),
    "two rows": lambda: whichk.choose_k([[1.0], [2.0]]),
    "exact fit": lambda: whichk.choose_k(CORNERS, methods=["calinski_harabasz", "gap", "hopkins"]),
    "beyond the range": lambda: whichk.choose_k(BLOBS, k=range(1, 4), methods=["gap"]).at(6),
    "sparse": lambda: whichk.choose_k(sparse.random(80, 600, 0.05, format="csr", random_state=0), **FEW),
    "angles": lambda: whichk.choose_k(BLOBS, metric="cosine", **FEW),
    "far from zero": lambda: whichk.choose_k(BLOBS * 1e-3 + 1e9, **FEW),
    "fractional weights": lambda: whichk.choose_k(BLOBS, sample_weight=np.full(120, 0.001), **FEW),
    "own clusterer": lambda: whichk.choose_k(BLOBS, clusterer=AgglomerativeClustering(), **FEW),
    "own score": lambda: whichk.choose_k(
        BLOBS, k=3, methods=[Score(lambda X, labels: 1.0, name="$x^$ \x1b 得点")]
    ),
}


@cache
def penguins():
    return whichk.choose_k(datasets.penguins())


@pytest.fixture(autouse=True)
def no_windows():
    matplotlib.use("agg")
    yield
    pyplot.close("all")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_results_give_a_report_without_a_warning(case):
    r = AWKWARD[case]()
    page = report.render(r)
    assert r.headline.removesuffix(".") in page
    assert ">nan<" not in page


def test_each_function_makes_its_own_figure_and_touches_no_global_style():
    r, style, random = penguins(), dict(matplotlib.rcParams), np.random.get_state()[1].copy()  # noqa: NPY002
    singles = [plots.elbow, plots.variance_explained, plots.silhouette, plots.gap, plots.dispersion]
    singles += [plots.information, plots.stability, plots.consensus, plots.clustergram, plots.scatter]
    singles += [plots.silhouette_diagram, plots.profiles]
    assert len({plot(r).get_title("left") for plot in singles}) == len(singles)
    panels = [r.plot(), plots.silhouette_panels(r, [3, 4]), plots.scatter_panels(r)]
    assert [len(figure.axes) for figure in panels] == [6, 4, 4]
    assert len(pyplot.get_fignums()) == len(singles) + len(panels)
    assert dict(matplotlib.rcParams) == style
    np.testing.assert_array_equal(np.random.get_state()[1], random)  # noqa: NPY002


def test_at_sixty_clusters_with_long_names_no_panel_runs_into_another():
    X = np.random.default_rng(0).random((400, 3))
    frame = pl.DataFrame(X, schema=[f"{'a very long name ' * 5}{j}" for j in range(3)])
    figure = whichk.choose_k(frame, k=60, methods=["elbow", "silhouette"]).plot()
    figure.draw_without_rendering()
    boxes = [ax.get_tightbbox() for ax in figure.axes]
    assert all(figure.bbox.padded(1).count_contains(box.corners()) == 4 for box in boxes)
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    for ax in figure.axes[3:]:
        ticks = ax.get_xticklabels()
        assert all(text.get_text().isdecimal() for text in ticks)
        assert not any(
            a.get_window_extent().overlaps(b.get_window_extent()) for a, b in combinations(ticks, 2)
        )


def test_long_tick_labels_do_not_run_together():
    ax = plots.partition(BLOBS + 1.7e12)
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.get_xticklabels() if text.get_text()]
    assert len(boxes) >= 2
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_a_colour_bar_can_be_added():
    ax = plots.profiles(penguins())
    bar = ax.figure.colorbar(ax.collections[0])
    ax.figure.draw_without_rendering()
    assert not ax.bbox.overlaps(bar.ax.bbox)


def test_a_notebook_shows_a_figure_once():
    data, _ = plots.scatter_panels(penguins(), [2])._repr_mimebundle_()
    assert data["image/png"].startswith(b"\x89PNG")
    assert not pyplot.get_fignums()


def test_images_are_the_same_from_any_thread():
    def draw(k):
        return plots.image(plots.scatter, penguins(), k, format="png", size=(4, 3), dpi=50)

    alone = [draw(k) for k in (2, 3, 4)]
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(draw, (2, 3, 4))) == alone
    assert Image.open(io.BytesIO(alone[0])).size == (200, 150)
    assert not pyplot.get_fignums()


def test_the_report_does_not_load_pyplot():
    code = (
        "import sys, whichk.report as r, whichk; r.render(whichk.choose_k([[1], [2]])); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "matplotlib.figure" in modules.split()
    assert "matplotlib.pyplot" not in modules.split()


def test_bad_requests_are_refused_before_a_figure_is_made():
    with pytest.raises(ValueError, match="format='gif'"):
        plots.image(plots.elbow, penguins(), format="gif")
    with pytest.raises(ValueError, match="at most 12"):
        plots.scatter_panels(penguins(), range(2, 30))
    with pytest.raises(ValueError, match="k=0"):
        plots.scatter(penguins(), 0)
    assert not pyplot.get_fignums()


@pytest.mark.parametrize(
    ("ticks", "labels"),
    [
        ([-0.1, 1e-17, 0.1], ["\N{MINUS SIGN}0.1", "0", "0.1"]),
        ([0, 50_000, 100_000], ["0", "50k", "100k"]),
        ([1e4, 1e5, 1e6], ["10k", "100k", "1M"]),
        ([1e6, 1e6 + 0.5], ["1,000,000", "1,000,000.5"]),
        ([2e-9, 4e-9], ["2e-09", "4e-09"]),
    ],
)
def test_tick_labels_stand_alone(ticks, labels):
    assert Numbers().format_ticks(ticks) == labels


def test_rounding_never_claims_all_or_none():
    assert [percent(share) for share in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]
