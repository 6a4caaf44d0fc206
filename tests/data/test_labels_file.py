"""The labels keep the input's values and dialect, and a write that fails or is stopped leaves nothing."""

import io
import signal
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
from data.customers import GROUP, TABLE, german, labelled_bytes, numbers, opened
from numpy.testing import assert_array_equal

from whichk.cli import main
from whichk.data import read
from whichk.data.labelled import SUFFIXES

READERS = {
    ".csv": lambda file: pd.read_csv(file, sep=";", decimal=",", thousands="."),
    ".tsv": lambda file: pd.read_csv(file, sep="\t", decimal=",", thousands="."),
    ".xlsx": pd.read_excel,
    ".parquet": pd.read_parquet,
}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_german_export_keeps_its_values(suffix):
    content = labelled_bytes(opened(german(TABLE).encode("cp1252")), GROUP, GROUP / 8, suffix)
    back = READERS[suffix](io.BytesIO(content))
    assert_array_equal(back.iloc[:, 1:], np.c_[TABLE, GROUP, GROUP / 8])
    assert back["Name"][0] == "Schäfer"
    assert content.startswith(b"\xef\xbb\xbf") == (suffix in (".csv", ".tsv"))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_amounts_that_stay_text_keep_their_values(suffix):
    rows = ["price;mass;score", "30.125 €;1.250;0,5", "45.000 €;broken;1,5", "12.500 €;2.500;2,25"]
    values = numbers(labelled_bytes(opened(rows), [0, 1, 1], suffix=suffix), columns=["price", "mass"])
    assert_array_equal(values, [[30_125, 1250], [45_000, np.nan], [12_500, 2500]])


def test_the_command_writes_new_rows_as_it_read_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.csv").write_text(german(TABLE), encoding="utf-8")
    (tmp_path / "new.csv").write_text("age;income;score\n25;30.125;7")
    assert main(["old.csv", "--k", "3", "--save", "model.json", "--labels", "old.xlsx"]) == 0
    assert main(["predict", "model.json", "new.csv", "--labels", "new.parquet"]) == 0
    assert_array_equal(pd.read_excel("old.xlsx")[list(TABLE)], TABLE)
    assert pd.read_parquet("new.parquet").income[0] == 30_125


@pytest.mark.parametrize(
    ("name", "separator", "written"), [("t.csv", "|", "|"), ("t.csv", "\t", "\t"), ("t.tsv", "\t", ",")]
)
def test_the_separator_of_a_csv_file(tmp_path, name, separator, written):
    TABLE.to_csv(tmp_path / name, sep=separator, index=False)
    expected = TABLE.assign(cluster=GROUP).to_csv(sep=written, index=False, lineterminator="\n")
    assert labelled_bytes(read(tmp_path / name), GROUP).decode() == expected


def test_further_columns():
    more = {"name": ["=Loyal", None, "12"], "distance": [0.5, np.nan, 2], "outlier": [False, False, True]}
    source = opened("a;b\n1;0,5\n2;1,5\n4;2,5")
    assert (
        labelled_bytes(source, [0, -1, 1], more=more).decode().splitlines()[1] == "1;0,5;0;'=Loyal;0,5;false"
    )
    sheet = openpyxl.load_workbook(
        io.BytesIO(labelled_bytes(source, [0, -1, 1], None, ".xlsx", more=more))
    ).active
    assert [row[3:] for row in sheet.values][1:] == [
        ("=Loyal", 0.5, False),
        (None, None, False),
        ("12", 2, True),
    ]
    assert sheet["D2"].data_type == "s"


FULL_DISK = """
import resource, sys, numpy as np
from whichk.data import Source
from whichk.data.labelled import SUFFIXES, write_labels
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
for suffix in SUFFIXES:
    try:
        write_labels("out" + suffix, Source(np.random.default_rng(0).random((5000, 3))), np.zeros(5000))
    except OSError as error:
        print(error.filename, error.strerror)
"""
TERMINATED = """
import os, signal, sys, time, numpy as np
from whichk.data import Source
from whichk.data.labelled import write_file
def pieces():
    yield source, {"cluster": [0]}
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(60)
write_file(sys.argv[1], source := Source(np.ones((1, 2))), pieces())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="It sets a limit on the size of files.")
def test_a_failed_write_names_its_file(tmp_path):
    done = subprocess.run([sys.executable, "-Bc", FULL_DISK], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.splitlines() == [f"out{suffix} File too large" for suffix in SUFFIXES]
    assert (done.stderr, list(tmp_path.iterdir())) == ("", [])


@pytest.mark.skipif(sys.platform == "win32", reason="It has no such signal.")
@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_termination_leaves_the_old_file_alone(tmp_path, name):
    (tmp_path / name).write_text("old")
    done = subprocess.run([sys.executable, "-c", TERMINATED, name], cwd=tmp_path, timeout=50)
    assert done.returncode == -signal.SIGTERM
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
