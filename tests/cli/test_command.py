"""The command, as a user at a terminal or in a script meets it."""

import csv
import gzip
import io
import json
import os
import signal
import subprocess
import sys
from importlib.resources import files

import numpy as np
import pandas as pd
import polars as pl
import pytest

import whichk
from whichk.cli import main
from whichk.cli.options import parse_k, parse_names, parse_size

PENGUINS = files("whichk") / "examples" / "penguins.csv"
COMMAND = [sys.executable, "-m", "whichk"]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        return main([str(word) for word in words]), *capsys.readouterr()

    return run


@pytest.fixture
def blobs(tmp_path):
    X = np.repeat([[0, 0], [10, 0], [5, 9]], 60, axis=0) + np.random.default_rng(0).normal(size=(180, 2))
    frame = pd.DataFrame(X.round(4), columns=["x", "y"]).assign(group=np.repeat(list("abc"), 60))
    frame.to_csv(tmp_path / "blobs.csv", index=False)
    return frame


def test_the_summary_says_what_became_of_each_column(run):
    status, out, _ = run(PENGUINS)
    assert status == 0
    assert out == f"{whichk.choose_k(PENGUINS)}\n"
    assert all(name in out for name in PENGUINS.read_text().splitlines()[0].split(","))


def test_labels_follow_the_rows_as_typed(run):
    status, out, _ = run(PENGUINS, "--json", "--labels", "out.csv", "--k", "3")
    with open("out.csv", newline="") as file:
        rows = list(csv.reader(file))
    assert (status, json.loads(out)["k"], json.loads(out)["rows"]) == (0, 3, 342)
    assert [",".join(row[:-2]) for row in rows] == PENGUINS.read_text().splitlines()
    assert [int(row[-2] or -1) for row in rows[1:]] == whichk.choose_k(PENGUINS, k=3).labels.tolist()


def test_every_form_of_a_table_gives_the_same_clusters(run, blobs):
    expected = whichk.choose_k(blobs[["x", "y"]].to_numpy())
    assert expected.k > 1
    for frame in blobs, pl.from_pandas(blobs):
        assert whichk.choose_k(frame).labels.tolist() == expected.labels.tolist()
    blobs.to_excel("blobs.xlsx", index=False)
    blobs.to_parquet("blobs.parquet")
    for name in "blobs.csv", "blobs.xlsx", "blobs.parquet":
        assert run(name, "--labels", "out.parquet")[0] == 0
        assert pl.read_parquet("out.parquet")["cluster"].to_list() == expected.labels.tolist()


def test_options_reach_the_library(run, blobs):
    blobs.assign(n=np.arange(180) % 3 + 1).to_csv("t.csv", index=False)
    words = "--k 2-5 --exclude y --weights n --scale none --methods silhouette,gap --seed 3 --jobs 1"
    out = run("t.csv", "--json", "--min-cluster-size", "5%", *words.split())[1]
    options = {
        "exclude": "y",
        "sample_weight": "n",
        "scale": "none",
        "random_state": 3,
        "min_cluster_size": 0.05,
    }
    assert (
        out.strip()
        == whichk.choose_k("t.csv", k=range(2, 6), methods=["silhouette", "gap"], **options).to_json()
    )


def test_without_natural_clusters_the_labels_are_the_segments(run):
    np.save("flat.npy", np.random.default_rng(0).normal(size=(300, 2)))
    _, out, err = run("flat.npy", "--json", "--labels", "out.csv")
    assert json.loads(out)["k"] == 1
    assert f"those of the {pl.read_csv('out.csv')['cluster'].n_unique()} segments" in err


