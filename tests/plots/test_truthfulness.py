"""Captions describe what is drawn, and what is drawn can be read."""

import io
import re
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from matplotlib.collections import QuadMesh
from PIL import Image
from plots.artists import dots, drawn, marked, of_type, rings, warnings_on, words

import whichk
from whichk import datasets, plots

CORNERS = np.random.default_rng(0).normal(np.repeat([[0, 0], [0, 12], [12, 0], [12, 12]], 60, axis=0))
TOPICS = ["price", "service", "choice", "cleanliness", "waiting time"]


@cache
def noise():
    return whichk.choose_k(np.random.default_rng(0).random((300, 2)), k=range(1, 7))


def units_per_pixel(ax):
    return ax.viewLim.width / ax.bbox.width, ax.viewLim.height / ax.bbox.height


@pytest.mark.parametrize("method", ["elbow", "silhouette", "gap", "bic", "prediction_strength"])
def test_a_fixed_k_is_not_passed_off_as_a_pick(method):
    ax = drawn(plots.curve, whichk.choose_k(CORNERS, k=7), method)
    assert marked(ax) == [7]
    assert [k for k, _ in rings(ax)] == [4]
    assert re.findall(r"k = (\d+)", " ".join(words(ax))) == ["4"]


def test_a_caption_names_the_peak_that_the_range_rules_out():
    r = whichk.choose_k(CORNERS, k=range(5, 8))
    assert "Highest at k = 4; of those allowed, picks 5" in words(drawn(plots.silhouette, r))


def test_the_silhouette_has_the_digits_that_set_it_above_its_rival():
    r = whichk.choose_k(CORNERS, k=range(1, 6), methods=["silhouette"])
    close = replace(r.curves["silhouette"], scores=np.array([np.nan, 0.5, 0.6, 0.8212, 0.8183]))
    ax = drawn(plots.silhouette, replace(r, curves={"silhouette": close}))
    assert "Highest at k = 4: 0.821, excellent" in words(ax)


def test_a_line_runs_across_k_that_have_no_score():
    r = whichk.choose_k(CORNERS, k=range(1, 7), methods=["bic"])
    holed = replace(r.curves["bic"], scores=np.array([9, 7, np.nan, 1, np.nan, 2]))
    ax = drawn(plots.curve, replace(r, curves={"bic": holed}), "bic")
    assert ax.lines[0].get_xydata().tolist() == [[1, 9], [2, 7], [4, 1], [6, 2]]


@pytest.mark.parametrize(
    "plot", [plots.elbow, plots.gap, plots.information, plots.consensus, plots.clustergram]
)
def test_without_natural_clusters_the_curves_mark_the_segments(plot):
    assert noise().k == 1
    assert marked(drawn(plot, noise())) == [noise().segments]


def test_another_k_can_be_marked():
    assert marked(drawn(plots.gap, noise(), k=1)) == [1]


def test_segments_are_not_stamped_as_faulty():
    assert warnings_on(drawn(plots.silhouette_diagram, noise())) == []


def test_scattered_rows_stay_off_the_axes_of_a_large_table_and_are_counted():
    rng = np.random.default_rng(0)
    blobs = rng.normal(np.repeat([[0, 0], [10, 0], [5, 9]], 20_000, axis=0))
    r = whichk.choose_k(
        np.vstack([blobs, rng.uniform(-300, 300, (600, 2))]), k=range(1, 7), methods=["elbow"]
    )
    for k in (3, 6):
        ax = drawn(plots.scatter, r, k)
        assert ax.viewLim.width < 50
        assert int(re.search(r"about (\d+) far rows", " ".join(words(ax)))[1]) == pytest.approx(600, rel=0.1)
    assert drawn(plots.clustergram, r).viewLim.height < 30


def test_round_clusters_look_round_however_long_their_row():
    X = np.random.default_rng(0).normal(np.repeat([[0, 0], [60, 0], [120, 0]], 50, axis=0))
    r = whichk.choose_k(X, k=3, scale="none")
    for ax in (drawn(plots.scatter, r), drawn(plots.scatter, r, 1), drawn(plots.partition, X)):
        across, up = units_per_pixel(ax)
        assert across == pytest.approx(up, rel=0.01)


def test_a_stretched_axis_is_owned_up_to():
    ax = drawn(plots.scatter, whichk.choose_k(CORNERS * [1, 1000], k=2, scale="none"))
    assert any("not to scale" in text for text in words(ax))


