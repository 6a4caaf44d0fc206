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
