import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from result.tables import PENGUINS, one_cloud, three_blobs

import whichk

VERSION_1 = Path(__file__).with_name("model_version_1.json")


@pytest.mark.parametrize(
    "options",
    [{}, {"scale": "log"}, {"metric": "cosine"}, {"columns": ["island", "body_mass_g", "bill_depth_mm"]}],
)
def test_a_loaded_model_predicts_like_the_result_at_every_k(options, tmp_path):
    result = whichk.choose_k(PENGUINS, methods="silhouette", **options)
    result.save(tmp_path / "model.json")
    model, frame = whichk.load(tmp_path / "model.json"), pd.read_csv(PENGUINS)
    assert (model.k, model.columns, model.ks.tolist()) == (result.k, result.columns, result.ks.tolist())
    for k in model.ks:
        assert np.array_equal(model.at(k).predict(frame[frame.columns[::-1]]), result.labels_at(k))
        assert np.array_equal(model.at(k).centers, result.centers_at(k))
    assert "Gentoo" not in (tmp_path / "model.json").read_text()
    with pytest.raises(ValueError, match="k=99 was not saved"):
        model.at(99)


def test_a_model_of_one_population_keeps_the_cut(tmp_path):
    result = whichk.choose_k(X := one_cloud())
    result.save(tmp_path / "model.json")
    model = whichk.load(tmp_path / "model.json")
    assert (model.k, model.names) == (1, result.names)
    assert np.array_equal(model.predict(X), result.cut.labels)
    assert np.array_equal(model.centers, result.cut.centers)
    assert np.array_equal(model.at(1).cut.predict(X), result.cut.labels)
    model.at(1).save(tmp_path / "one.json")
    assert not model.at(1).predict(X).any()
    assert not whichk.load(tmp_path / "one.json").predict(X).any()


def test_names_are_saved_with_their_k(tmp_path):
    result = whichk.choose_k(three_blobs()[0]).rename({0: "Loyal \N{BLACK STAR}"})
    result.at(2).rename(["A", "B"]).at(3).save(tmp_path / "model.json")
    model = whichk.load(tmp_path / "model.json")
    assert (model.names, model.at(2).names) == (result.names, ["A", "B"])
    assert model.rename({"Cluster 2": "New"}).names == [*result.names[:2], "New"]


def test_a_centre_has_no_value_where_its_rows_have_none(tmp_path):
    X, truth = three_blobs()
    result = whichk.choose_k(np.c_[X, np.where(truth == 2, np.nan, X[:, 0])], 3, scale="none")
    result.save(tmp_path / "model.json")
    assert np.argwhere(np.isnan(whichk.load(tmp_path / "model.json").centers)).tolist() == [[2, 2]]


def test_distances_are_over_the_cells_that_a_row_has():
    result = whichk.choose_k(three_blobs()[0], scale="none")
    rows = result.centers[[1, 2, 0]] + [[3, 4], [np.nan, 2], [np.nan, np.nan]]
    assert result.model.distances(rows) == pytest.approx([5, 2, np.nan], nan_ok=True)


def test_a_file_of_version_1_keeps_loading():
    """Never regenerate the file: it stands for those that users have."""
    model = whichk.load(VERSION_1)
    new = {"plan": ["pro", "free", "free", None], "spend": ["1.100,5", "12,5", "900", None]}
    assert (model.k, model.ks.tolist()) == (2, [1, 2, 3])
    assert model.predict(new).tolist() == [1, 0, 1, -1]
    assert model.centers[:, 0] == pytest.approx([20, 1000], rel=0.15)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "format version 3.* Upgrade"),
        ({"names": {"2": {"2": "Loyal"}}}, "names for k=2"),
        ({"lacking": {"2": [6]}}, "damaged"),
        ({"baseline": {"quantiles": [[1]]}}, "quantiles"),
        ({"version": "1"}, "damaged"),
        ({"format": "other"}, "not a whichk model"),
        ({"k": 7}, "damaged"),
        ({"k": [2]}, "damaged"),
        ({"schema": {}}, "damaged: it lacks 'inputs'"),
        ({"centers": None}, "damaged"),
        ({"centers": {"2": [[1, 2], [3, 4]]}}, "centres for k=2 are not 2 x 3 finite numbers"),
        ({"centers": {"2": [[1, 2, 3], [3, None, 4]]}}, "damaged"),
        ({"transform": {"scale": "none", "knees": None, "factors": [1, 0, 1], "cosine": False}}, "factors"),
    ],
)
def test_a_damaged_or_newer_file_gets_a_clear_error(change, message, tmp_path):
    (path := tmp_path / "model.json").write_text(json.dumps(json.loads(VERSION_1.read_text()) | change))
    with pytest.raises(ValueError, match=message):
        whichk.load(path)


@pytest.mark.parametrize("content", [b"", b"[]", b"\x80\x04\x95", b'{"format": "whichk model", "ver'])
def test_other_files_are_not_models(content, tmp_path):
    (path := tmp_path / "model.json").write_bytes(content)
    with pytest.raises(ValueError, match="not a whichk model"):
        whichk.load(path)


@pytest.mark.parametrize("write", ["save", "to_html"])
def test_the_input_is_never_written_over(write, tmp_path, monkeypatch):
    shutil.copy(PENGUINS, tmp_path / "table.csv")
    monkeypatch.chdir(tmp_path)
    result = whichk.choose_k("table.csv", k=2, methods="elbow")
    monkeypatch.chdir(tmp_path.parent)
    with pytest.raises(ValueError, match="it is the input"):
        getattr(result, write)(tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_bytes() == PENGUINS.read_bytes()
