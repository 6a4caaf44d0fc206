"""The query gives `predict`'s labels in real databases. WHICHK_POSTGRES, an address for psql, adds one."""

import io
import os
import sqlite3
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sqlglot

import whichk
from whichk.result.sql import DIALECTS

duckdb = pytest.importorskip("duckdb")
pytestmark = pytest.mark.filterwarnings("ignore::whichk.DriftWarning")

ODD = "x\"; DROP TABLE t; --' :cell %s {0} é"


def customers(n, spread, seed):
    rng, group = np.random.default_rng(seed), np.arange(n) % 4

    def around(means, unit):
        return np.array(means)[group] + spread * unit * rng.normal(size=n)

    return pd.DataFrame(
        {
            "id": np.arange(n),
            "spend": np.exp(around([2, 4, 6, 8], 1)).round(2),
            "select": around([30, 9, 20, 3], 3).round().astype(int),
            ODD: around([-5, 5, 0, 9], 2),
            "member": around([1, -1, 1, -1], 1) > 0,
            "agreed": np.where(around([1, 1, -1, -1], 1) > 0, "Yes", "no"),
            "plan": np.array(["free", "o'pro\\", "Pro", ODD])[
                around([0, 1, 2, 3], 1).round().astype(int) % 4
            ],
            "region": around([1, 2, 3, 4], 1).round().astype(int) % 4 + 1,
            "joined": (np.datetime64("2020-01-01") + around([0, 300, 600, 900], 99).astype(int)).astype(str),
            "latitude": around([60, -20, 0, 35], 9).clip(-90, 90),
            "longitude": (around([179, 170, -170, 20], 20) + 180) % 360 - 180,
        }
    )


SEEN, NEW = customers(400, 0.3, 0), customers(1500, 1.5, 1)
NEW.loc[::7, "plan"], NEW.loc[1::9, "plan"], NEW.loc[2::11, "plan"] = "unheard of", " free ", "N/A"
NEW.loc[::13, "spend"], NEW.loc[1::13, "spend"], NEW.loc[::17, "select"] = 0, -50, -1
NEW.loc[3::50, ["spend", "select", ODD]], NEW.loc[::19, ODD] = 0, np.inf
NEW.loc[::23, "latitude"] = 999
NEW = NEW.astype({"select": "Int64", "region": "Int64", "member": "boolean"})
NEW = NEW.mask(np.random.default_rng(2).random(NEW.shape) < 0.25).assign(id=range(len(NEW)))
NUMBERS = ["spend", "select", ODD]
OPTIONS = {
    "plain": {"columns": NUMBERS, "scale": "none"},
    "logs": {"columns": NUMBERS, "scale": "log"},
    "cosine": {"columns": NUMBERS, "scale": "standard", "metric": "cosine"},
    "flags": {"columns": ["member", "agreed", "select"], "scale": "standard"},
    "categories": {"columns": ["plan", "spend"], "scale": "standard"},
    "codes": {"columns": ["region", "select", ODD], "kinds": {"region": "category"}, "missing": [-1, 3]},
    "weights": {"columns": NUMBERS, "column_weights": {"select": 4, "spend": 0}, "scale": "standard"},
    "dates": {"columns": ["joined", ODD], "scale": "standard"},
    "places": {"columns": ["latitude", "longitude"]},
    "everything": {"columns": list(SEEN)[1:], "scale": "standard"},
}


def in_duckdb(frame, table, query):
    with duckdb.connect() as database:
        database.from_df(frame).create("made")
        database.execute(f"ALTER TABLE made RENAME TO {quoted(table)}")
        return database.execute(query).df()


def in_sqlite(frame, table, query):
    database = sqlite3.connect(":memory:")
    frame.to_sql(table, database, index=False)
    found = pd.DataFrame(
        (rows := database.execute(query)).fetchall(), columns=[c[0] for c in rows.description]
    )
    database.close()
    return found


def in_postgres(frame, table, query):
    types = {"b": "boolean", "i": "bigint", "f": "float8", "M": "timestamp"}
    columns = ", ".join(
        f"{quoted(name)} {types.get(cells.dtype.kind, 'text')}" for name, cells in frame.items()
    )
    steps = [  # in one transaction, a frozen copy keeps the rows in order
        f"CREATE TEMP TABLE {quoted(table)} ({columns})",
        f"COPY {quoted(table)} FROM STDIN (FORMAT csv, HEADER, FREEZE)",
    ]
    command = [
        "psql",
        "-qX1",
        "--csv",
        os.environ["WHICHK_POSTGRES"],
        *(f"-c{step}" for step in [*steps, query]),
    ]
    done = subprocess.run(command, input=frame.to_csv(index=False), capture_output=True, text=True)
    assert not done.stderr
    return pd.read_csv(io.StringIO(done.stdout))


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


RUN = {"duckdb": in_duckdb, "sqlite": in_sqlite}
RUN |= {"postgres": in_postgres} if "WHICHK_POSTGRES" in os.environ else {}


@pytest.fixture(scope="module", params=OPTIONS)
def model(request):
    return whichk.choose_k(SEEN, 6, methods="elbow", **OPTIONS[request.param]).model


