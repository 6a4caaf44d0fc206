import json
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from bs4 import BeautifulSoup
from result.tables import PENGUINS, one_cloud, three_blobs

import whichk

X, _ = three_blobs()


@pytest.fixture(scope="module")
def penguins():
    return whichk.choose_k(PENGUINS, k=3)


def test_the_summary_leads_with_the_answer_and_fits_a_terminal(penguins):
    lines = str(penguins).splitlines()
    assert lines[0].startswith("k = 3: your choice")
    assert max(map(len, lines)) <= 80
    words = " ".join(" ".join(lines).split())
    assert all(
        text in words
        for text in (
            *penguins.picks,
            *(note for note in penguins.notes if "Computed" not in note),
            *penguins.reasons,
        )
    )
    assert "high flipper_length_mm (217 vs 201)" in words


def test_the_summary_of_one_population_calls_its_segments_a_cut():
    result = whichk.choose_k(one_cloud())
    assert str(result).startswith(f"{result.segments} segments; there are no natural gaps between them")
    assert f"The {result.segments} segments (not natural clusters)" in str(result)
    assert "chopped" not in str(result.cut)


def test_the_summary_warns_of_a_merged_cluster_and_names_skipped_methods():
    summary = " ".join(str(whichk.choose_k(X, k=2, sample_weight=np.full(len(X), 0.5))).split())
    assert "seems to hold two groups" in summary
    assert "skipped aic, bic" in summary
    assert "aic, bic: Skipped. It reads weights as counts" in summary


def test_names_stay_text():
    name = "<img src=x onerror=alert(1)>\x1b[2J\x07"
    method = whichk.methods.Score(lambda points, labels: -abs(labels.max() - 2.0), name="<b>\x1b[31m")
    result = whichk.choose_k(pd.DataFrame(X, columns=[name, "y"]), methods=[method])
    assert all(letter.isprintable() for letter in f"{result}{result.profiles}".replace("\n", ""))
    cell = BeautifulSoup(result._repr_html_(), "html.parser")
    assert [image["src"][:15] for image in cell.find_all("img")] == ["data:image/png;"]
    assert "<img src=x" in cell.text
    assert "<b>" in cell.text


def test_json_is_strict_and_holds_no_left_out_values(penguins):
    record = json.loads(penguins.to_json(), parse_constant=pytest.fail)
    assert (record["k"], record["rows"], len(record["columns"])) == (3, 342, 4)
    assert record["scores"]["silhouette"][:2] == [None, penguins.scores["silhouette"][1]]
    assert [cluster["center"] for cluster in record["clusters"]] == penguins.centers.tolist()
    assert "Gentoo" not in penguins.to_json()


def test_an_infinite_score_becomes_null():
    result = whichk.choose_k(np.repeat([[0, 0], [4, 1], [8, 8]], 8, axis=0), methods="calinski_harabasz")
    assert result.scores["calinski_harabasz"][2] == np.inf
    assert json.loads(result.to_json(), parse_constant=pytest.fail)["scores"]["calinski_harabasz"][2] is None


def test_the_table_is_indexed_by_k(penguins, monkeypatch):
    table = penguins.table()
    assert table.loc[2, "gap"] == penguins.scores["gap"][1]
    assert table.loc[3, "gap_error"] == penguins.errors["gap"][2]
    monkeypatch.setitem(sys.modules, "pandas", None)
    assert penguins.table().row(by_predicate=pl.col("k") == 2, named=True)["wcss"] == penguins.wcss[1]


def test_the_figure_and_the_report_follow_the_k_in_hand(penguins, tmp_path):
    import matplotlib.pyplot as plt

    other = penguins.at(14)
    assert len(other.plot().axes) > 1
    plt.close("all")
    other.to_html(tmp_path / "report.html")
    assert "k = 14: your choice" in BeautifulSoup((tmp_path / "report.html").read_bytes(), "html.parser").text
