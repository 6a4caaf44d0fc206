"""JSON, workbooks, Parquet, Arrow, .npy and frames, in the forms that other programs give them."""

import bz2
import datetime
import io
import json
import os

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from data.customers import TABLE, labelled_bytes, numbers, opened
from numpy.testing import assert_array_equal

from whichk.data import OptionError, prepare, read
from whichk.data.labelled import SUFFIXES

RECORDS = TABLE.to_dict("records")
NAMED = TABLE.set_axis([f"shop {i}" for i in range(300)])
JSON = {
    **{form: TABLE.to_json(orient=form) for form in ("columns", "index", "split", "values", "records")},
    "table": TABLE.to_json(orient="table", index=False),
    "indented": TABLE.to_json(indent=2),
    "named columns": NAMED.to_json(),
    "named index": NAMED.to_json(orient="index"),
    "by name": json.dumps({f"shop {i}": row | {"tags": [{"a": "b"}]} for i, row in enumerate(RECORDS)}),
    "lists": json.dumps(TABLE.to_dict("list")),
    "wrapped": json.dumps({"status": 200, "result": {"count": 300, "rows": RECORDS}}),
    "nested": json.dumps([{"age": row["age"], "money": row | {"age": "x"}} for row in RECORDS]),
}


@pytest.mark.parametrize("form", JSON)
def test_json_in_any_layout(form):
    assert_array_equal(numbers(JSON[form]), TABLE)


def test_json_of_one_column():
    assert_array_equal(numbers(TABLE.income.to_json()), TABLE[["income"]])


def test_a_lone_record_is_one_row():
    assert opened('{"age": 25, "at": {"x": 1.5}, "v": [1, 2]}').table.rows() == [(25, 1.5, 1, 2)]


@pytest.mark.parametrize(
    "content",
    [{"old": RECORDS, "new": RECORDS}, {"a": {"x": 1, "y": 2}, "b": {"x": 3, "y": 4}}, {"a": [1], "b": []}],
)
def test_json_without_one_plain_table_is_refused(content):
    with pytest.raises(ValueError, match="records"):
        opened(json.dumps(content))


