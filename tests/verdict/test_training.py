"""The evidence and the weights belong together, and the script that fits the weights still runs."""

import json

import golden
import numpy as np
import pandas as pd
import pytest
import sources
import train
from cases import observe
from ranking import Lessons
from simulate import simulated
from sklearn.metrics import adjusted_rand_score

from whichk import datasets
from whichk.verdict.features import candidate_table
from whichk.verdict.network import read_scorers, scorers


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


def test_the_weights_are_for_the_features_of_today():
    [case] = observe(*simulated("textbook", 0), "textbook", "", 0)[:1]
    assert tuple(scorers()["k"].names) == candidate_table(case.spaces).names


def test_training_learns_from_a_few_cases_and_saves_what_it_learnt(tmp_path):
    cases = [
        case for seed in range(60) for case in observe(*simulated("textbook", seed), "textbook", "", seed)
    ]
    cases = [case for case in cases if train.is_traceable(case)]
    lessons = Lessons.of(cases)
    ranker = train.ranker_without(lessons, cases, [train.first_network(lessons, cases, 0, 120)], set(), 20)
    train.write(tmp_path / "weights.npz", ranker, scorers()["other_shape"], 1)
    saved, tables = (
        read_scorers(tmp_path / "weights.npz")["k"],
        [candidate_table(case.spaces) for case in cases],
    )
    picks = [table.ks[saved(table)[:, 0].argmax()] for table in tables]
    assert np.mean([pick == case.k for pick, case in zip(picks, cases, strict=True)]) > 0.7


def test_cases_are_derived_from_a_folder_of_real_data(tmp_path):
    (tmp_path / "tables").mkdir()
    X, classes = datasets.blobs(4)
    pd.DataFrame(X).assign(**{"class": classes}).to_csv(tmp_path / "tables/blobs.csv.gz", index=False)
    assert sources.listed(tmp_path) == [("tables", "blobs")]
    rows, labels = sources.derived(tmp_path, tmp_path, "tables", "blobs", 0)
    assert observe(rows, labels, "tables", "blobs", 0)[-1].recovered > 0.7


def test_the_rand_index_matches_scikit_learn():
    truth, labels = np.random.default_rng(0).integers([[3], [5]], size=(2, 200))
    labels[:100] = truth[:100]
    assert sources.rand_index(truth, labels) == pytest.approx(adjusted_rand_score(truth, labels))
