"""Codes for missing are missing, and neither missing values nor the way of recording add any shape."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from columns.tables import customers
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score

import whichk
from whichk.data import prepare
from whichk.data.table import rows_of
from whichk.engines.threads import Workers
from whichk.fitting.sample import as_repeats, draw_sample, filled

TABLE, GROUP = customers()
N = len(TABLE)
rng = np.random.default_rng(1)
SOME = rng.random(N) < 0.08


@pytest.mark.parametrize(
    ("column", "code"), [("age", 999), ("age", -1), ("age", -999), ("income", 9_999_999)]
)
def test_a_code_gives_the_result_of_an_empty_cell(column, code, tmp_path):
    coded, empty = (TABLE.assign(**{column: TABLE[column].mask(SOME, cell)}) for cell in (code, np.nan))
    result, expected = whichk.choose_k(coded), whichk.choose_k(empty)
    assert adjusted_rand_score(GROUP, result.labels) > 0.98
    assert_array_equal(result.centers, expected.centers)
    assert any(f"{column} ({code})" in note for note in result.notes)
    result.save(tmp_path / "model.json")
    assert_array_equal(whichk.load(tmp_path / "model.json").predict(coded), expected.labels)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (rng.integers(1, 6, N), [9]),
        (rng.integers(1, 6, N), [-1]),
        (rng.integers(300, size=N), [-1]),
        (rng.integers(1, 6, N), [98, 99]),
        (rng.integers(2, size=N), [-99]),
        (rng.lognormal(3, 1, N).round(2), [-1]),
        (rng.normal(size=N), [-999.9]),
        (rng.normal(size=N).astype("f4"), [-999.9]),
        (np.r_[4500, TABLE.age[1:]], [-1, 999]),
    ],
)
def test_codes_that_stand_alone_are_recognised(values, codes):
    column = np.where(SOME, np.resize(codes, N).astype(values.dtype), values)
    given = column.copy()
    table = prepare(column)
    assert table.schema.codes == {"0": tuple(codes)}
    assert_array_equal(np.isnan(table.rows.values[:, 0]), SOME)
    assert_array_equal(column, given)


@pytest.mark.parametrize(
    "values",
    [
        np.where(SOME, 999, rng.integers(200, 1500, N)),
        np.where(SOME, 999, rng.integers(100, 600, N)),
        np.where(SOME, 999, rng.lognormal(4.5, 1.2, N).round()),
        rng.choice([19, 29, 49, 999], N),
        rng.integers(18, 100, N),
        rng.choice([-1, 1], N),
        rng.choice([-1, 0, 1], N),
        rng.normal(2, 1, N).round(),
        rng.poisson(2.5, N),
        np.r_[-1, -1, 1, 2, rng.normal(8, 2, N).round().clip(3)],
        rng.normal(0, 100, N).round(),
    ],
)
def test_the_same_numbers_among_others_are_values(values):
    assert prepare(values).schema.codes == {}


def test_the_user_has_the_last_word_on_codes():
    frame = TABLE.assign(age=TABLE.age.mask(SOME, 999), score=TABLE.score.mask(~SOME & (GROUP == 0), 0))

    def n_missing(missing):
        return np.isnan(prepare(frame, missing=missing).rows.values).sum(axis=0).tolist()

    zeros = (frame.score == 0).sum()
    assert n_missing([]) == [0, 0, 0]
    assert n_missing(0) == n_missing([0]) == [0, 0, zeros]
    assert n_missing({"score": [0]}) == [SOME.sum(), 0, zeros]
    assert n_missing({"age": []}) == [0, 0, 0]


def test_a_given_code_is_missing_in_new_rows_though_the_old_had_none():
    new = rows_of(prepare(TABLE, missing=[0]).schema, TABLE.assign(income=TABLE.income.mask(SOME, 0)))
    assert_array_equal(np.isnan(new.values[:, 1]), SOME)


def test_a_code_in_a_sparse_matrix_counts_as_zero():
    X = sp.csr_array([[1.0, -1], [-1, 2], [3, 0]])
    assert prepare(X, missing=-1).rows.values.toarray().tolist() == [[1, 0], [0, 2], [3, 0]]
    assert X.data.min() == -1


@pytest.mark.parametrize("column", TABLE)
@pytest.mark.parametrize("group", range(3))
def test_a_column_that_one_group_lacks(column, group):
    result = whichk.choose_k(TABLE.assign(**{column: TABLE[column].mask(group == GROUP)}))
    assert result.k == 3
    lacking = result.labels[group == GROUP][0], result.features.index(column)
    assert np.argwhere(np.isnan(result.centers)).tolist() == [list(lacking)]


def test_missing_values_make_no_shapes():
    rng = np.random.default_rng(0)
    cloud = np.where(rng.random((1000, 2)) < 0.25, np.nan, rng.normal(size=(1000, 2)))
    assert whichk.choose_k(cloud).structure == "none"


@pytest.mark.parametrize("limits", [(-1, 1), (0, None)])
def test_floors_and_caps_make_no_shapes(limits):
    assert whichk.choose_k(np.random.default_rng(0).normal(size=(1000, 2)).clip(*limits)).structure == "none"


def test_a_group_at_zero_is_no_floor():
    spend = np.where(GROUP == 0, 0, np.random.default_rng(0).normal(100, 10, N))
    result = whichk.choose_k(np.c_[spend, np.random.default_rng(1).normal(50, 10, N)])
    assert adjusted_rand_score(GROUP == 0, result.labels) == 1


def shares(rng, n_rows, usual_count, chances):
    counts = rng.multinomial(1 + rng.poisson(usual_count, n_rows), chances)
    return counts / counts.sum(axis=1, keepdims=True)


def test_shares_of_small_counts_have_only_the_groups_of_their_rates():
    rng = np.random.default_rng(0)
    assert whichk.choose_k(shares(rng, 800, 4, [0.6, 0.35, 0.05])).k == 1
    two = [shares(rng, 400, 12, chances) for chances in ([0.8, 0.15, 0.05], [0.05, 0.15, 0.8])]
    assert whichk.choose_k(np.vstack(two)).k == 2


@pytest.mark.parametrize("n_rows", [N, 30_000])
def test_the_sample_does_not_depend_on_the_order_of_the_rows(n_rows):
    rng = np.random.default_rng(0)
    X = np.c_[
        rng.normal(size=n_rows), np.where(rng.random((n_rows, 2)) < 0.1, np.nan, rng.random((n_rows, 2)))
    ]
    samples = [filled(draw_sample(prepare(rows).rows, 0, Workers(1))) for rows in (X, rng.permutation(X))]
    first, second = (np.c_[each.values, each.weights][each.values[:, 0].argsort()] for each in samples)
    assert first == pytest.approx(second, rel=1e-12)


def test_survey_weights_are_weight_rather_than_rows():
    weights = np.random.default_rng(0).integers(1, 500, N)
    sample = as_repeats(draw_sample(prepare(TABLE, sample_weight=weights).rows, 0, Workers(1)))
    assert len(sample) < 5000
    assert np.bincount(sample.positions, sample.weights) == pytest.approx(weights)
    assert whichk.choose_k(TABLE, sample_weight=weights).k == 3


def test_counts_of_ratings_are_rows():
    answers = pd.DataFrame(np.random.default_rng(0).normal(3, 1, (40_000, 2)).round().clip(1, 5))
    cells = answers.value_counts().reset_index()
    assert whichk.choose_k(cells, sample_weight="count").k == 1
