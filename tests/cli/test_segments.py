"""Naming clusters, listing outliers and showing every figure, from the command."""

import json

import numpy as np
import pandas as pd
import pytest

from whichk.cli import main
from whichk.cli.options import parse_cluster_names
from whichk.data import read
from whichk.data.streams.stream import Stream
from whichk.fitting import sample


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: (main(list(words)), *capsys.readouterr())


@pytest.fixture
def customers(tmp_path):
    rng, group = np.random.default_rng(0), np.repeat([0, 1, 2], [150, 100, 50])
    values = np.array([[25, 30_000], [45, 90_000], [65, 50_000]])[group] + rng.normal(size=(300, 2)) * [
        2,
        3000,
    ]
    frame = pd.DataFrame(values.round(), columns=["age", "income"])
    frame.loc[3, "income"], frame.loc[7] = 98_765_432, np.nan
    frame.insert(0, "customer_id", [f"C{n:03}" for n in range(300)])
    frame.to_csv(tmp_path / "t.csv", index=False)
    return frame


@pytest.mark.parametrize(
    ("values", "names"),
    [
        (["Loyal, At risk"], {0: "Loyal", 1: "At risk"}),
        (["2=Best", "0=a=b"], {2: "Best", 0: "a=b"}),
        ([',,"Rich, old"'], {2: "Rich, old"}),
        (["18-24,25+"], {0: "18-24", 1: "25+"}),
    ],
)
def test_names_go_by_order_or_by_number(values, names):
    assert parse_cluster_names(values) == names


def test_names_reach_the_text_and_the_labels_and_stay_text(run, customers):
    status, out, _ = run("t.csv", "--names", "0=Young,2==1+1", "--labels", "out.csv")
    written = pd.read_csv("out.csv")
    assert (status, list(written)[3:]) == (0, ["cluster", "cluster_name", "silhouette"])
    assert "Young (number 0): " in out
    assert dict(written.groupby("cluster").cluster_name.first()) == {0: "Young", 1: "Cluster 1", 2: "'=1+1"}
    assert written.cluster_name.isna().tolist() == [row == 7 for row in range(300)]


@pytest.mark.parametrize(
    ("names", "message"), [("5=Far", "numbered 0 to 2"), ("A,A", "its own name"), ("A,0=B", "two names")]
)
def test_unusable_names_write_nothing(run, customers, tmp_path, names, message):
    status, out, err = run("t.csv", "--names", names, "--labels", "out.csv")
    assert (status, out, (tmp_path / "out.csv").exists()) == (1, "", False)
    assert message in err


def test_outliers_are_listed_and_marked(run, customers):
    status, out, err = run("t.csv", "--outliers", "--json", "--labels", "out.csv")
    assert (status, json.loads(out)["outliers"]) == (0, [3])
    [line] = [line.split() for line in err.splitlines() if "C003" in line]
    assert (line[0], line[3:5]) == ("4", ["income", "98,765,432"])
    assert np.flatnonzero(pd.read_csv("out.csv").outlier).tolist() == [3]
    assert "No outliers." in run("t.csv", "--outliers", "--columns", "age")[1]


def test_a_sampled_stream_gets_names_and_marks_too(run, customers, tmp_path, monkeypatch):
    for constant in ("SAMPLE_ROWS", "MIN_SAMPLE_ROWS"):
        monkeypatch.setattr(sample, constant, 250)
    (tmp_path / "parts").mkdir()
    for number in range(2):
        customers[150 * number : 150 * (number + 1)].to_parquet(f"parts/{number}.parquet", index=False)
    monkeypatch.setattr("whichk.data.streams.stream.STREAMED_BYTES", 0)
    assert isinstance(read("parts"), Stream)
    status, out, _ = run("parts", "--names", "A,B,C", "--outliers", "--labels", "out.parquet")
    written = pd.read_parquet("out.parquet").dropna()
    assert (status, written.index[written.outlier].tolist()) == (0, [3])
    assert written.cluster_name.tolist() == ["ABC"[int(label)] for label in written.cluster]
    assert "98,765,432" in out


def test_details_give_every_mean(run, customers):
    out = run("t.csv", "--details", "--labels", "out.csv")[1]
    written = pd.read_csv("out.csv")
    [ages] = [line.split()[1:] for line in out.splitlines() if line.startswith("  age  ")][:1]
    assert list(map(float, ages)) == pytest.approx(
        [*written.groupby("cluster").age.mean(), written.age.mean()], abs=0.05
    )
    assert "income (median)" in out
    assert "3 clusters, compared with fewer and more" in out


def test_the_help_groups_the_options(run):
    out = run("--help")[1]
    assert (
        out.index("What to write:")
        < out.index("  --labels")
        < out.index("What to show:")
        < out.index("--names")
    )
