"""Your data, in a real browser."""

import runpy

import polars as pl
import pytest
from explorer.browsing import drop, expect, expect_k, settled, type_in, upload

import whichk


def test_from_an_upload_to_labels_that_equal_the_librarys(visit, server, table, download, monkeypatch):
    page = visit()
    upload(page, table)
    expected = whichk.choose_k(table)
    expect(page.locator("#headline")).to_have_text(expected.headline)
    labelled = pl.read_csv(download(page, "Download labels"))
    assert labelled["cluster"].to_list() == expected.cut.labels.tolist()
    assert labelled["name"].to_list() == pl.read_csv(table)["name"].to_list()

    page.get_by_role("checkbox", name="noise").uncheck()
    page.get_by_label("Scaling").select_option("robust")
    type_in(page.get_by_label("Lowest k"), "2")
    type_in(page.get_by_label("Highest k"), "7")
    page.keyboard.press("Tab")
    expect(page.locator("#python")).to_contain_text("range(2, 8)")
    settled(page)
    page.locator("#k").press("End")
    page.locator("#k").press("ArrowLeft")
    expect_k(page, 6)
    expected = whichk.choose_k(table, range(2, 8), columns=["x", "y"], scale="robust").at(6)
    assert pl.read_csv(download(page, "Download labels"))["cluster"].to_list() == expected.labels.tolist()
    assert "k = 6" in download(page, "Download report").read_text("utf-8")
    monkeypatch.chdir(table.parent)
    repeated = runpy.run_path(str(download(page, "Download Python")))["result"]
    assert repeated.labels.tolist() == expected.labels.tolist()

    page.locator("#k").press("Home")
    expect_k(page, 1)
    page.get_by_text("What each method says").click()
    expect(page.locator("#evidence img")).to_have_count(6)
    assert page.problems == []
    assert all(url.startswith((server.root, "data:", "blob:")) for url in page.requests_made)


def test_a_dropped_file_with_markup_in_its_names_stays_text(visit, table):
    page, name = visit(), "<img src=x onerror=alert(1)>"
    drop(page, {f"{name}.csv": table.read_text().replace("x,y", f"{name},$y^$", 1)})
    settled(page)
    for part in ("#table-name", "#columns", "#python"):
        expect(page.locator(part)).to_contain_text(name)
    assert page.locator("img[src=x]").count() == 0
    assert page.problems == []


def test_progress_cancel_and_run_again(visit):
    page = visit()
    watching = {"stage": "Fitting", "fraction": 0.4}
    page.route("**/run?", lambda r: r.fulfill(json=watching) if r.request.method == "GET" else r.continue_())
    page.get_by_role("button", name="Penguins").click()
    expect(page.locator("#stage")).to_have_text("Fitting")
    with page.expect_response(lambda response: response.request.method == "DELETE" and response.ok):
        page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#run-problem")).to_have_text("The run was cancelled.")
    page.unroute_all(behavior="ignoreErrors")
    page.keyboard.press("Enter")
    expect(page.locator("#extent")).to_have_text("342 rows in 4 columns")
    assert page.problems == []


def test_a_slow_answer_never_replaces_a_newer_one(visit, table):
    page, held = visit(), []
    page.route("**/at?k=8&*", lambda route: held.append(route))
    upload(page, table)
    page.fill("#k", "8")
    page.fill("#k", "9")
    expect_k(page, 9)
    for route in held:
        route.fulfill(response=route.fetch())
    page.wait_for_timeout(300)  # time enough for a wrong page to show it
    expect_k(page, 9)


def test_downloads_are_for_the_sliders_k_before_its_pictures_arrive(visit, table, download):
    page = visit()
    page.route("**/at?k=6&*", lambda route: None)  # never answered
    upload(page, table)
    page.fill("#k", "6")
    expect(page.locator("#download-k")).to_have_text("6")
    assert pl.read_csv(download(page, "Download labels"))["cluster"].n_unique() == 6
    assert "result.at(6)" in download(page, "Download Python").read_text()
    expect(page.locator("#clusters tr")).not_to_have_count(6)


def test_pictures_that_fail_do_not_leave_those_of_another_k(visit, table):
    page = visit()
    page.route("**/at?k=6&*", lambda route: route.fulfill(status=500, json={"error": "It broke."}))
    upload(page, table)
    page.fill("#k", "6")
    expect(page.locator("#k-problem")).to_have_text("It broke.")
    expect(page.locator("#k-figures img").first).to_be_hidden()
    page.fill("#k", "5")
    expect(page.get_by_alt_text("Silhouette diagram at k = 5")).to_be_visible()


def test_two_tabs_keep_their_own_tables(visit, server, table, download):
    first = visit()
    upload(first, table)
    second = first.context.new_page()
    second.goto(server.root)
    second.get_by_role("button", name="Penguins").click()
    settled(second)
    assert len(pl.read_csv(download(first, "Download labels"))) == 150
    assert len(pl.read_csv(download(second, "Download labels"))) == 344


def test_a_page_without_the_key_says_what_to_do(page, server):
    page.goto(server.root)
    expect(page.locator("#problem")).to_contain_text("Open the whole address")
    page.goto(server.address)
    expect(page.get_by_role("button", name="Penguins")).to_be_visible()
    assert server.key not in page.url


def test_the_note_on_outliers_leads_to_their_list(visit, table):
    page = visit()
    table.write_text(table.read_text() + "\nthe odd one,900,900,900")
    upload(page, table)
    expect(page.locator("#account")).not_to_contain_text("--")
    page.locator("#notes").get_by_role("button", name="outliers").click()
    expect(page.locator("#outliers")).to_contain_text("the odd one")


@pytest.mark.chromium_only("emulate dark mode or print")
def test_it_is_dark_on_a_dark_screen_and_says_which_k_it_prints(visit, table):
    page = visit()
    page.emulate_media(color_scheme="dark")
    upload(page, table)
    expect(page.locator("body")).to_have_css("background-color", "rgb(26, 26, 26)")
    page.fill("#k", "5")
    expect_k(page, 5)
    page.emulate_media(media="print")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(page.locator("button:visible")).to_have_count(0)
    remark = page.locator("[for=k]").evaluate("(label) => getComputedStyle(label, '::after').content")
    assert "not the answer above" in remark
