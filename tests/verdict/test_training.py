"""The evidence and the weights belong together, and the script that fits the weights still runs."""

import json

import golden
import numpy as np
import pandas as pd
import pytest
import rankers
import sources
import train
from cases import observe, views_of
from ranking import Lessons
from scipy.special import softmax
from simulate import simulated
from sklearn.metrics import adjusted_rand_score

from whichk import datasets
from whichk.engines.threads import Workers
from whichk.verdict.draw import Draw
from whichk.verdict.features import candidate_table, with_contrasts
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
    table = candidate_table(case.spaces)
    assert tuple(scorers().general.names) == table.names
    assert tuple(scorers().specialist.names) == with_contrasts(table, case.spaces).names


def test_training_learns_from_a_few_cases_and_saves_what_it_learnt(tmp_path):
    cases = [
        case for seed in range(60) for case in observe(*simulated("textbook", seed), "textbook", "", seed)
    ]
    cases = [case for case in cases if case.is_traceable]
    lessons = Lessons.of(cases)
    general = rankers.general_without(lessons, cases, [rankers.first_network(lessons, cases, 0, 120)], (), 20)
    train.write(tmp_path / "weights.npz", scorers()._replace(general=general))
    saved, tables = (
        read_scorers(tmp_path / "weights.npz").general,
        [candidate_table(case.spaces) for case in cases],
    )
    picks = [table.ks[saved(table)[:, 0].argmax()] for table in tables]
    assert np.mean([pick == case.k for pick, case in zip(picks, cases, strict=True)]) > 0.7


def test_the_specialist_only_moves_probability_among_its_own_k():
    frame = datasets.penguins()
    views = views_of(frame, 0, Workers(1))[1]
    measured = Draw(views, 300, 0, 0, Workers(1)).extend(12).measured
    table, trained = candidate_table(measured), scorers()._replace(sharpness=1)
    alone, helped = (
        np.bincount(table.ks, softmax(outputs[:, 0]))
        for outputs in (trained.general(table), trained.judged(table, measured)[0])
    )
    np.testing.assert_allclose(helped[[1, 11, 12]], alone[[1, 11, 12]], rtol=1e-6)
    assert not np.allclose(helped[2:11], alone[2:11], rtol=0.01, atol=0)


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
