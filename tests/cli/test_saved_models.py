import io
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from result.tables import one_cloud, three_blobs

import whichk
from whichk.cli import main
from whichk.data.streams import stream


def table(m, seed):
    return pd.DataFrame(three_blobs(m, seed)[0], columns=["visits", "spend"])


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """The command, in a folder with May's model and June's table."""
    monkeypatch.chdir(tmp_path)
    whichk.choose_k(table(60, 0), scale="none").rename({0: "Loyal"}).save("may.json")
    table(60, 1)[60:].to_csv("june.csv", index=False)

    def run(line, status=0):
        assert main(line.split()) == status
        return capsys.readouterr()

    return run


def test_a_refit_keeps_numbers_and_names(run):
    done = run("june.csv --like may.json --labels out.csv --distance --save june.json")
    written, june = pd.read_csv("out.csv"), whichk.load("june.json")
    assert written["cluster"].tolist() == three_blobs()[1][60:].tolist()
    assert written["cluster_name"][0] == june.names[0] == "Loyal"
    assert written["distance"].to_numpy() == pytest.approx(june.distances("june.csv"), rel=1e-3, abs=1e-3)
    assert "Warning" not in done.err
    before = Path("may.json").read_bytes()
    assert "it is the input" in run("june.csv --like may.json --save may.json", 1).err
    assert Path("may.json").read_bytes() == before


@pytest.mark.parametrize("streamed", [False, True])
def test_predict_adds_names_and_distances_and_watches(run, streamed, monkeypatch):
    if streamed:
        monkeypatch.setattr(stream, "STREAMED_BYTES", 0)
    done, june = run("predict may.json june.csv --distance"), pd.read_csv("june.csv")
    written = pd.read_csv(io.StringIO(done.out))
    apart = np.linalg.norm(june - whichk.load("may.json").centers[written["cluster"]], axis=1)
    assert list(written) == ["visits", "spend", "cluster", "cluster_name", "distance"]
    assert written["distance"].to_numpy() == pytest.approx(apart, rel=1e-3, abs=1e-3)
    assert "Warning" not in done.err

    june.assign(spend=june.spend * 100).to_csv("cents.csv", index=False)
    for line in ("predict may.json cents.csv", "cents.csv --like may.json --json"):
        assert "whichk: Warning: The new rows differ from those that the model saw. In spend" in run(line).err
    june.assign(spend=None).to_csv("empty.csv", index=False)
    assert "no values in spend" in run("predict may.json empty.csv --labels out.csv", 1).err
    assert not Path("out.csv").exists()


def test_one_file_gives_one_answer_where_there_are_no_clusters(run):
    (cloud := pd.DataFrame(one_cloud(), columns=["a", "b"])).to_csv("cloud.csv", index=False)
    run("cloud.csv --save cloud.json --labels first.csv")
    cloud.to_sql("t", database := sqlite3.connect(":memory:"), index=False)
    query = run("sql cloud.json --table t --dialect sqlite").out
    labels = pd.read_csv("first.csv")["cluster"].tolist()
    assert (whichk.load("cloud.json").k, max(labels) > 0) == (1, True)
    assert whichk.load("cloud.json").predict(cloud).tolist() == labels
    assert pd.read_csv(io.StringIO(run("predict cloud.json cloud.csv").out))["cluster"].tolist() == labels
    assert [row[-1] for row in database.execute(query)] == labels
    database.close()


def test_choosing_by_a_need(run):
    run("june.csv --max-distance 1.5 --coverage 80% --labels out.csv --distance")
    written = pd.read_csv("out.csv")
    assert written["cluster"].nunique() == whichk.choose_k("june.csv", max_distance=1.5, coverage=0.8).k
    assert 0.8 <= (written["distance"] <= 1.5).mean() < 0.95
    assert "such as 0.95" in run("june.csv --max-distance 2 --coverage 80", 1).err
