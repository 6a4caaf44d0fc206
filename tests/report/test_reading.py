"""The report as people meet it: in a browser, on a phone, in the dark and on paper."""

import io
import shutil
import subprocess
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest
from PIL import Image

import whichk
from whichk import report

TOPICS = ["price", "service", "choice", "cleanliness", "waiting time"]
QUESTIONS = [
    f"On a scale from 0 to 50, how satisfied were you during your last visit with the {topic}?"
    for topic in TOPICS
]
INCOME, AGE = "הכנסה", "גיל"
MARKUP = "<i>New</i>"
CORNERS = [[0, 0], [0, 12], [12, 0], [12, 12]]
QUICK = {"methods": ["silhouette"], "scale": "none"}
PHONE = {"width": 360, "height": 700}


def around(centers, n_rows=40):
    return np.random.default_rng(0).normal(np.repeat(centers, n_rows, axis=0))


def survey():
    X = around([[10, 40, 10, 40, 25], [40, 10, 40, 10, 35]])
    return whichk.choose_k(pl.DataFrame(X, schema=QUESTIONS), k=2, **QUICK)


def thirty():
    grid = 30 * np.indices((5, 6)).reshape(2, -1).T + 1000
    return whichk.choose_k(pl.DataFrame(around(grid, 12), schema=["width", "height"]), k=30, **QUICK)


def hours():
    day = np.linspace(0, 2 * np.pi, 48)
    X = around([50 + 9 * np.sin(day), 50 + 9 * np.cos(day)])
    return whichk.choose_k(pl.DataFrame(X, schema=[f"hh{j}" for j in range(48)]), k=2, **QUICK)


def refit():
    earlier = whichk.choose_k(around([[0, 0], [20, 0]], [50, 30]), k=2, **QUICK).rename([MARKUP, "Loyal"])
    return whichk.choose_k(around([[0, 0], [24, 0]], [50, 30]), like=earlier, methods=["silhouette"])


def undecided():
    r = whichk.choose_k(around(CORNERS), k=range(1, 6))
    odds = [(4, 0.3), (3, 0.25), (5, 0.2)]
    return replace(
        r, verdict=replace(r.verdict, structure="weak", candidates=odds, plausible=(2, 5), undecided=True)
    )


RESULTS = {
    "four": lambda: whichk.choose_k(around(CORNERS), k=range(1, 7), **QUICK),
    "six of four": lambda: whichk.choose_k(around(CORNERS), k=6),
    "survey": survey,
    "refit": refit,
    "undecided": undecided,
    "need": lambda: whichk.choose_k(around(CORNERS), range(1, 6), max_distance=5, methods=["elbow"]),
    "thirty": thirty,
    "hours": hours,
    "wide": lambda: whichk.choose_k(around(np.random.default_rng(1).normal(size=(2, 1600))), k=2, **QUICK),
    "hebrew": lambda: whichk.choose_k(
        pl.DataFrame(around([[-5, 9], [9, -5]]), schema=[INCOME, AGE]), k=2, **QUICK
    ),
}


@cache
def html(case):
    return report.render(RESULTS[case]())


@pytest.fixture
def show(page, tmp_path):
    def show(case):
        (path := tmp_path / "report.html").write_text(html(case), "utf-8")
        page.goto(path.as_uri())
        return page

    return show


def on_paper(page):
    if not shutil.which("pdftotext"):
        pytest.skip("There is no pdftotext on PATH.")
    command = ["pdftotext", "-layout", "-", "-"]
    return subprocess.run(
        command, input=page.pdf(format="A4"), capture_output=True, check=True
    ).stdout.decode()


def brightness(locator):
    return np.median(Image.open(io.BytesIO(locator.screenshot())).convert("L")) / 255


def test_long_names_are_given_whole_and_wrap_on_a_phone(show):
    page = show("survey")
    page.set_viewport_size(PHONE)
    assert page.locator("article:visible .averages .scroll tbody bdi").all_inner_texts() == QUESTIONS
    assert set(page.locator("article:visible .traits span bdi").all_inner_texts()) <= set(QUESTIONS)
    assert all(topic in page.inner_text("#data li") for topic in TOPICS)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_fixed_k_is_shown_as_a_choice_and_the_methods_speak_for_themselves(show):
    page = show("six of four")
    assert page.inner_text(":checked + label").split() == ["k", "=", "6", "your", "choice"]
    assert "favoured by the evidence" in page.inner_text("[for=k4]")
    assert "Methods in favour" not in page.inner_text("header")
    assert "Silhouette would pick k = 4" in page.inner_text("#methods")
    assert "k = 6" not in " ".join(page.locator("figcaption").all_inner_texts())


