"""The evidence and the weights belong together, and the script that fits the weights still runs."""

import json

import golden
import numpy as np
import pytest
import train


@pytest.mark.parametrize(
    ("table", "X", "k"), list(golden.tables()), ids=[name for name, *_ in golden.tables()]
)
def test_the_evidence_is_what_the_weights_were_fitted_to(table, X, k):
    """If a change to the evidence is meant, retrain with `make model`, which rewrites the record."""
    recorded = {
        name.removeprefix(f"{table} "): values
        for name, values in json.loads(golden.RECORD.read_text()).items()
        if name.startswith(f"{table} ")
    }
    found = golden.observed(X, k)
    assert list(found) == list(recorded)
    for name, values in found.items():
        np.testing.assert_allclose(values, recorded[name], rtol=2e-3, atol=2e-3, err_msg=name)


def test_training_learns_from_a_few_cases():
    cases = train.traceable([train.observe(train.SERIES + seed) for seed in range(70)])
    ranker = train.fit_ranker(cases)
    tables = [train.candidate_table(case.spaces) for case in cases]
    picks = [table["k"][ranker(table).argmax()] for table in tables]
    assert np.mean([pick == case.k for pick, case in zip(picks, cases, strict=True)]) > 0.5
    assert json.loads(train.as_json({"k": ranker}))["k"]["inputs"].keys() == tables[0].keys()
