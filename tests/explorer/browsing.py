"""What a user does on the page for their own data."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect
DROP = """(files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
  dispatchEvent(Object.assign(new Event("drop"), { dataTransfer }));
}"""


def upload(page, path):
    page.set_input_files("#file", path)
    expect(page.locator("#table-name")).to_have_text(path.name)
    settled(page)


def drop(page, texts_by_name):
    page.evaluate(DROP, texts_by_name)


def type_in(field, text):
    """With keys: in Firefox, what Playwright fills in does not count as a change."""
    field.select_text()
    field.page.keyboard.type(text)


def settled(page):
    expect(page.locator("#running")).to_be_hidden()
    expect(page.locator("#result")).to_be_visible()


def expect_k(page, k):
    expect(page.locator("#clusters tr")).to_have_count(k)
    alts = [image.get_attribute("alt") for image in page.locator("#k-figures img").all()]
    assert [f"k = {k}" in alt for alt in alts] == [True] * 2
