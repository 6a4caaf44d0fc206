"""Opening files, and failing to, in a real browser."""

import polars as pl
import pytest
from explorer.browsing import drop, expect, expect_k, settled, type_in, upload


def test_a_refusal_is_in_view_says_what_is_still_shown_and_goes_with_the_next_run(visit, table, download):
    page = visit()
    upload(page, table)
    page.locator("#evidence-box").scroll_into_view_if_needed()
    drop(page, {"empty.csv": ""})
    expect(page.locator("#open-problem")).to_have_text("empty.csv is empty.")
    expect(page.locator("#open-problem")).to_be_in_viewport()
    expect(page.locator("#still")).to_contain_text("still show shop.csv")
    page.fill("#k", "5")
    expect_k(page, 5)
    expect(page.get_by_role("heading", name="Downloads for shop.csv at k = 5")).to_be_visible()
    page.get_by_label("Scaling").select_option("none")
    expect(page.locator("#refusal")).to_be_hidden()
    settled(page)
    type_in(page.get_by_label("Encoding"), "utf-8")
    page.get_by_role("button", name="Read again").click()
    expect(page.locator("#python")).to_contain_text("read('shop.csv', encoding='utf-8')")
    expect(page.locator("#python")).to_contain_text("scale='none'")


def test_a_file_that_was_mended_on_disk(visit, table, browser):
    page, mended = visit(), table.read_text()
    table.write_bytes(b"PAR1 cut short")
    page.set_input_files("#file", table)
    expect(page.locator("#refusal")).to_be_visible()
    table.write_text(mended)
    page.get_by_role("button", name="Read again").click()
    if browser.browser_type.name == "chromium":  # which will not read a changed file, as Firefox does
        expect(page.locator("#open-problem")).to_contain_text("shop.csv has been changed")
        page.set_input_files("#file", table)
    expect(page.locator("#extent")).to_contain_text("150 rows")
    expect(page.locator("#refusal")).to_be_hidden()


@pytest.mark.chromium_only("drag a folder")
def test_a_dropped_folder_is_called_one(visit, tmp_path):
    page = visit()
    dragged = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
    devtools = page.context.new_cdp_session(page)
    for stage in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": stage, "x": 600, "y": 300, "data": dragged})
    expect(page.locator("#open-problem")).to_contain_text("It is a folder.")


def test_two_dropped_files_are_remarked_on(visit, table):
    page = visit()
    drop(page, dict.fromkeys(["a.csv", "b.csv"], table.read_text()))
    expect(page.locator("#open-remark")).to_contain_text("2 files. A tab holds one table, so only a.csv")
    upload(page, table)
    expect(page.locator("#open-remark")).to_be_hidden()


def test_a_note_leads_to_the_control_that_it_names(visit, table):
    page = visit()
    table.write_text(table.read_text().replace("noise", "шум"), "cp1251")
    upload(page, table)
    expect(page.locator("#notes")).not_to_contain_text("--")
    page.locator("#notes").get_by_role("button", name="Encoding").click()
    page.keyboard.type("cp1251\n")
    expect(page.get_by_role("checkbox", name="шум")).to_be_checked()
    expect(page.locator("#python")).to_contain_text("whichk.data.read('shop.csv', encoding='cp1251')")


def test_cancelling_while_a_file_is_read(visit, table, download):
    page, held = visit(), []
    for is_first in (True, False):
        page.route("**/upload?*", lambda route: held.append(route), times=1)
        with page.expect_request("**/upload?*"):
            drop(page, {"large.csv": table.read_text()})
        expect(page.locator("#stage")).to_have_text("Reading large.csv")
        expect(page.locator("#progress")).to_be_in_viewport()
        with page.expect_event("requestfailed", lambda request: "/upload" in request.url):
            page.get_by_role("button", name="Cancel").click()
        expect(page.locator("#refusal")).to_contain_text("large.csv was not opened")
        expect(page.locator("#running")).to_be_hidden()
        if is_first:
            upload(page, table)
    assert len(pl.read_csv(download(page, "Download labels"))) == 150
    expect(page.locator("#table-name")).to_have_text("shop.csv")


def test_an_old_tab_after_a_restart(launch, visit, page):
    with launch("--no-browser") as first:
        page.goto(first.address)
        page.get_by_role("button", name="Penguins").click()
        settled(page)
    with launch("--no-browser", "--port", first.port) as second:
        page.get_by_role("button", name="Download labels").click()
        expect(page.locator("#download-problem")).to_contain_text("restarted, and this page's key")
        other = page.context.new_page()
        other.goto(second.address)  # as the restart does, which hands the new key to every tab
        other.wait_for_selector("#examples button")
        other.close()
        page.get_by_role("button", name="Download labels").click()
        expect(page.locator("#download-problem")).to_contain_text("restarted, and no longer holds")
        with page.expect_response("**/example?*") as reopened:
            page.locator("#download-problem").get_by_role("button", name="Open it again").click()
        assert reopened.value.ok


def test_the_sheets_of_a_workbook_are_listed(visit, table, tmp_path):
    page, shop = visit(), pl.read_csv(table)
    with pytest.importorskip("xlsxwriter").Workbook(path := tmp_path / "years.xlsx") as book:
        shop.write_excel(book, "May")
        shop.head(90).write_excel(book, "June")
    upload(page, path)
    expect(page.get_by_label("Sheet")).to_be_in_viewport()
    expect(page.get_by_label("Sheet")).to_have_value("May")
    page.get_by_label("Sheet").select_option("June")
    expect(page.locator("#extent")).to_contain_text("90 rows")
    expect(page.locator("#python")).to_contain_text("sheet='June'")
    upload(page, table)
    expect(page.get_by_label("Sheet")).to_be_hidden()


def test_errors_lead_to_the_control_that_settles_them(visit):
    page = visit()
    drop(page, {"pets.csv": "colour,pet\n" + "red,cat\nblue,dog\nred,dog\n" * 10})
    expect(page.locator("#run-problem")).to_contain_text("No column")
    expect(page.locator("#run-problem")).not_to_contain_text("--")
    page.locator("#run-problem .link").click()
    expect(page.get_by_role("checkbox", name="colour")).to_be_focused()

    drop(page, {"marks.csv": "a;b\n" + "".join(f"1,{100 + 7 * i};2,{900 - 3 * i}\n" for i in range(40))})
    expect(page.locator("#run-problem")).to_contain_text("decimal mark")
    drop(page, {"empty.csv": ""})  # the remedy is not for this one
    expect(page.locator("#refusal")).to_be_visible()
    page.get_by_role("button", name="comma").click()
    expect(page.locator("#python")).to_contain_text("read('marks.csv', decimal=',')")