def test_an_undecided_answer_is_a_guess_within_a_range(show):
    page = show("undecided")
    assert page.inner_text("h1").startswith("Undecided")
    assert page.locator(".facts div").last.inner_text().splitlines() == ["Plausible k", "2 to 5"]
    assert "recommended" not in page.inner_text("main")


def test_a_refit_leads_with_what_moved_and_keeps_the_names_as_text(show):
    page = show("refit")
    assert page.locator("section").first.get_attribute("id") == "changes"
    assert page.locator("#changes tbody th").all_inner_texts() == [MARKUP, "Loyal"]
    assert page.locator("article:visible .clusters .name").all_inner_texts() == [MARKUP, "Loyal"]
    assert "hardly moved" in page.locator("#changes tbody tr").first.inner_text()


def test_a_need_leads_with_the_coverage(show):
    page = show("need")
    assert page.locator("section").first.locator("img").get_attribute("alt") == "Coverage against k"
    assert page.inner_text(":checked + label").split() == ["k", "=", "4", "meets", "your", "need"]


def test_a_table_of_centres_that_leaves_columns_out_says_so(show):
    page = show("wide")
    page.click("article:visible summary")
    n_listed = page.locator("article:visible details tbody tr").count()
    assert 300 < n_listed < 1600
    assert f"the {n_listed:,} most telling of 1,600 columns" in page.inner_text("article:visible details")


def test_a_series_is_drawn_as_lines_and_listed_in_order(show):
    page = show("hours")
    assert page.locator("article:visible img[alt*='as a line']").count() == 1
    page.click("article:visible summary")
    assert page.locator("article:visible details tbody th").all_inner_texts() == [f"hh{j}" for j in range(48)]


LEFT_TO_RIGHT = """element => {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), range = new Range();
    const letters = [];
    while (walker.nextNode())
        for (let i = 0, node = walker.currentNode; i < node.length; i++) {
            range.setStart(node, i), range.setEnd(node, i + 1);
            letters.push([range.getBoundingClientRect().left, node.data[i]]);
        }
    return letters.sort((a, b) => a[0] - b[0]).map(letter => letter[1]).join("");
}"""


@pytest.mark.parametrize("where", ["article:visible .traits span", "#data li"])
def test_a_right_to_left_name_leaves_the_rest_of_its_sentence_in_order(show, where):
    sentence = show("hebrew").locator(where).first
    written, seen = (
        "".join(filter(str.isprintable, text))
        for text in (sentence.inner_text(), sentence.evaluate(LEFT_TO_RIGHT))
    )
    assert written != seen == written.replace(INCOME, INCOME[::-1]).replace(AGE, AGE[::-1])


def test_on_a_phone_the_names_stay_in_view_while_thirty_clusters_scroll(show):
    page = show("thirty")
    page.set_viewport_size(PHONE)
    table = page.locator("article:visible .averages .scroll").first
    assert table.evaluate("box => (box.scrollLeft = 999, box.scrollLeft)") > 0
    assert table.locator("tbody th").first.bounding_box()["x"] == pytest.approx(
        table.bounding_box()["x"], abs=1
    )
    assert page.locator("article:visible .averages .scroll .badge").all_inner_texts() == list(
        map(str, range(30))
    )
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.chromium_only("print")
def test_every_centre_of_thirty_clusters_prints(show):
    page = show("thirty")
    page.click("article:visible summary")
    cells = page.locator("article:visible details td").all_inner_texts()
    printed = on_paper(page).partition("The centres as a table")[2].split()
    assert len(cells) == 60
    assert all(printed.count(cell) >= cells.count(cell) for cell in cells)


@pytest.mark.chromium_only("print")
def test_a_printout_of_another_k_says_so_under_the_headline(show):
    page = show("four")
    page.emulate_media(media="print")
    assert "printout" not in page.inner_text("header")
    page.evaluate("document.querySelector('#k5').checked = true")
    assert "shows the clusters at k = 5" in page.inner_text("header")
    assert "Shown here: k = 5" in page.inner_text("article:visible")


@pytest.mark.chromium_only("emulate a colour scheme")
def test_in_dark_mode_the_page_and_its_figures_are_dark_but_not_on_paper(show):
    page = show("four")
    parts = [page.locator("header"), page.locator("#why img")]
    page.emulate_media(color_scheme="dark")
    assert max(map(brightness, parts)) < 0.15
    page.emulate_media(media="print")
    assert min(map(brightness, parts)) > 0.95


@pytest.mark.chromium_only("emulate forced colours")
def test_with_forced_colours_the_selected_k_stands_out(show):
    page = show("four")
    page.emulate_media(forced_colors="active")
    border = "label => parseFloat(getComputedStyle(label).borderTopWidth)"
    assert page.locator("[for=k4]").evaluate(border) >= 3 * page.locator("[for=k5]").evaluate(border)