@pytest.mark.parametrize("k", [30, 45])
def test_every_blade_has_a_legible_number(k):
    r = whichk.choose_k(datasets.no_clusters(n_rows=400).X, k=k, methods=["elbow"])
    numbers = [text for text in drawn(plots.silhouette_diagram, r).texts if text.get_text().isdecimal()]
    assert sorted(int(text.get_text()) for text in numbers) == list(range(k))
    assert min(text.get_fontsize() for text in numbers) > 6.5
    png = plots.image(plots.silhouette_diagram, r, format="png", size=(4, None), dpi=20)
    assert Image.open(io.BytesIO(png)).height > 20 * k * 0.2


def test_long_names_wrap_on_the_axes():
    names = [f"On a scale from 0 to 50, how satisfied were you with the {topic}?" for topic in TOPICS[:2]]
    ax = drawn(plots.scatter, whichk.choose_k(pl.DataFrame(CORNERS, schema=names), k=4, scale="none"))
    assert [" ".join(text.split()) for text in (ax.get_xlabel(), ax.get_ylabel())] == names
    assert ax.yaxis.label.get_window_extent().height < ax.bbox.height


def towns(middles, **columns):
    degrees = np.random.default_rng(0).normal(np.repeat(middles, 50, axis=0), 0.2)
    return pl.DataFrame({"latitude": degrees[:, 0], "longitude": (degrees[:, 1] + 180) % 360 - 180} | columns)