def test_a_saved_model_labels_new_rows_by_name(run, blobs):
    run("blobs.csv", "--save", "model.json", "--labels", "old.csv")
    blobs[["group", "y", "x"]].to_csv("new.csv", index=False, sep=";", decimal=",")
    assert run("predict", "model.json", "new.csv", "--labels", "out.csv")[0] == 0
    written = pl.read_csv("out.csv", separator=";", decimal_comma=True)
    assert written["cluster"].equals(pl.read_csv("old.csv")["cluster"])
    printed = io.StringIO(run("predict", "model.json", "new.csv")[1])
    assert pl.read_csv(printed, separator=";", decimal_comma=True).equals(written)


def test_report_plot_and_description(run, blobs, tmp_path):
    status, out, _ = run("blobs.csv", "--report", "r.html", "--plot", "p.png", "--describe", "group")
    assert status == 0
    assert str(whichk.choose_k(blobs).describe(["group"])) in out
    assert "<html" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("absent.csv", "no such file"),
        ("blobs.csv --k 9-2", "--k takes"),
        ("blobs.csv --columns x,z", "no column 'z'"),
        ("blobs.csv --describe x", "left-out columns: group"),
        ("blobs.csv --methods elbw", "elbw"),
        ("blobs.csv --scale big", "big"),
        ("blobs.csv --seed x", "--seed"),
        ("blobs.csv --min-cluster-size few", "count or a share"),
        ("blobs.csv --lables out.csv", "--labels"),
        ("blobs.csv --labels blobs.csv", "it is the input"),
        ("blobs.csv --save ./blobs.csv", "it is the input"),
        ("blobs.csv --labels out.csv --report out.csv", "Two outputs"),
        ("blobs.csv --labels out.doc", "must end in"),
        ("blobs.csv --plot out.doc", "must end in"),
        ("blobs.csv --report no/r.html", "does not exist"),
        ("predict blobs.csv blobs.csv", "blobs.csv"),
        ("predict absent.json blobs.csv", "absent.json"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(run, blobs, tmp_path, words, message):
    before = (tmp_path / "blobs.csv").read_bytes()
    status, out, err = run(*words.split())
    assert status in (1, 2)
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_option_values():
    assert parse_k("8,2-4, 3") == [2, 3, 4, 8]
    assert [parse_size(text, "") for text in ("20", "0.25", "25%")] == [20, 0.25, 0.25]
    assert parse_names(['a, "b,c"', "mass, g"], known=["mass, g"]) == ["a", "b,c", "mass, g"]


def test_standard_input_may_be_gzipped_and_is_protected(blobs, tmp_path):
    path = tmp_path / "blobs.csv"
    done = subprocess.run(
        [*COMMAND, "-", "--json"], input=gzip.compress(path.read_bytes()), capture_output=True
    )
    assert done.stdout.decode().strip() == whichk.choose_k(path).to_json()
    with path.open() as file:
        done = subprocess.run([*COMMAND, "-", "--labels", path], stdin=file, capture_output=True, text=True)
    assert "it is the input" in done.stderr


def test_help_loads_nothing_heavy():
    code = "import sys, whichk.cli as c; c.main(['-h']); print({'numpy', 'polars', 'numba'} & {*sys.modules})"
    out = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "--labels" in out
    assert out.endswith("set()\n")


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal and SIGINT")
def test_long_work_shows_a_bar_and_stops_on_ctrl_c(tmp_path):
    np.save(tmp_path / "big.npy", np.random.default_rng(0).random((200_000, 20)))
    screen, terminal = os.openpty()
    words = ["big.npy", "--k", "2-500", "--labels", "out.csv"]
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen([*COMMAND, *words], cwd=tmp_path, stderr=terminal, env=env) as job:
        os.close(terminal)  # so that reading fails, rather than waits, if the job ends early
        seen = b""
        while b"%" not in seen:
            seen += os.read(screen, 4096)
        job.send_signal(signal.SIGINT)
        while b"Stopped" not in seen and b"Traceback" not in seen:
            seen += os.read(screen, 4096)
    os.close(screen)
    assert job.returncode == 130
    assert b"\x1b[?25h" in seen  # the cursor is back
    assert [path.name for path in tmp_path.iterdir()] == ["big.npy"]
