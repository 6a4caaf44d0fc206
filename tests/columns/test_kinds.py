"""Each column's kind, what it decides, and how users overrule it."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from columns.tables import CODES, customers, survey
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

import whichk
from whichk.cli import main
from whichk.data import Schema, prepare
from whichk.data.columns.scalings import Columns
from whichk.data.table import rows_of

TABLE, GROUP = customers()
N = len(TABLE)
rng = np.random.default_rng(0)
EVERY_KIND = {
    "amount": [rng.lognormal(size=N), rng.poisson(1.5, N)],
    "measurement": [
        rng.normal(size=N),
        rng.normal(170, 8, N).round(),
        (2.54 * rng.normal(67, 3, N).round()).round(),
        rng.exponential(0.3, N).clip(0, 1),
    ],
    "rating": [rng.integers(1, 6, N), rng.integers(11, size=N), rng.integers(-3, 4, N)],
    "yes/no": [rng.random(N) < 0.2, rng.choice(["yes", "no"], N), rng.integers(1, 3, N)],
    "category": [rng.choice(["north", "south"], N), CODES["sex"](rng, N), CODES["postcodes"](rng, N)],
    "date": [CODES["day"](rng, N), CODES["month"](rng, N), rng.integers(1.6e9, 1.7e9, N)],
    "identifier": [np.arange(N), CODES["telephone"](rng, N), CODES["branch and number"](rng, N)],
}


def spaces(frame, **options):
    table = prepare(frame, **options)
    return Columns(table.rows.values, np.ones(len(frame)), table.schema).spaces("auto", "auto")


@pytest.mark.parametrize(("kind", "values"), [(kind, one) for kind, own in EVERY_KIND.items() for one in own])
def test_values_tell_the_kind_in_any_order_of_the_rows(kind, values):
    frame = TABLE.assign(v17=values)
    for rows in (frame, frame.sample(frac=0.9, random_state=0), frame.sort_values("v17")):
        assert prepare(rows).schema.kinds["v17"] == kind


@pytest.mark.parametrize("name", ["revenue_to_date", "spend_since_joined", "minutes_on_phone", "phone"])
def test_a_measurement_is_not_dropped_for_its_name(name):
    assert name in prepare(TABLE.assign(**{name: TABLE.income // 4 + 25_000})).schema.columns


def test_kinds_are_shown_and_saved(tmp_path):
    result = whichk.choose_k(TABLE.assign(id=np.arange(N), stars=GROUP + rng.integers(1, 4, N)))
    assert (result.kinds["id"], result.kinds["stars"]) == ("identifier", "rating")
    assert any("stars (rating)" in note for note in result.notes)
    result.save(tmp_path / "model.json")
    assert whichk.load(tmp_path / "model.json").schema.kinds == result.kinds


def test_a_schema_comes_back_from_json():
    frame = survey().assign(lat=rng.random(N), lon=rng.random(N), age=TABLE.age.mask(GROUP == 0, 999))
    schema = prepare(frame, kinds={"a": "rating"}, column_weights={"lat": 2}).schema
    assert all((schema.codes, schema.declared, schema.weights, schema.coordinates, schema.shared_scales))
    assert Schema.from_dict(json.loads(json.dumps(schema.to_dict(), allow_nan=False))) == schema


def test_only_amounts_are_logged():
    frame = survey().assign(spend=rng.lognormal(size=N), member=survey().a > 3)
    for space in (spaces(frame)[-1], whichk.choose_k(frame, scale="log").fits.space):
        assert frame.columns[space.knees > 0].tolist() == ["spend"]
    assert all(space.knees is None for space in spaces(frame, kinds={"spend": "measurement"}))


def test_the_direction_of_a_rating_scale_does_not_matter():
    items = survey()
    assert adjusted_rand_score(*(whichk.choose_k(each, k=4).labels for each in (items, 7 - items))) > 0.95


def test_columns_that_share_a_scale_are_scaled_alike():
    hours = rng.lognormal(size=(N, 1)) * (1.2 + np.sin(np.arange(24) / 4)) * rng.lognormal(0, 0.3, (N, 24))
    frame = pd.concat([survey(), TABLE, pd.DataFrame(hours).add_prefix("h")], axis=1)
    found = spaces(frame)
    assert {"standard", "log"} <= {space.name for space in found}
    for space in found:
        for part in (part for part in (space.factors, space.knees) if part is not None):
            assert np.ptp(part[:12]) == np.ptp(part[15:]) == 0


def test_a_rating_on_another_scale_is_no_item():
    schema = prepare(survey().assign(education=rng.integers(1, 6, N))).schema
    assert schema.shared_scales == (tuple(survey()),)


@pytest.mark.parametrize("stored", [int, float, str])
def test_a_declared_category_is_one_hot_however_it_is_stored(stored):
    frame = TABLE.assign(region=GROUP + 1)
    result = whichk.choose_k(frame.astype({"region": stored}), kinds={"region": "category"})
    assert result.features[3:] == ["region=1", "region=2", "region=3"]
    for other in (int, float, str):
        new = rows_of(result.data.schema, frame.astype({"region": other}))
        assert_array_equal(new.values[:, 3:], np.eye(3)[GROUP])


def test_a_category_in_an_array_with_a_code_for_missing():
    table = prepare(np.array([[0.5, 1], [1.5, -1], [2.5, 2]]), kinds={1: "category"}, missing=-1)
    assert_array_equal(table.rows.values, [[0.5, 1, 0], [1.5, np.nan, np.nan], [2.5, 0, 1]])


def test_a_kind_brings_a_column_in_or_leaves_it_out():
    frame = TABLE.assign(
        year=rng.integers(1990, 2020, N), town=rng.choice(["Ely", "Rye"], N), id=np.arange(N)
    )
    schema = prepare(frame, kinds={"year": "measurement", "town": "yes/no", "age": "identifier"}).schema
    assert schema.columns == ("income", "score", "year", "town")
    assert schema.left_out == {"age": "identifier", "id": "identifier"}
    assert "year" not in prepare(frame, kinds={"year": "measurement"}, exclude="year").schema.columns


def test_a_weight_of_two_is_the_column_twice():
    weighted = whichk.choose_k(TABLE, scale="standard", column_weights={"age": 2})
    repeated = whichk.choose_k(TABLE.assign(again=TABLE.age), scale="standard")
    assert_allclose(weighted.wcss[:3], repeated.wcss[:3])
    assert_allclose(weighted.centers, repeated.centers[:, :3])


def test_a_weight_of_zero_is_the_column_left_out():
    frame = TABLE.assign(other=50 * (np.arange(N) % 2) + rng.normal(size=N))
    result = whichk.choose_k(frame, column_weights={"other": 0})
    assert adjusted_rand_score(GROUP, result.labels) == 1
    assert_allclose(result.centers[:, 3], frame.other.groupby(result.labels).mean())


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_a_matrix_takes_names(form):
    X = form(TABLE.to_numpy(float))
    result = whichk.choose_k(X, feature_names=TABLE.columns.to_numpy(), exclude="score", scale="standard")
    assert result.features == ["age", "income"]
    assert_array_equal(result.predict(X), result.labels)
    assert_array_equal(result.predict(TABLE[["income", "age"]]), result.labels)


def test_every_door_takes_the_same_settings(tmp_path, capsys):
    frame = TABLE.assign(region=GROUP + 1, age=TABLE.age.mask(np.arange(N) % 9 == 0, 0))
    settings = {"kinds": {"region": "category"}, "missing": {"age": [0]}, "column_weights": {"score": 2}}
    expected = whichk.choose_k(frame, **settings)
    assert_array_equal(whichk.AutoKMeans(**settings).fit(frame).cluster_centers_, expected.centers)
    pl.from_pandas(frame).write_csv(path := tmp_path / "t.csv")
    words = ["--kind", "region=category", "--missing", "age=0", "--column-weight", "score=2", "--json"]
    assert main([str(path), *words]) == 0
    assert json.loads(capsys.readouterr().out) == json.loads(expected.to_json())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kinds": {"age": "number"}}, "The kinds are amount, measurement"),
        ({"kinds": {"agee": "rating"}}, "Did you mean age"),
        ({"kinds": ["age"]}, "takes a dict"),
        ({"kinds": {"town": "amount"}}, "town holds text"),
        ({"kinds": {"age": "coordinate"}}, "needs its partner"),
        ({"kinds": {"age": "coordinate", "income": "coordinate"}}, "cannot be coordinates"),
        ({"missing": ["none given"]}, "must be a number"),
        ({"column_weights": {"age": -1}}, "0 or more"),
        ({"column_weights": {"age": np.nan}}, "0 or more"),
        ({"column_weights": dict.fromkeys(TABLE, 0)}, "weight is zero"),
        ({"column_weights": {"town": 2}}, "was left out"),
        ({"feature_names": list("abcd")}, "have names already"),
    ],
)
def test_a_bad_setting_gets_a_plain_reason(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        prepare(TABLE.assign(town=rng.choice(["Ely", "Rye", "Hove"], N)), **options)


def test_what_a_labels_file_adds_is_not_clustered_again():
    rng = np.random.default_rng(0)
    own = {"distance": rng.random(90), "age": rng.normal(40, 9, 90)}
    added = {"cluster": np.arange(90) % 3, "cluster_name": ["a", "b", "c"] * 30, "distance_2": rng.random(90)}
    table = own | added | {"outlier": np.arange(90) == 7, "spend": rng.random(90)}
    assert prepare(table).schema.columns == ("distance", "age", "spend")
