"""The settings, the names and the saved model, in a real browser, against the library."""

import re
import runpy
import sqlite3

import numpy as np
import polars as pl
import pytest
from explorer.browsing import expect, expect_k, settled, type_in, upload

import whichk


@pytest.fixture
def repeated(download, tmp_path, monkeypatch):
    """The result of the Python that the page offers, once its labels are seen to be the page's."""
    monkeypatch.chdir(tmp_path)

    def repeated(page):
        result = runpy.run_path(str(download(page, "Download Python")))["result"]
        assert pl.read_csv(download(page, "Download labels"))["cluster"].to_list() == result.labels.tolist()
        return result

    return repeated


def enter(page, label, text, in_python):
    type_in(page.get_by_label(label), text)
    page.keyboard.press("Tab")
    expect(page.locator("#python")).to_contain_text(in_python)
    settled(page)


def test_kinds_weights_codes_and_dates(visit, table, repeated):
    page, shop = visit(), pl.read_csv(table)
    days = [f"{day % 28 + 1:02}.10.2022" for day in range(150)]
    shop.with_columns(branch=np.arange(150) % 3 + 1, joined=np.array(days)).write_csv(table)
    upload(page, table)
    expect(page.get_by_label("Kind of x")).to_have_value("measurement")
    page.get_by_role("checkbox", name="branch").check()
    page.get_by_label("Kind of branch").select_option("category")
    page.get_by_label("Kind of noise").select_option("identifier")
    expect(page.get_by_role("checkbox", name="noise")).not_to_be_checked()
    page.get_by_role("checkbox", name="joined").check()
    type_in(page.get_by_label("Weight of x"), "2")
    enter(page, "Codes for a missing value", f"y={shop['y'][0]}", "missing=")
    result = repeated(page)
    assert result.features == ["x", "y", "branch=1", "branch=2", "branch=3", "joined"]
    assert (result.data.schema.weights, result.data.schema.codes) == ({"x": 2}, {"y": (shop["y"][0],)})
    assert result.kinds["joined"] == "date"
    assert page.problems == []


def test_names_reach_every_download_and_the_refit(visit, table, download, repeated, tmp_path):
    page, name = visit(), "Loyal <b>&' true"
    upload(page, table)
    page.fill("#k", "4")
    expect_k(page, 4)
    before = page.locator("#k-figures img").first.get_attribute("src")
    type_in(page.get_by_label("Name of cluster 1"), name)
    labelled = pl.read_csv(download(page, "Download labels"))  # the click is what leaves the field
    assert set(labelled.filter(cluster=1)["cluster_name"]) == {name}
    expect(page.locator("#averages thead")).to_contain_text(name)
    expect(page.locator("#k-figures img").first).not_to_have_attribute("src", before)
    assert "Loyal &lt;b&gt;" in download(page, "Download report").read_text("utf-8")
    assert repeated(page).given_names == {1: name}

    type_in(page.get_by_label("Name of cluster 2"), name)
    page.keyboard.press("Tab")
    expect(page.locator("#name-problem")).to_contain_text("Give each its own name")
    expect(page.get_by_label("Name of cluster 3")).to_be_focused()

    page.get_by_label("Database").select_option("sqlite")
    database, shop = sqlite3.connect(":memory:"), pl.read_csv(table)
    database.execute("create table shop (name, x, y, noise)")
    database.executemany("insert into shop values (?, ?, ?, ?)", shop.rows())
    found = database.execute(download(page, "Download SQL").read_text("utf-8")).fetchall()
    database.close()
    assert [row[-2:] for row in found] == labelled.select("cluster", "cluster_name").rows()

    saved = download(page, "Download model").replace(tmp_path / "may.json")
    assert whichk.load(saved).predict(table).tolist() == labelled["cluster"].to_list()
    shop.reverse().write_csv(june := tmp_path / "june.csv")
    upload(page, june)
    page.get_by_label("Choose k").select_option("like")
    page.set_input_files("#model", saved)
    expect(page.locator("#changes")).to_contain_text("Every row keeps")
    expect(page.get_by_label("Name of cluster 1")).to_have_value(name)
    assert repeated(page).labels.tolist() == labelled["cluster"].reverse().to_list()
    page.set_input_files("#model", table)
    expect(page.locator("#run-problem")).to_contain_text("shop.csv is not a whichk model")


def test_without_clusters_it_leads_with_the_segments(visit):
    page, expected = visit(), whichk.choose_k(whichk.datasets.no_clusters().X)
    page.get_by_role("button", name="No clusters").click()
    expect(page.locator("#headline")).to_contain_text(f"{expected.segments} segments")
    expect(page.locator("#comparison .chosen td")).to_have_text(
        next(row for row in expected.comparison.rows() if row[0] == str(expected.segments))
    )
    expect(page.locator("#clusters tr").first).to_contain_text(str(expected.rules[0]))
    expect(page.locator("#averages tbody tr").first).to_contain_text(expected.averages.texts(0)[0][0])
    expect(page.locator("#averages tbody tr").first).to_contain_text(f"{expected.importance['0']:.0%}")
    page.fill("#k", "1")
    expect_k(page, 1)
    expect(page.get_by_role("button", name="Download model")).to_be_disabled()


def test_k_by_distance(visit, table, download, repeated):
    page = visit()
    upload(page, table)
    page.get_by_label("Scaling").select_option("none")
    page.get_by_label("Choose k").select_option("distance")
    type_in(page.get_by_label("For % of the rows"), "90")
    enter(page, "Greatest distance", "2", "max_distance=2.0")
    expect(page.get_by_alt_text("The share of the rows near a centre")).to_be_visible()
    page.get_by_label("with distances").check()
    page.get_by_label("with outliers").check()
    labelled = pl.read_csv(download(page, "Download labels"))
    assert not labelled["outlier"].any()
    result, points = repeated(page), pl.read_csv(table).drop("name").to_numpy()
    assert result.k > 3
    distances = np.linalg.norm(points - result.centers[result.labels], axis=1)
    assert labelled["distance"].to_numpy() == pytest.approx(distances, abs=1e-4)
    assert (distances <= 2).mean() >= 0.9


def test_a_highest_k_of_one_does_not_deny_the_clusters(visit, table):
    page = visit()
    upload(page, table)
    page.get_by_role("checkbox", name="noise").uncheck()
    enter(page, "Highest k", "1", "range(1, 2)")
    expect(page.locator("#headline")).to_contain_text("your choice")
    expect(page.locator("#headline")).to_contain_text("favours k = 3")
    expect(page.locator("#result")).not_to_contain_text(re.compile("natural|do not fall"))
