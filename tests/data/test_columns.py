"""Which columns and rows count as data."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal

from whichk.data import Schema, prepare
from whichk.data.table import rows_of

N = 200
rng = np.random.default_rng(0)
XY = rng.normal(size=(N, 2)).round(6)


def beside_xy(name, values):
    return {"x": XY[:, 0], "y": XY[:, 1], name: values}


def matrix(X, **options):
    return prepare(X, **options).rows.values


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", np.arange(N), "row number"),
        ("customer", np.arange(N) + 5001, "row number"),
        ("customer", rng.permutation(2 * N)[:N], "identifier"),
        ("StoreID", rng.integers(5, size=N), "identifier"),
        ("userid", rng.integers(10**6, size=N), "identifier"),
        ("invoice no", rng.choice(10**6, N, replace=False), "identifier"),
        ("__index_level_0__", rng.choice(10**6, N, replace=False), "row number"),
        ("Unnamed: 0", rng.choice(10**6, N, replace=False), "identifier"),
        ("area", [f"{code:05}" for code in rng.integers(20_000, size=N)], "identifier"),
        ("year_built", rng.integers(1880, 2020, N), "year"),
        ("wave", rng.integers(2007, 2010, N), "year"),
        ("when", pd.date_range("2024-01-01", periods=N).to_numpy(), "date"),
        ("when", ["31/01/2024", "1 Feb 2024"] * (N // 2), "date"),
        ("order_date", rng.integers(45_000, 45_400, N), "date"),
        ("date", 20240100 + rng.integers(1, 29, N), "date"),
        ("timestamp", 1.7e9 + 1e6 * rng.random(N), "date"),
        ("town", ["Oslo", "Lima"] * (N // 2), "text"),
        ("answer", ["12", "no idea", "later", "many"] * (N // 4), "more text than numbers"),
        ("cluster", rng.integers(3, size=N), "earlier labels"),
        ("version", np.full(N, 1.5), "constant"),
        ("extra", np.where(np.arange(N) % 5, np.nan, XY[:, 0]), "mostly empty"),
        ("extra", [None] * N, "empty"),
    ],
)
def test_what_is_not_a_measurement_is_left_out_and_named(name, values, reason):
    table = prepare(beside_xy(name, values))
    assert table.schema.left_out == {name: reason}
    assert f"Left out {name} ({reason})." in table.notes
    assert_array_equal(table.rows.values, XY)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("pixel", rng.integers(10**6, size=N)),
        ("sorted", np.sort(rng.integers(1000, size=N))),
        ("depth", 10 * np.arange(N)),
        ("position", np.linspace(0, 1, N)),
        ("mass_g", rng.normal(2000, 3, N).round()),
        ("mass_g", rng.integers(1900, 2100, N)),
        ("years_employed", rng.integers(30, size=N)),
        ("amount_paid", rng.choice(10**5, N, replace=False)),
        ("lines_of_code", rng.integers(5000, size=N)),
        ("room_number", rng.integers(1, 7, N)),
        ("time", rng.integers(30_000, 50_000, N)),
        ("target", rng.integers(100, 9000, N)),
        ("member", rng.integers(2, size=N).astype(bool)),
        ("rare", np.arange(N) == 7),
    ],
)
def test_measurements_that_resemble_them_stay(name, values):
    assert prepare(beside_xy(name, values)).schema.left_out == {}
    assert prepare(np.c_[XY, values]).schema.left_out == {}


@pytest.mark.parametrize(
    "X",
    [
        np.arange(100),
        np.c_[np.arange(N), XY[:, 0]],
        np.argsort(rng.random((N, 4)), axis=0),
        rng.integers(2000, 2005, (N, 3)),
        np.ones((5, 3)),
        [[1.0, 2.0]],
        np.where(rng.random((N, 4)) < 0.6, np.nan, rng.random((N, 4))),
    ],
)
def test_values_alone_never_take_most_of_an_array(X):
    assert prepare(X).schema.left_out == {}


def test_every_kind_of_input_gives_the_same_numbers(tmp_path):
    X = np.c_[
        np.arange(N), XY * [1e-12, 1e6], rng.integers(2007, 2010, N), rng.integers(2, size=N), np.ones(N)
    ]
    X = np.array([[float(f"{cell:.15g}") for cell in row] for row in X])  # what a workbook can hold
    X[3, 1], X[9] = np.nan, np.nan
    frame = pd.DataFrame(X, columns=list("abcdef"))
    inputs = [
        X,
        np.asfortranarray(X),
        X.tolist(),
        X.astype(object),
        frame,
        pd.DataFrame(X),
        frame.convert_dtypes(),
    ]
    inputs += [pl.from_pandas(frame), pl.from_pandas(frame).lazy(), pa.table(frame), frame.to_dict("records")]
    inputs += [frame.to_records(index=False), np.ma.masked_invalid(X)]
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_csv(tmp_path / "t.tsv.gz", index=False, sep="\t")
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_feather(tmp_path / "t.arrow")
    pl.from_pandas(frame).write_ndjson(tmp_path / "t.jsonl")
    np.save(tmp_path / "t.npy", X)
    np.savetxt(tmp_path / "t.txt", X)
    for given in [*inputs, *tmp_path.iterdir()]:
        assert_array_equal(matrix(given), X[:, [1, 2, 4]], strict=True, err_msg=str(given))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_float_array_is_not_copied(dtype):
    X = XY.astype(dtype)
    assert matrix(X) is X
    assert matrix(pd.DataFrame(X)).dtype == dtype


@pytest.mark.parametrize("dtype", ["u1", "i8", "f2", ">f8", "longdouble", "U8"])
def test_any_numeric_type_is_read(dtype):
    X = rng.integers(50, size=(N, 2))
    assert_array_equal(matrix(X.astype(dtype)), X)
    assert_array_equal(matrix(pd.DataFrame(X.astype(dtype))), X)


def test_arrays_do_not_load_polars():
    code = "import sys, whichk.data as d; d.prepare([[1, 2.5], [3, 4]]); sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_infinite_cells_are_missing_and_the_input_is_unchanged():
    X = XY.copy()
    X[0, 0], X[1] = np.inf, -np.inf
    X.flags.writeable = False
    table = prepare(X)
    assert_array_equal(np.argwhere(np.isnan(table.rows.values)), [[0, 0], [1, 0], [1, 1]])
    assert table.notes[1].startswith("1 cell missing or infinite, in column 0")
    assert table.notes[2].startswith("No label for 1 row")


def test_sparse_input_stays_sparse_and_unchanged():
    X = sp.csr_matrix(([1.0, 2.0, np.nan, 4.0], [2, 2, 0, 1], [0, 2, 4]), shape=(2, 30_000))
    values = matrix(X)
    assert values.shape == X.shape
    assert_array_equal(values[:, :3].toarray(), [[0, 0, 3], [0, 4, 0]])
    assert_array_equal(X.data, [1, 2, np.nan, 4])
    assert matrix(X.tocoo(), columns=[2, 0]).toarray().tolist() == [[0, 3], [0, 0]]


def test_a_stray_word_costs_one_cell_and_is_reported():
    table = prepare({"mass": ["1.5", "about 2", "3", "n/a", "no"] + ["4"] * 5})
    assert_array_equal(table.rows.values[:5, 0], [1.5, np.nan, 3, np.nan, np.nan])
    assert 'In mass, 2 cells of text counted as missing: first "about 2" in data row 2.' in table.notes


def test_yes_and_no_are_one_and_zero():
    assert_array_equal(matrix({"a": ["Yes", "no", "", "TRUE"]})[:, 0], [1, 0, np.nan, 1])


def test_nested_columns_are_spread_out():
    X = pl.DataFrame({"text": ["a", "b"], "vector": [[1.0, 2.0], [3.0, 5.0]], "at": [{"x": 0.5}, {"x": 1.5}]})
    assert prepare(X).schema.columns == ("vector[0]", "vector[1]", "at.x")
    assert matrix(X.to_pandas(), columns="vector").tolist() == [[1, 2], [3, 5]]


def test_named_columns_are_used_whatever_they_hold():
    X = {
        "id": [1, 2, 3],
        "town": ["b", None, "a"],
        "day": ["1970-01-02", "1970-01-03 12:00:00", ""],
        "z": [1, 5, 2],
    }
    table = prepare(X, columns=["town", "id", "day"])
    assert table.schema.features == ("id", "town=a", "town=b", "day")
    assert table.schema.sources.tolist() == [0, 1, 1, 2]
    assert_array_equal(table.rows.values, [[1, 0, 1, 1], [2, np.nan, np.nan, 2.5], [3, 1, 0, np.nan]])
    new = rows_of(table.schema, {"day": ["1970-01-01"], "town": ["c"], "id": [9]})
    assert new.values.tolist() == [[9, 0, 0, 0]]


def test_new_rows_are_matched_by_name_and_read_like_the_old():
    table = pickle.loads(
        pickle.dumps(prepare({"name": list("abc"), "a": ["1,5", "2,25", "3"], "b": [7, 9, 8]}))
    )
    schema = Schema.from_dict(json.loads(json.dumps(table.schema.to_dict(), allow_nan=False)))
    assert schema == table.schema
    assert rows_of(schema, {"b": [1], "other": ["x"], "a": ["1,250"]}).values.tolist() == [[1.25, 1]]
    assert rows_of(schema, np.array([[4, 5]])).values.tolist() == [[4, 5]]
    assert rows_of(schema, {"B": [1], "A": [2]}).values.tolist() == [[2, 1]]
    with pytest.raises(ValueError, match="lack a"):
        rows_of(schema, {"b": [1]})
    with pytest.raises(ValueError, match="have 4 columns"):
        rows_of(schema, np.ones((1, 4)))
    with pytest.raises(ValueError, match="need numbers in a"):
        rows_of(schema, {"a": ["tall"], "b": [1]})


def test_centres_of_an_array_regain_its_width():
    X = np.c_[np.full(N, 7), XY[:, 0], np.arange(N), XY[:, 1]]
    schema = prepare(X).schema
    assert schema.widen(np.array([[0.5, 1.5]])).tolist() == [[7, 0.5, (N - 1) / 2, 1.5]]
    assert_array_equal(rows_of(schema, X).values, XY)


def test_weights_by_name_leave_the_features():
    table = prepare({"x": [0.5, None, 2.5], "w": ["1,200.0", "", "3"]}, sample_weight="w")
    assert table.schema.left_out == {"w": "weights"}
    assert table.rows.weights.tolist() == [1200, 0, 3]


def test_left_out_columns_can_be_grouped():
    table = prepare({"x": np.arange(20) / 3, "town": ["b", "a", None, "b"] * 5, "id": np.arange(20)})
    levels, codes = table.groups("town")
    assert (levels, codes[:4].tolist()) == (("a", "b"), [1, 0, -1, 1])
    assert np.bincount(table.groups("id")[1]).tolist() == [5, 5, 5, 5]
    with pytest.raises(ValueError, match="town, id"):
        table.groups("x")


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([], {}, "no rows"),
        (np.empty((3, 0)), {}, "no columns"),
        (pd.DataFrame({"a": []}), {}, "no rows"),
        (np.ones((2, 2, 2)), {}, "two dimensions"),
        ([[1, 2], [3]], {}, "differ in length"),
        (None, {}, "not NoneType"),
        (XY * 1j, {}, "Complex"),
        (np.full((3, 2), np.nan), {}, r"column 0, column 1 \(empty\)"),
        ({"town": ["a", "b"]}, {}, r"town \(text\).*--columns"),
        ({"Mass": [1, 2]}, {"columns": "mas"}, "Did you mean Mass"),
        ({"a": [1, 2], "b": [None, None]}, {"columns": ["a", "b"]}, "no values in b"),
        ({"day": ["01/02/2024"]}, {"columns": "day"}, "2024-01-31"),
        ({"word": [f"w{i}" for i in range(1001)]}, {"columns": "word"}, "limit for categories"),
        (XY, {"columns": [True, False]}, "names or positions"),
        (XY, {"exclude": [0, 1]}, "No column is left"),
        (XY, {"sample_weight": [1, 2]}, "200 rows"),
        (XY, {"sample_weight": -np.ones(N)}, "row 1 is -1"),
        (XY, {"sample_weight": np.zeros(N)}, "is zero"),
        (np.ones((1, 100_001)), {}, "limit is 100,000"),
        (np.broadcast_to(1.0, (10**9, 10**4)), {}, "GB of memory"),
    ],
)
def test_bad_input_gets_a_plain_reason(X, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        prepare(X, **options)


@pytest.mark.filterwarnings("error")
def test_odd_cells_give_a_matrix_or_a_plain_reason():
    rng = np.random.default_rng(1)
    pool = [
        0,
        1,
        -3,
        2.5,
        1e308,
        -1e308,
        1e-320,
        2**70,
        2001,
        np.nan,
        np.inf,
        None,
        True,
        "",
        "x",
        "1,234",
        "5%",
    ]
    answered = 0
    for _ in range(200):
        kinds = rng.choice(len(pool), rng.integers(1, 5))
        cells = np.array(pool, dtype=object)[rng.choice(kinds, (rng.integers(1, 14), rng.integers(1, 5)))]
        given = (
            cells.tolist() if rng.random() < 0.5 else pd.DataFrame(cells).infer_objects().add_prefix("no ")
        )
        try:
            table = prepare(given)
        except ValueError as error:
            assert "No column is left" in str(error)  # noqa: PT017
            continue
        answered += 1
        assert table.rows.values.shape == (len(cells), len(table.schema.features))
        assert np.isfinite(table.rows.values).any(axis=0).all()
        assert not np.isinf(table.rows.values).any()
        assert_array_equal(rows_of(table.schema, given).values, table.rows.values)
    assert answered > 100