def workbook(change=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(list(row))
    if change:
        change(book)
    book.save(file := io.BytesIO())
    return file.getvalue()


CUSTOMERS = [list(TABLE), *TABLE.itertuples(index=False)]


def test_a_summary_before_the_data_leaves_the_choice_to_the_user():
    book = workbook(Summary=[["orders", "sales"], *([50 + i, i * i] for i in range(12))], Customers=CUSTOMERS)
    with pytest.raises(OptionError, match="--sheet") as caught:
        read(book)
    assert caught.value.choices == ("Summary", "Customers")
    source = read(book, sheet="customers")
    assert (source.sheet, source.sheets) == ("Customers", ("Summary", "Customers"))
    assert_array_equal(numbers(source), TABLE)


def test_a_formatted_blank_cell_far_away_is_no_part_of_the_table():
    def embolden(book):
        book.active["AMJ1048576"].font = openpyxl.styles.Font(bold=True)

    assert_array_equal(numbers(workbook(embolden, a=CUSTOMERS)), TABLE)


@pytest.mark.parametrize("epoch", [datetime.datetime(1899, 12, 30), datetime.datetime(1904, 1, 1)])
def test_times_durations_and_early_dates_of_a_sheet(epoch):
    rows = [
        (datetime.time(8, 30), datetime.timedelta(hours=30, minutes=5), datetime.date(1850, 3, 1), 1.5),
        (datetime.time(0, 0), datetime.timedelta(days=2), datetime.date(2024, 1, 31), 2.5),
    ]
    source = read(
        workbook(lambda book: setattr(book, "epoch", epoch), a=[["at", "took", "born", "x"], *rows])
    )
    assert source.cells.rows() == rows
    assert_array_equal(numbers(source), [[108_300, 1.5], [172_800, 2.5]])
    assert labelled_bytes(source, [0, 1]).splitlines()[1] == b"08:30:00,30:05:00,1850-03-01,1.5,0"
    sheet = openpyxl.load_workbook(io.BytesIO(labelled_bytes(source, [0, 1], suffix=".xlsx"))).active
    assert list(sheet.values)[1] == (*rows[0][:2], "1850-03-01", 1.5, 0)


def test_durations_among_words_are_seconds():
    rows = [[datetime.timedelta(minutes=5)], ["n/a"], [datetime.timedelta(hours=25)]]
    assert_array_equal(numbers(workbook(a=[["took"], *rows]))[:, 0], [300, np.nan, 90_000])


@pytest.mark.parametrize(
    ("column", "first"),
    [
        (pd.period_range("2020-01", periods=300, freq="D"), "2020-01-01"),
        (pd.period_range("2020-01", periods=300, freq="M"), "2020-01"),
        (pd.period_range("2020-04", periods=300, freq="Q"), "2020Q2"),
        (pd.period_range("2020-01-08", periods=300, freq="W"), "2020-01-06"),
        (pd.date_range("2020-01", periods=300, tz="+05:30"), "2019-12-31 18:30:00+00:00"),
    ],
)
def test_other_types_of_column(column, first):
    frame = TABLE.assign(when=column)
    frame.to_feather(arrow := io.BytesIO())
    for source in read(frame.to_parquet()), read(arrow.getvalue()):
        assert_array_equal(numbers(source), TABLE)
        assert labelled_bytes(source, np.zeros(300)).decode().splitlines()[1].endswith(f",{first},0")
    assert_array_equal(numbers(pa.table(frame)), TABLE)
    assert "POLARS_IGNORE_TIMEZONE_PARSE_ERROR" not in os.environ


@pytest.mark.parametrize(
    ("log", "kind"), [("_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg")]
)
def test_a_folder_that_keeps_deleted_rows_is_refused(tmp_path, log, kind):
    (tmp_path / log).parent.mkdir()
    (tmp_path / log).write_text('{"remove": {"path": "old.parquet"}}\n')
    TABLE.to_parquet(tmp_path / "old.parquet")
    with pytest.raises(ValueError, match=kind):
        read(tmp_path)


def test_an_arrow_stream():
    with pa.ipc.new_stream(file := io.BytesIO(), pa.table(TABLE).schema) as writer:
        writer.write_table(pa.table(TABLE), 100)
    assert_array_equal(numbers(file.getvalue()), TABLE)


@pytest.mark.parametrize("level", [1, 9])
def test_bzip2_at_any_level(level):
    assert_array_equal(numbers(bz2.compress(TABLE.to_csv(index=False).encode(), level)), TABLE)


def test_a_wide_structured_array(tmp_path):
    X = np.random.default_rng(0).random((5, 803))
    np.save(tmp_path / "t.npy", X.view([*((f"sensor_{j}", "f8") for j in range(800)), ("vector", "f8", 3)]))
    assert_array_equal(numbers(tmp_path / "t.npy"), X)


@pytest.mark.parametrize("missing", [None, np.nan, []])
def test_an_embedding_column_with_a_missing_row(missing):
    frame = pd.DataFrame({"vector": [missing, *TABLE.values[1:].tolist()]})
    assert_array_equal(numbers(frame), [[np.nan] * 3, *TABLE.values[1:]])


@pytest.mark.parametrize("dtype", ["duration[ms][pyarrow]", "m8[ns]", object])
def test_durations_are_seconds(dtype):
    column = pd.Series(pd.to_timedelta([90, None, 1.5], "s")).astype(dtype)
    assert_array_equal(numbers(column)[:, 0], [90, np.nan, 1.5])


@pytest.mark.parametrize("name", ["*", "^a.*$"])
@pytest.mark.parametrize("cells", [["pen", "=ink"], ["1,5", "2"], ["03.10.2022", None], [[1.5], [2.5]]])
def test_a_name_is_not_a_pattern(name, cells):
    frame = TABLE.assign(**{name: cells * 150})
    for source in opened(frame.to_csv(index=False)), read(frame.to_parquet()):
        assert_array_equal(numbers(source)[:, :3], TABLE)
        assert all(feature.startswith(name) for feature in prepare(source, columns=name).schema.features)
        written = {suffix: labelled_bytes(source, np.zeros(300), suffix=suffix) for suffix in SUFFIXES}
        assert pl.read_parquet(written[".parquet"]).columns == [*frame, "cluster"]


def test_a_picture_gets_both_ways_to_make_rows():
    with pytest.raises(ValueError, match=r"reshape\(-1, 3\) makes each pixel a row.*40 images"):
        prepare(np.zeros((40, 30, 3)))