def test_places_are_drawn_as_a_map_in_true_proportion():
    ax = drawn(plots.scatter, whichk.choose_k(towns([[60, 5], [62, 10], [58, 12]]), k=3))
    across, up = units_per_pixel(ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("longitude", "latitude")
    assert across == pytest.approx(2 * up, rel=0.01)  # at 60 degrees, one of longitude is half as long
    [bar] = [line for line in ax.lines if line.get_marker() == "|"]
    assert f"{np.ptp(bar.get_xdata()) * 111.2 / 2:.0f} km" in words(ax)


def test_a_map_runs_on_across_the_date_line():
    sales = np.random.default_rng(0).normal(np.repeat([10, 30], 50))
    ax = drawn(plots.places, whichk.choose_k(towns([[-17, 178], [-15, 185]], sales=sales), k=2))
    assert ax.viewLim.width < 15
    assert sum(map(len, dots(ax).values())) == 100


def test_a_map_needs_a_place():
    with pytest.raises(ValueError, match="latitude and a longitude"):
        plots.places(noise())


def test_rows_with_a_missing_value_are_crosses():
    X = CORNERS.copy()
    X[::20, 0] = np.nan
    ax = drawn(plots.scatter, whichk.choose_k(X, k=4, scale="none"))
    crosses = np.concatenate([line.get_ydata() for line in ax.lines if line.get_marker() == "x"])
    assert sorted(crosses) == pytest.approx(sorted(X[::20, 1]))
    assert any("missing value" in text for text in words(ax))


def test_given_names_are_in_every_figure_of_the_clusters_as_plain_text():
    r = whichk.choose_k(CORNERS, k=4, methods=["elbow"]).rename({0: "Loyal", 2: r"$\frac{ off $"})
    for plot in (plots.scatter, plots.silhouette_diagram, plots.profiles):
        key = drawn(plot, r).get_legend()
        assert [text.get_text() for text in key.get_texts()] == ["0  Loyal", r"2  $\frac{ off $"]
        assert [dot.get_color() for dot in key.legend_handles] == plots.cluster_colors(r, 4)[::2]
    assert drawn(plots.scatter, r, 3).get_legend() is None


def test_the_heat_map_keeps_the_part_in_which_long_names_differ():
    names = [
        f"How satisfied were you, from 0 to 50, with the {topic} {'during your visit ' * 9}"
        for topic in TOPICS
    ]
    X = np.random.default_rng(0).normal(np.repeat([[10] * 5, [30] * 5], 40, axis=0))
    ax = drawn(plots.profiles, whichk.choose_k(pl.DataFrame(X, schema=names), k=2, methods=["elbow"]))
    texts = [text for text in ax.texts if text.get_text().startswith("How")]
    assert all(topic in " ".join(text.get_text().split()) for topic, text in zip(TOPICS, texts, strict=True))
    assert not any(a.get_window_extent().overlaps(b.get_window_extent()) for a, b in pairwise(texts))


def test_the_heat_map_gives_true_means_of_a_logged_amount_and_none_that_a_cluster_lacks():
    rng = np.random.default_rng(0)
    spend, age = (
        rng.lognormal(np.repeat([3, 7], [150, 100]), 0.5),
        rng.normal(np.repeat([30, 60], [150, 100])),
    )
    balance = np.r_[rng.normal(77, 1, 150), np.full(100, np.nan)]
    r = whichk.choose_k(np.c_[spend, age, balance], k=2, scale="log", methods=["elbow"])
    ax = drawn(plots.profiles, r)
    assert {f"{spend[150:].mean():,.0f}", f"{spend.mean():,.0f}"} <= set(words(ax))
    assert np.ma.getmaskarray(of_type(ax, QuadMesh).get_array()).tolist() == [[0, 0], [0, 0], [0, 1]]


def test_a_series_is_drawn_whole_and_in_order():
    day = np.linspace(0, 2 * np.pi, 48)
    X = np.random.default_rng(0).normal(
        np.repeat([50 + 9 * np.sin(day), 50 + 9 * np.cos(day)], [50, 30], axis=0)
    )
    ax = drawn(plots.profiles, whichk.choose_k(X, k=2, methods=["elbow"]))
    expected = [X[:50].mean(axis=0), X[50:].mean(axis=0), X.mean(axis=0)]
    np.testing.assert_allclose([line.get_ydata() for line in ax.lines], expected, rtol=1e-6)


def test_the_comparison_draws_the_figures_of_each_neighbour():
    X, ax = noise().sample.values, drawn(plots.comparison, noise())
    explained, _, smallest = (dict(line.get_xydata()) for line in ax.lines)
    for k in range(noise().segments - 1, noise().segments + 2):
        labels = noise().labels_at(k)
        within = sum(X[labels == j].var(axis=0).sum() * np.mean(labels == j) for j in range(k))
        assert explained[k] == pytest.approx(1 - within / X.var(axis=0).sum(), abs=0.01)
        assert smallest[k] == pytest.approx(np.bincount(labels).min() / len(X))
    assert marked(ax) == [noise().segments]


def test_importance_puts_the_column_that_parts_the_clusters_first():
    X = np.random.default_rng(0).normal(np.repeat([[0, 0, 0], [0, 12, 0]], 50, axis=0))
    ax = drawn(plots.importance, whichk.choose_k(X, k=2, scale="none", methods=["elbow"]))
    assert ax.texts[0].get_text() == "column 1"
    assert ax.patches[0].get_width() > 0.99


def test_coverage_is_drawn_against_k():
    r = whichk.choose_k(CORNERS, range(1, 7), max_distance=5, coverage=0.9, methods=["elbow"])
    near = [np.mean(np.linalg.norm(CORNERS - r.centers_at(k)[r.labels_at(k)], axis=1) <= 5) for k in r.ks]
    target, curve, _ = drawn(plots.coverage, r).lines
    np.testing.assert_allclose(curve.get_ydata(), near)
    assert target.get_ydata()[0] == 0.9
    with pytest.raises(ValueError, match="max_distance"):
        plots.coverage(noise())


def test_an_axis_of_dates_reads_as_dates():
    days = np.datetime64("2021-07-01") + (10 * CORNERS[:, 1]).astype(int)
    table = pl.DataFrame({"age": CORNERS[:, 0], "joined": days})
    ax = drawn(plots.scatter, whichk.choose_k(table, k=4, columns=table.columns, methods=["elbow"]))
    ticks = np.array([text.get_text() for text in ax.get_yticklabels()], "datetime64[D]")
    assert ticks[0] <= days.min() < ticks[len(ticks) // 2] < days.max() <= ticks[-1]


def test_the_heat_map_of_one_cluster_shows_all_rows():
    ax = drawn(plots.profiles, noise(), 1)
    assert of_type(ax, QuadMesh).get_array().shape == (2, 1)
    assert words(ax).count(f"{noise().sample.values[:, 0].mean():.3g}") == 2


def test_no_blade_denies_a_valley_that_the_reasons_tell_of():
    r = whichk.choose_k(CORNERS, k=5)
    assert len(warnings_on(drawn(plots.silhouette_diagram, r))) == 2
    parted = replace(r.verdict, borders=r.verdict.borders._replace(n_touching=0))
    assert warnings_on(drawn(plots.silhouette_diagram, replace(r, verdict=parted))) == []
