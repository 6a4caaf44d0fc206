"""What the figures draw, read back from their artists and checked against independent sums."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from matplotlib.collections import LineCollection, PolyCollection, QuadMesh
from matplotlib.colors import to_hex
from matplotlib.path import Path
from plots.artists import dots, drawn, of_type, rings, warnings_on, words
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_samples

import whichk
from whichk import datasets, plots
from whichk.methods import Elbow


@cache
def pair():
    X = datasets.close_pair(n_rows=500).X
    return X, whichk.choose_k(X, k=range(1, 9), scale="none").at(5)


@pytest.mark.parametrize("method", ["elbow", "silhouette", "gap", "aic", "bic", "prediction_strength"])
def test_a_curve_draws_the_scores_and_rings_the_pick(method):
    r = pair()[1]
    ax = drawn(plots.curve, r, method)
    lines = [line.get_xydata() for line in ax.lines if len(line.get_xdata()) == len(r.ks)]
    assert any(np.array_equal(line, np.c_[r.ks, r.scores[method]], equal_nan=True) for line in lines)
    assert rings(ax) == [(r.picks[method], r.scores[method][r.picks[method] - 1])]
    assert ax.get_xticks().tolist() == r.ks.tolist()


def test_gap_bars_span_one_error():
    r = pair()[1]
    bars = np.array(of_type(drawn(plots.gap, r), LineCollection).get_segments())
    np.testing.assert_allclose(bars[:, 1, 1] - bars[:, 0, 1], 2 * r.errors["gap"])


def test_elbow_shows_the_spread_of_starts():
    X = np.random.default_rng(0).random((400, 5))
    plain, repeated = (whichk.choose_k(X, k=range(1, 9), methods=[Elbow(n_runs=n)]) for n in (None, 4))
    assert repeated.errors["elbow"][7] > 0
    for ax in (drawn(plots.elbow, repeated), drawn(plots.elbow, plain, n_runs=4)):
        band = ax.collections[0].get_paths()[0].vertices
        np.testing.assert_allclose(np.ptp(band[band[:, 0] == 8, 1]), 2 * repeated.errors["elbow"][7])


def test_the_elbow_axis_is_logarithmic_only_to_show_a_hidden_bend():
    X = np.random.default_rng(0).normal(np.repeat(30 * np.arange(8), 40))[:, None]
    r = whichk.choose_k(X, k=range(1, 13), scale="none", methods=["silhouette", "bic", "elbow"])
    assert r.picks["elbow"] < r.k == 8
    assert [drawn(plots.elbow, one).get_yscale() for one in (r, r.at(2))] == ["log", "log"]
    assert drawn(plots.elbow, r, log=False).get_yscale() == "linear"


def test_hide_answer_leaves_no_hint():
    ax = plots.hide_answer(drawn(plots.elbow, pair()[1]))
    assert not any("k = " in text for text in words(ax))
    assert not any(line.get_visible() for line in ax.lines if line.get_markerfacecolor() == "none")
    assert not any(patch.get_visible() for patch in ax.patches)
    assert {text.get_fontweight() for text in ax.get_xticklabels()} == {"normal"}


def test_a_method_that_was_not_run_is_named():
    with pytest.raises(ValueError, match="'dunn' was not run"):
        plots.curve(pair()[1], "dunn")


def test_consensus_puts_each_dot_at_its_pick():
    r = pair()[1]
    ax = drawn(plots.consensus, r, true_k=5)
    ticks = [text.get_text() for text in ax.get_xticklabels()]
    placed = [ticks[int(line.get_xdata()[0])].split()[0] for line in ax.lines if line.get_marker() == "o"]
    assert placed == [str(pick) for pick in r.picks.values() if pick]
    assert "5\ntrue" in ticks
    heights = [-bar.get_height() for bar in ax.containers[0]]
    np.testing.assert_allclose(
        np.divide(heights, heights[0]) * r.candidates[0][1], [c for _, c in r.candidates]
    )


@pytest.mark.parametrize("scale", ["none", "standard", "log"])
def test_rows_are_drawn_in_their_units_inside_their_own_region(scale):
    X = np.exp(datasets.blobs(5, 300).X / 6) * [1, 1000]
    r = whichk.choose_k(X, k=6, scale=scale, methods=["elbow"])
    ax = drawn(plots.scatter, r)
    regions, rows = of_type(ax, PolyCollection), dots(ax)
    for cluster, color in enumerate(plots.cluster_colors(r, 6)):
        own, outliers = ({*map(tuple, some)} for some in (X[r.labels == cluster], X[r.strays]))
        assert own - outliers <= {*map(tuple, rows.get(color, []))} <= own
        outline = Path(regions.get_transform().transform(regions.get_paths()[cluster].vertices))
        np.testing.assert_array_equal(outline.contains_points(ax.transData.transform(X)), r.labels == cluster)


def test_the_pca_view_says_how_much_variance_it_shows():
    X = np.random.default_rng(0).normal(size=(300, 5)) * [5, 3, 2, 1, 1]
    pca = PCA(2).fit(X)
    ax = drawn(plots.scatter, whichk.choose_k(X, k=1, scale="none"), 1)
    [rows] = dots(ax).values()
    np.testing.assert_allclose(np.abs(rows), np.abs(pca.transform(X)), atol=1e-4)
    assert f"300 rows; this view shows {pca.explained_variance_ratio_.sum():.0%} of the variance" in words(ax)


def test_the_histogram_holds_each_cluster_whole():
    x = np.random.default_rng(0).normal([0] * 300 + [40] * 100, 4).round()[:, None]
    ax = drawn(plots.scatter, whichk.choose_k(x, k=2, scale="none"))
    outlines = [path.vertices.T for path in of_type(ax, PolyCollection).get_paths()]
    width = np.diff(np.unique(outlines[0][0]))[0]
    assert [abs(np.trapezoid(y, x)) / width for x, y in outlines] == pytest.approx([300, 100])
    assert width == pytest.approx(round(width))


def test_far_rows_are_counted_rather_than_squashing_the_rest():
    X = np.vstack([datasets.blobs(3, 300).X, [[400, 400]]])
    ax = drawn(plots.scatter, whichk.choose_k(X, k=1, scale="none"), 1)
    assert ax.get_xlim()[1] < 100
    assert "1 far row out of view" in words(ax)


def test_a_large_table_is_drawn_from_a_sample_that_keeps_a_tiny_cluster():
    X = np.random.default_rng(0).normal(size=(40_000, 2))
    X[:20_000] += 12
    X[:30] += 25
    r = whichk.choose_k(X, k=3, scale="none", methods=["elbow"])
    counts = sorted(map(len, dots(drawn(plots.scatter, r)).values()))
    assert r.sizes[-1] == 30
    assert counts[0] >= 12
    assert sum(counts) < 5_100
    assert "labels" not in vars(r)


def test_blades_follow_sizes_and_silhouettes():
    X, r = pair()
    ax, labels = drawn(plots.silhouette_diagram, r, 4), r.labels_at(4)
    values = silhouette_samples(X, labels)
    blades = [path.vertices for path in of_type(ax, PolyCollection).get_paths()]
    thickness = np.array([np.ptp(blade[:, 1]) for blade in blades])
    np.testing.assert_allclose(thickness / thickness.sum(), np.bincount(labels) / len(X))
    for cluster, (x, y) in enumerate(blade.T for blade in blades):
        assert abs(np.trapezoid(x, y)) / thickness[cluster] == pytest.approx(
            values[labels == cluster].mean(), abs=0.01
        )
    assert ax.lines[-1].get_xdata()[0] == pytest.approx(values.mean(), abs=1e-5)


def test_merged_and_chopped_clusters_are_marked():
    flags = {k: warnings_on(drawn(plots.silhouette_diagram, pair()[1], k)) for k in (4, 5, 6)}
    assert flags == {4: ["holds two groups"], 5: [], 6: ["same group as 5", "same group as 4"]}


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_the_heat_map_is_tinted_by_standard_deviations(metric):
    X = np.random.default_rng(0).normal(size=(200, 4)) + np.repeat([[6, 0, 0, 1], [0, 6, 0, 1]], 100, axis=0)
    r = whichk.choose_k(X, k=2, scale="none", metric=metric, methods=["elbow"])
    expected = [(X[r.labels == j].mean(axis=0) - X.mean(axis=0)) / X.std(axis=0) for j in (0, 1)]
    ax = drawn(plots.profiles, r)
    np.testing.assert_allclose(of_type(ax, QuadMesh).get_array().T, expected, atol=1e-5)
    assert {f"{X[:100, 0].mean():.3g}", f"{X[:, 0].mean():.3g}"} <= set(words(ax))


def test_of_many_columns_the_heat_map_shows_the_telling_ones():
    X = np.random.default_rng(0).normal(size=(300, 50))
    X[:100, 41] += 9
    X[100:200, 17] += 9
    shown = words(drawn(plots.profiles, whichk.choose_k(X, k=3, scale="none", methods=["elbow"])))
    assert {"column 41", "column 17"} <= set(shown)
    assert sum(text.startswith("column") for text in shown) == 12


def test_the_clustergram_has_a_dot_at_each_cluster_mean():
    X, r = pair()
    scores, places = PCA(1).fit_transform(X)[:, 0], drawn(plots.clustergram, r).collections[-1].get_offsets()
    expected = [scores[r.labels_at(k) == j].mean() for k in r.ks for j in range(k)]
    np.testing.assert_allclose(np.abs(places[:, 1]), np.abs(expected), atol=1e-4)


def test_a_cluster_keeps_its_colour_across_figures_and_k():
    r = pair()[1]
    blades = of_type(drawn(plots.silhouette_diagram, r), PolyCollection)
    assert [to_hex(color) for color in blades.get_facecolors()] == list(dots(drawn(plots.scatter, r)))
    of_rows = {k: np.array(plots.cluster_colors(r, k))[r.labels_at(k)] for k in (4, 5)}
    assert np.mean(of_rows[4] != of_rows[5]) == pytest.approx(0.2, abs=0.01)  # one blob of the close pair


def test_the_palette_is_distinct_and_grows_at_the_end():
    assert len(set(plots.palette(64))) == 64
    assert plots.palette(200)[:5] == plots.palette(5)


def test_names_are_literal_and_long_ones_keep_both_ends():
    X = pair()[0]
    names = [r"cost $\frac{ in $", "start " + "x" * 200 + " end"]
    ax = drawn(plots.scatter, whichk.choose_k(pl.DataFrame(X, schema=names), k=2, scale="none"))
    assert ax.get_xlabel() == names[0]  # as mathematics, it would have failed to draw
    assert ax.get_ylabel().startswith("start")
    assert ax.get_ylabel().endswith("end")
    assert max(map(len, ax.get_ylabel().splitlines())) < 50
    assert len(ax.get_ylabel()) < 120


@pytest.mark.filterwarnings("error")  # Matplotlib warns of each letter that it has to draw as a box
@pytest.mark.parametrize("name", ["年間の売上", "доход", "دخل", "\U00013000\U00013001"])
def test_other_scripts_are_never_drawn_as_boxes(name):
    r = whichk.choose_k(pl.DataFrame(pair()[0], schema=["x", name]), k=2, scale="none", methods=["elbow"])
    assert drawn(plots.scatter, r).get_ylabel() in (name, "column 1")
    assert plots.image(plots.profiles, r, format="pdf").startswith(b"%PDF")


def test_partition_frames_line_up_wherever_the_centres_are():
    X = pair()[0]
    before = drawn(plots.partition, X)
    after = drawn(plots.partition, X, np.arange(len(X)) % 3, [[0, 0], [0, 0], [500, 500]])
    np.testing.assert_allclose(before.viewLim.extents, after.viewLim.extents)
    with pytest.raises(ValueError, match=r"must be \(n, 2\)"):
        plots.partition(np.zeros((4, 3)))
