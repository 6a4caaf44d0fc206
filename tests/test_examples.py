"""The examples run as a user would run them, and find the groups that their data is known to have."""

import runpy
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import haversine_distances

import whichk

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a script in an empty folder, and return its variables."""
    monkeypatch.chdir(tmp_path)

    def run(script, *arguments):
        monkeypatch.setattr(sys, "argv", [script, *arguments])
        return runpy.run_path(str(EXAMPLES / script), run_name="__main__")

    return run


def test_customers_are_handed_over_with_their_segments(run):
    pytest.importorskip("xlsxwriter")
    script = run("customers.py")
    result, handed_over = script["result"], pl.read_excel("segments.xlsx")

    assert list(result.columns) == ["Orders", "Annual spend", "Days since order", "Discount"]
    assert result.k == len(script["KINDS"])
    assert handed_over.columns == [*script["HEADER"], "cluster", "silhouette"]
    assert handed_over["Annual spend"][0].startswith("$")
    assert adjusted_rand_score(script["kinds"], handed_over["cluster"]) > 0.95
    assert np.array_equal(whichk.load("model.json").predict("customers.xlsx"), handed_over["cluster"])
    assert "How many clusters in customers.xlsx" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.filterwarnings("default::whichk.DriftWarning")  # which the script changes
def test_the_monthly_job_keeps_its_segments_and_stops_at_cents(run, capsys):
    script = run("monthly.py")
    handed_over = pl.read_csv("june-segments.csv")

    assert script["june"].names == script["may"].names
    assert (whichk.load("may.json").predict("june.csv") == handed_over["cluster"].to_numpy()).mean() > 0.9
    assert handed_over.group_by("segment").agg(pl.mean("spend")).sort("spend")["segment"][-1] == "Best"
    assert "In spend" in capsys.readouterr().out.partition("Stopped:")[2]
    assert "'Best'" in Path("segments.sql").read_text(encoding="utf-8")


def test_the_depots_are_near_enough_to_the_shops(run):
    run("depots.py")
    shops, depots = pl.read_csv("shops.csv"), pl.read_csv("depots.csv")
    places = (np.radians(table["latitude", "longitude"].to_numpy()) for table in (shops, depots))
    km = 6371 * haversine_distances(*places).min(axis=1)

    assert (km <= 150).mean() >= 0.95
    assert shops["km"].to_numpy() == pytest.approx(km, abs=0.05)
    assert depots["shops"].sum() == len(shops)


def test_embeddings_are_grouped_by_topic(run):
    pytest.importorskip("sentence_transformers")
    script = run("topics.py", "embeddings")

    assert script["three"].k == 3
    assert adjusted_rand_score(script["table"]["topic"], script["twenty"].labels_at(20)) > 0.8


def test_tfidf_of_texts_that_share_few_words_claims_no_clear_topics(run, capsys):
    script = run("topics.py", "tfidf")
    result, table, printed = script["twenty"], script["table"], capsys.readouterr().out

    assert "clear" not in (script["three"].structure, result.structure)
    assert result.metric == "cosine"
    assert result.rows == len(table) == 500
    assert sum(text in printed.split("500 texts")[1] for text in table["text"]) == result.cut.k


def test_the_notebook_shows_its_result_and_each_figure_once(tmp_path, monkeypatch):
    pytest.importorskip("ipykernel")
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.delenv("MPLBACKEND", raising=False)  # or the kernel would not draw inline
    notebook = nbformat.read(EXAMPLES / "pipeline.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells), "Clear the notebook's outputs before committing it."

    nbclient.NotebookClient(notebook).execute(cwd=tmp_path)

    assert [output.text for cell in cells for output in cell.outputs if "text" in output] == []  # no warnings
    shown = {cell.source.splitlines()[-1]: [output.data for output in cell.outputs] for cell in cells}
    (view,) = shown["result"]
    assert "<b>k = 3" in view["text/html"]
    assert '<img src="data:image/png' in view["text/html"]
    figures = [outputs for line, outputs in shown.items() if line.startswith(("plots.", "result.plot"))]
    assert [["image/png" in data for data in outputs] for outputs in figures] == [[True]] * 3