@pytest.mark.parametrize("dialect", RUN)
def test_the_query_labels_every_row_as_predict_does(model, dialect):
    found = RUN[dialect](NEW, ODD, model.to_sql(ODD, dialect=dialect))
    assert list(found) == [*NEW, "cluster"]
    assert found["cluster"].tolist() == model.predict(NEW).tolist()
    assert found["cluster"].nunique() > 4
    assert bool(model.space.places) == ("latitude" in model.columns)


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake"])
def test_the_other_dialects_give_those_labels_once_translated(model, dialect):
    [query] = sqlglot.transpile(model.to_sql("t", dialect), dialect, "duckdb")
    assert in_duckdb(NEW, "t", query).iloc[:, -1].tolist() == model.predict(NEW).tolist()


@pytest.fixture(scope="module")
def plain():
    return whichk.choose_k(SEEN, 4, methods="elbow", columns=["spend", "select"]).model


@pytest.mark.parametrize("dialect", RUN)
def test_names_stay_text(plain, dialect):
    named = replace(plain, names_by_k={4: {0: ODD, 2: "\\'); --"}})
    found = RUN[dialect](SEEN, "t", named.to_sql("t", dialect, names=True))
    assert found["cluster_name"].tolist() == [named.names[label] for label in plain.predict(SEEN)]


@pytest.mark.parametrize("dialect", RUN)
def test_numbers_kept_as_text_are_read_or_refused(plain, dialect):
    texts = SEEN[["spend", "select"]].astype(str)
    texts.loc[::5, "spend"], texts.loc[::7, "select"] = "", " pending"
    query = plain.to_sql("t", dialect)
    assert RUN[dialect](texts, "t", query)["cluster"].tolist() == plain.predict(texts).tolist()
    texts.loc[3, "spend"] = "$1,200"
    with pytest.raises(Exception, match=r"\$1,200"):
        RUN[dialect](texts, "t", query)
    with pytest.raises(Exception, match="spend"):
        RUN[dialect](texts[["select"]], "t", query)


@pytest.mark.parametrize("dialect", RUN)
def test_dates_are_typed_or_year_first(dialect):
    typed = SEEN.assign(joined=pd.to_datetime(SEEN["joined"]) + pd.to_timedelta(SEEN["id"], "h"))
    model = whichk.choose_k(typed, 4, methods="elbow", columns=["joined"]).model
    query = model.to_sql("t", dialect)
    assert RUN[dialect](typed, "t", query)["cluster"].tolist() == model.predict(typed).tolist()
    with pytest.raises(Exception, match="01/02/2020"):
        RUN[dialect](typed.assign(joined="01/02/2020"), "t", query)


@pytest.mark.parametrize("dialect", RUN)
@pytest.mark.parametrize(("k", "width"), [(1, 1), (120, 2), (2, 55)])
def test_one_or_many_clusters_and_columns(dialect, k, width):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, width)))
    model = whichk.choose_k(frame, 1, methods="elbow", scale="none").model
    model = replace(model, by_k={k: rng.normal(size=(k, width))}).at(k)
    found = RUN[dialect](frame.rename(columns=str), "t", model.to_sql("t", dialect))
    assert found["cluster"].tolist() == model.predict(frame).tolist()


def test_a_table_within_a_schema(plain):
    assert 'FROM "sales"."Buyers" AS' in plain.to_sql("sales.Buyers", "postgres")
    assert 'FROM "SALES"."Buyers" AS' in plain.to_sql("sales.Buyers", "snowflake")
    assert 'FROM "v1.2" AS' in plain.to_sql(["v1.2"])


@pytest.mark.parametrize(
    ("table", "dialect", "message"),
    [
        ("t", "oracle", ", ".join(DIALECTS)),
        ("", "sqlite", "cannot be the name"),
        ("a.b.c.d", "duckdb", "not a table's name"),
        ("t\\` --", "bigquery", "cannot be the name"),
    ],
)
def test_what_cannot_be_written_is_refused(plain, table, dialect, message):
    with pytest.raises(ValueError, match=message):
        plain.to_sql(table, dialect)


@pytest.mark.parametrize("is_known", [True, False])
def test_an_earlier_column_of_labels_is_not_taken_for_the_new_one(is_known):
    frame = SEEN[["spend", "select"]].assign(Cluster=2)
    result = whichk.choose_k(frame if is_known else frame.iloc[:, :2], k=3, methods="elbow")
    model = result.rename(["a", "b", "c"]).model
    expected = [(label, "abc"[label]) for label in result.labels.tolist()]
    found = in_duckdb(frame, "t", model.to_sql("t", names=True))
    assert list(found.iloc[:, -2:].itertuples(index=False)) == expected
    assert not is_known or list(found)[-2:] == ["cluster_2", "cluster_name"]
    database = sqlite3.connect(":memory:")
    frame.to_sql("t", database)
    assert [row[-2:] for row in database.execute(model.to_sql("t", "sqlite", names=True))] == expected
    database.close()


def test_a_column_named_like_a_step_of_the_query_is_refused():
    model = whichk.choose_k(SEEN[["spend"]].assign(WHICHK_X0=SEEN[ODD]), k=2, methods="elbow").model
    with pytest.raises(ValueError, match="needs the name whichk_x0"):
        model.to_sql("t")
