import re
from functools import cache, partial

import numpy as np
import polars as pl
import pytest
from bs4 import BeautifulSoup
from sklearn.cluster import Birch

import whichk
from whichk import datasets, report
from whichk.methods import Gap, Score

SCRIPT = "<script>document.title='run'</script>"
IMAGE = '"><img src=x onerror=alert(1)> {{ 7*7 }}'


@pytest.fixture(scope="module")
def customers(tmp_path_factory):
    """A result and its report, for a file with hostile names and a private, left-out column."""
    folder = tmp_path_factory.mktemp("private-folder")
    X = datasets.blobs(3, 150).X
    table = pl.DataFrame(
        {SCRIPT: X[:, 0], IMAGE: X[:, 1], "email": [f"person{i}@secret" for i in range(150)]}
    )
    table.write_csv(path := folder / "R&D 'list'.csv")
    r = whichk.choose_k(path, k=range(2, 7), random_state=41)
    r.to_html(folder / "report.html")
    return r, folder / "report.html"


@cache
def noise():
    return whichk.choose_k(np.random.default_rng(0).random((300, 2)), k=range(1, 6), methods=["gap"])


def text_of(html):
    return " ".join(BeautifulSoup(html, "html.parser").main.get_text().split())


def test_it_gives_the_answer_the_clusters_the_methods_and_the_run_in_that_order(customers):
    r, path = customers
    text = text_of(path.read_text("utf-8"))
    parts = [r.headline[:-1], *r.reasons, r.profiles[0].description]
    parts += [f"{curve.title} picks k = {curve.pick}. {curve.reading}" for curve in r.curves.values()]
    parts += [
        r.notes[0],
        "random_state41",
        "k2 to 6",
        f"whichk {whichk.__version__}",
        f"numpy {np.__version__}",
    ]
    assert re.search(".*".join(map(re.escape, parts)), text)


def test_it_holds_no_row_no_left_out_value_and_no_folder(customers):
    r, path = customers
    html = path.read_text("utf-8")
    assert "R&D 'list'.csv" in text_of(html)
    assert "@secret" not in html
    assert "private-folder" not in html
    assert not any(f"{value:.4f}" in html for value in np.abs(r.sample.values.ravel()))


def test_it_gives_the_methods_settings_but_not_the_data_that_a_score_carries():
    downstream = Score(partial(lambda X, labels, target: labels.max(), target=["a diagnosis"]), name="churn")
    X = datasets.blobs(3, 60).X
    r = whichk.choose_k(X, k=2, methods=[Gap(n_refs=7), downstream], sample_weight=np.full(60, 2))
    text = text_of(report.render(r))
    assert "Gap(n_refs=7, " in text
    assert "churn" in text
    assert "sample_weightgiven" in text
    assert "diagnosis" not in text


def test_it_names_a_clusterer_with_its_settings():
    r = whichk.choose_k(datasets.blobs(3, 60).X, k=2, methods=["dunn"], clusterer=Birch(threshold=0.25))
    assert re.search(r"methodsdunn .* clustererBirch\(.*threshold=0.25", text_of(report.render(r)))


def test_without_natural_clusters_it_says_so_and_shows_the_cut():
    r = noise()
    soup = BeautifulSoup(report.render(r), "html.parser")
    assert (r.k, r.confidence) == (1, None)
    assert soup.h1.text.startswith(f"{r.segments} segments")
    assert "not calibrated" in soup.select_one("#why").text
    assert soup.select_one("[checked] + label").text == f"k = {r.segments} recommended"
    rows = soup.select(f"#at{r.segments} .clusters tbody tr")
    assert [int(row.td.text) for row in rows] == np.bincount(r.cut.labels).tolist()


def test_a_report_at_another_k_opens_there_and_offers_the_recommendation(customers):
    r = customers[0]
    soup = BeautifulSoup(report.render(r.at(6)), "html.parser")
    assert soup.select_one("[checked]")["id"] == "k6"
    assert soup.select_one(f"[for=k{r.k}]").text == f"k = {r.k} recommended"


def test_it_never_replaces_the_input(customers):
    r = customers[0]
    before = r.input_path.read_bytes()
    with pytest.raises(ValueError, match="it is the input"):
        report.write_report(r, r.input_path)
    assert r.input_path.read_bytes() == before


def test_the_report_of_100_000_rows_is_under_3_mb():
    r = whichk.choose_k(datasets.blobs(8, 100_000).X)
    assert len(report.render(r).encode()) < 3e6


def test_in_a_browser_it_is_offline_switches_k_and_keeps_names_as_text(customers, page):
    r, path = customers
    page.goto(path.as_uri())
    assert page.locator("article:visible").get_attribute("id") == f"at{r.k}"
    ks = [int(label.split()[2]) for label in page.locator(".switch label").all_inner_texts()]
    assert len(ks) >= 3
    for k in ks:
        page.click(f"[for=k{k}]")
        assert page.locator("article:visible .clusters tbody tr").count() == k
    page.keyboard.press("ArrowLeft")
    assert page.locator("article:visible").get_attribute("id") == f"at{ks[-2]}"
    page.click("article:visible summary")
    assert page.locator("article:visible details tbody th").all_inner_texts() == [SCRIPT, IMAGE]
    assert page.locator("script, [onerror]").count() == 0
    assert page.title() == "How many clusters in R&D 'list'.csv?"
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0 && image.alt)")
    assert {url for url in page.requests_made if not url.startswith("data:")} <= {path.as_uri()}
    assert page.problems == []


@pytest.mark.chromium_only("print")
def test_it_fits_a_phone_and_prints_the_chosen_k(customers, page):
    r, path = customers
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(path.as_uri())
    page.click("article:visible summary")
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    page.emulate_media(media="print")
    assert page.locator("article:visible").get_attribute("id") == f"at{r.k}"
    assert page.locator(".switch label:visible").count() == 0
