import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.cluster import KMeans

import whichk

pytestmark = pytest.mark.filterwarnings("error::whichk.DriftWarning")
CENTERS = np.array([[20, 300], [50, 900], [80, 500], [50, 100]])


def customers(sizes, seed, moved=0):
    group = np.repeat(range(len(sizes)), sizes)
    values = (CENTERS + moved)[group] + np.random.default_rng(seed).normal(size=(len(group), 2)) * [3, 30]
    return pd.DataFrame(values, columns=["age", "spend"]).assign(shop="Ely"), group


@pytest.fixture(scope="module")
def may():
    return whichk.choose_k(customers([200, 160, 120], 0)[0], scale="standard").rename({2: "Old"})


def test_numbers_names_columns_and_scaling_are_kept_when_the_sizes_swap(may, tmp_path):
    table, group = customers([130, 160, 190], 1)
    table = table.assign(noise=np.random.default_rng(0).normal(size=len(table)) * 1e4).iloc[:, ::-1]
    may.save(tmp_path / "may.json")
    for like in (may, whichk.load(tmp_path / "may.json"), tmp_path / "may.json"):
        june = whichk.choose_k(table.rename(columns={"age": "Age"}), like=like)
        assert june.labels.tolist() == group.tolist()
        assert (june.columns, june.scale, june.names[2]) == (["age", "spend"], "standard", "Old")
        assert np.array_equal(june.fits.space.factors, may.fits.space.factors)
    assert june.centers == pytest.approx(table.groupby(group)[["age", "spend"]].mean().to_numpy())
    assert june.sizes.tolist() == june.describe("shop")["shop"].counts.ravel().tolist() == [130, 160, 190]
    assert june.changes.sentences(june.names) == [
        "Every row keeps the label that the earlier model gives it."
    ]
    assert (june.model.names[2], june.at(2).changes) == ("Old", None)


def test_segments_of_one_population_carry_on_from_the_model():
    before, after = np.random.default_rng(0).normal(size=(2, 1500, 2)) * [1.5, 1]
    earlier = whichk.choose_k(before, scale="none")
    weights = np.random.default_rng(1).integers(1, 4, 1500)
    refit = whichk.choose_k(after, like=earlier, sample_weight=weights)
    oracle = KMeans(earlier.segments, init=earlier.cut.centers, tol=0).fit(after, sample_weight=weights)
    assert (earlier.k, refit.k, refit.is_cut) == (1, earlier.segments, True)
    assert (refit.labels == oracle.labels_).mean() > 0.97
    moves = pd.crosstab(earlier.model.predict(after), refit.labels, weights, aggfunc="sum").fillna(0)
    assert refit.changes.moves.tolist() == moves.to_numpy().tolist()
    assert refit.changes.kept == pytest.approx(np.trace(moves) / weights.sum())
    assert "evidence" not in repr(refit.changes)


def test_a_centre_that_shifts_is_reported(may):
    moved = np.zeros((4, 2))
    moved[1, 1] = -120
    changes = whichk.choose_k(customers([200, 160, 120], 1, moved)[0], like=may).changes
    assert changes.after - changes.before == pytest.approx(moved[:3], abs=9)
    assert changes.shifts.argmax() == 1
    assert changes.rows(may.names)[2][-1].startswith("spend ")


def test_a_new_group_is_reported_but_changes_no_k(may):
    june = whichk.choose_k(customers([200, 160, 120, 100], 1)[0], like=may)
    assert (june.k, june.changes.preferred) == (3, 4)
    assert "now prefers k = 4" in repr(june.changes)


@pytest.mark.filterwarnings("ignore::whichk.DriftWarning")
def test_a_group_that_has_vanished_hands_its_number_to_the_new_one(may):
    table, group = customers([200, 0, 120, 100], 1)
    assert whichk.choose_k(table, like=may).labels.tolist() == np.where(group == 3, 1, group).tolist()


def test_a_refit_watches_for_drift(may):
    table = customers([200, 160, 120], 1)[0]
    with pytest.warns(whichk.DriftWarning, match="spend"):
        june = whichk.choose_k(table.assign(spend=table.spend * 100), like=may)
    assert any("differ from those that the model saw" in note for note in june.notes)
    with pytest.raises(ValueError, match="no values in age"):
        whichk.choose_k(table.assign(age=np.nan), like=may)


def test_arrays_streams_and_the_estimator(may):
    table, group = customers([130, 160, 190], 1)
    assert clone(whichk.AutoKMeans(like=may.model)).fit(table).labels_.tolist() == group.tolist()
    assert whichk.choose_k(table[["age", "spend"]].to_numpy(), like=may).labels.tolist() == group.tolist()
    lazy = pytest.importorskip("dask.dataframe").from_pandas(table, 3)
    assert whichk.choose_k(lazy, like=may).labels.compute().tolist() == group.tolist()


def test_options_that_agree_with_the_model_are_taken(may):
    table = customers([130, 160, 190], 1)[0]
    agreed = {"columns": ["spend", "age"], "exclude": "shop", "scale": "standard", "k": range(2, 9)}
    assert whichk.choose_k(table, like=may, **agreed).k == 3
    assert whichk.choose_k(table, like=may, k=2).changes.moves.shape == (2, 2)


@pytest.mark.parametrize(
    "option",
    [
        {"columns": ["age"]},
        {"exclude": "age"},
        {"scale": "log"},
        {"metric": "cosine"},
        {"k": [5, 6]},
        {"kinds": {"age": "category"}},
        {"column_weights": {"age": 2}},
        {"max_distance": 3},
        {"clusterer": KMeans()},
    ],
    ids=lambda option: next(iter(option)),
)
def test_options_that_contradict_the_model_are_refused(may, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        whichk.choose_k(customers([50, 50, 50], 1)[0], like=may, **option)


@pytest.mark.parametrize(("code", "missing"), [(999, None), (0, {"age": [0]})])
def test_a_code_for_missing_may_be_new_this_month(may, code, missing):
    table, group = customers([130, 160, 190], 1)
    table.loc[::12, "age"] = code
    june = whichk.choose_k(table, like=may, missing=missing, methods="elbow")
    np.testing.assert_allclose(june.centers[:, 0], CENTERS[:3, 0], atol=1.5)
    assert (june.model.predict(table) == group).mean() > 0.99
    with pytest.raises(ValueError, match="missing would change age"):
        whichk.choose_k(table, like=june, missing=[])


def test_numbers_that_were_declared_values_stay_values(tmp_path):
    table = customers([130, 160, 190], 1)[0]
    table.loc[::9, "age"] = 999
    whichk.choose_k(table, k=4, missing=[], methods="elbow").save(path := tmp_path / "model.json")
    assert whichk.choose_k(table, like=path, methods="elbow").centers[:, 0].max() > 900
