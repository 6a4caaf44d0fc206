"""Models that release 0.1.0 saved give the labels that they gave then."""

import json
from pathlib import Path

import pytest
from scipy import sparse

import whichk

FOLDER = Path(__file__).with_name("version_1")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_labels_are_as_before(name, tmp_path):
    rows, labels = EXPECTED[name]["rows"], EXPECTED[name]["labels"]
    rows = sparse.csr_array(rows) if name == "sparse" else rows
    old = whichk.load(FOLDER / f"{name}.json")
    old.save(tmp_path / "again.json")
    for model in (old, whichk.load(tmp_path / "again.json")):
        assert {str(k): model.at(k).predict(rows).tolist() for k in model.ks} == labels
        assert model.predict(rows).tolist() == labels[str(model.segments)]


@pytest.mark.parametrize("name", ["categories", "spelled", "dates", "places", "array", "one_cloud"])
def test_an_old_model_can_be_refitted(name):
    old = whichk.load(FOLDER / f"{name}.json")
    refit = whichk.choose_k(EXPECTED[name]["rows"], like=old, methods="elbow")
    labels = [label for label in EXPECTED[name]["labels"][str(old.segments)] if label >= 0]
    assert refit.changes.moves.sum(axis=1).tolist() == [labels.count(label) for label in range(old.segments)]
    assert (refit.columns, refit.scale) == (old.columns, old.space.name)
    assert "as in the earlier model" in repr(refit)
