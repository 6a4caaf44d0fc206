"""The labelled rows, and writing without loss."""

import csv
import datetime
import io
import os

import numpy as np
import openpyxl
import polars as pl
import pytest
from data.customers import labelled_bytes

from whichk.data import Source, atomic_write, check_output, prepare, read
from whichk.data.labelled import check_format, write_labels

TYPED = [
    ["", "code", "price", "mass", "=note"],
    ["0", "007", "-$1,200.50", "1.50", "=1+2"],
    ["1", "12345678901234567890", "-", "NA", "@SUM(A1)"],
    ["2", "010", "+5", "-2.25", "-2+3"],
    ["3", "011", "", "3", 'two\nlines, "quoted"'],
]
LABELS, SILHOUETTES = [1, -1, 0, 0], [0.5, np.nan, -0.25, 0.123456789]


@pytest.fixture
def source(tmp_path):
    with (tmp_path / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows(TYPED)
    return read(tmp_path / "in.csv")


@pytest.mark.parametrize(("suffix", "separator"), [(".csv", ","), (".TSV", "\t")])
def test_text_keeps_values_as_typed_and_formulas_inert(source, suffix, separator):
    content = labelled_bytes(source, LABELS, SILHOUETTES, suffix).decode()
    rows = list(csv.reader(io.StringIO(content), delimiter=separator))
    assert [row[:4] for row in rows] == [row[:4] for row in TYPED]
    assert [row[4] for row in rows] == ["'=note", "'=1+2", "'@SUM(A1)", "'-2+3", TYPED[4][4]]
    added = [["cluster", "silhouette"], ["1", "0.5"], ["", ""], ["0", "-0.25"], ["0", "0.123457"]]
    assert [row[5:] for row in rows] == added


def test_a_sheet_has_numbers_where_nothing_is_lost_and_no_formula(source):
    sheet = openpyxl.load_workbook(io.BytesIO(labelled_bytes(source, LABELS, SILHOUETTES, ".xlsx"))).active
    assert list(sheet.values)[1:3] == [
        (0, "007", "-$1,200.50", 1.5, "=1+2", 1, 0.5),
        (1, "12345678901234567890", "-", "NA", "@SUM(A1)", None, None),
    ]
    assert not any(cell.data_type == "f" for row in sheet.rows for cell in row)


def test_parquet_has_numbers_where_nothing_is_lost(source):
    table = pl.read_parquet(labelled_bytes(source, LABELS, SILHOUETTES, ".parquet"))
    assert table["code"].to_list() == [row[1] for row in TYPED[1:]]
    assert table["mass"].to_list() == [1.5, None, -2.25, 3]
    assert table["cluster"].to_list() == [1, None, 0, 0]


def test_typed_columns_keep_their_types():
    day = datetime.date(2024, 1, 31)
    cells = pl.DataFrame(
        {"day": [day], "ok": [True], "tags": [["a"]], "big": [2**60 + 1], "cluster": [np.nan]}
    )
    source = Source(cells)
    assert pl.read_parquet(labelled_bytes(source, [2], None, ".parquet")).drop("cluster_2").equals(cells)
    assert labelled_bytes(source, [2]).decode().split() == [
        "day,ok,tags,big,cluster,cluster_2",
        '2024-01-31,true,"[""a""]",1152921504606846977,NaN,2',
    ]
    again = read(labelled_bytes(source, [2], None, ".xlsx")).cells
    assert again.row(0) == (day, True, '["a"]', "1152921504606846977", None, 2)


def test_labelled_rows_can_be_clustered_again():
    X = np.random.default_rng(0).normal(size=(4, 2))
    table = prepare(read(labelled_bytes(Source(X), LABELS, SILHOUETTES)))
    assert table.rows.values.tolist() == X.tolist()


def test_a_format_that_cannot_hold_the_table_is_refused():
    with pytest.raises(ValueError, match="must end in"):
        check_format(".docx")
    with pytest.raises(ValueError, match="1,048,576 rows"):
        check_format(".xlsx", Source(np.zeros((2**20, 1))))


def test_the_input_is_never_written_over(source, tmp_path):
    before = source.path.read_bytes()
    (tmp_path / "soft.csv").symlink_to(source.path)
    os.link(source.path, tmp_path / "hard.csv")
    for name in "in.csv", "soft.csv", "hard.csv":
        with pytest.raises(ValueError, match="it is the input"):
            write_labels(tmp_path / name, source, LABELS)
    assert source.path.read_bytes() == before


def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path):
    (path := tmp_path / "out.txt").write_text("old")
    path.chmod(0o600)
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as draft:  # noqa: PT012
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
    with atomic_write(path) as draft:
        draft.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    for path, problem in (tmp_path, "is a folder"), (tmp_path / "no" / "out.csv", "does not exist"):
        with pytest.raises(ValueError, match=problem):
            check_output(path)
