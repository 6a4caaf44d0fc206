"""Discrete columns count as far as other columns go along with them."""

import numpy as np
import pandas as pd
import pytest
from columns.tables import CODES, customers
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import whichk

TABLE, GROUP = customers()
N = len(TABLE)


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize("chosen", [False, True])
def test_an_unrelated_code_makes_no_clusters(code, chosen):
    frame = TABLE.assign(v17=CODES[code](np.random.default_rng(1), N))
    result = whichk.choose_k(frame, columns=list(frame) if chosen else None)
    assert adjusted_rand_score(GROUP, result.labels) > 0.99


@pytest.mark.parametrize("agreement", [0, 0.5, 0.85, 1])
def test_a_category_does_not_split_the_groups_that_it_partly_follows(agreement):
    rng = np.random.default_rng(2)
    plan = np.where(rng.random(N) < agreement, GROUP, rng.integers(3, size=N))
    frame = TABLE.assign(plan=np.array(list("ABC"))[plan])
    assert whichk.choose_k(frame, columns=list(frame)).k == 3


def test_a_category_that_goes_along_with_other_columns_counts():
    rng, group = np.random.default_rng(0), np.arange(N) % 2
    frame = pd.DataFrame(rng.normal(size=(N, 2)) + 1.8 * group[:, None], columns=["a", "b"])
    alone = whichk.choose_k(frame, k=2)
    helped = whichk.choose_k(frame.assign(plan=np.array(["A", "B"])[group]), kinds={"plan": "category"})
    assert adjusted_rand_score(group, alone.labels) < 0.75
    assert adjusted_rand_score(group, helped.labels) > 0.9


def test_segments_do_not_merely_repeat_a_category():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((300, 3)), columns=list("abc")).assign(sex=rng.choice(["F", "M"], 300))
    result = whichk.choose_k(frame, columns=list(frame))
    assert result.k == 1
    assert adjusted_rand_score(frame.sex, result.cut.labels) < 0.05
    assert any(note.startswith("No part in the clusters: sex.") for note in result.notes)
    shares = frame.sex.eq("F").groupby(result.cut.labels).mean()
    assert result.cut.centers[:, result.features.index("sex=F")] == pytest.approx(shares.to_numpy())


def test_a_weight_makes_an_unrelated_column_count():
    frame = TABLE.assign(member=np.arange(N) % 2)
    result = whichk.choose_k(frame, k=2, column_weights={"member": 400})
    assert adjusted_rand_score(frame.member, result.labels) == 1


def test_categories_that_are_unrelated_to_each_other_are_one_population():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.choice(list("ABC"), N), "b": rng.choice(list("AB"), N)})
    assert whichk.choose_k(frame, columns=["a", "b"]).k == 1


@pytest.mark.parametrize(("spread", "unit"), [(0.7, 1), (1, 1), (1, 1000), (100, 1)])
def test_groups_in_one_rounded_column_alone_remain(spread, unit):
    rng = np.random.default_rng(0)
    column = unit * (20_000 + spread * (9 * GROUP + rng.normal(size=N))).round()
    result = whichk.choose_k(np.c_[column, rng.normal(size=(N, 2))])
    assert adjusted_rand_score(GROUP, result.labels) > 0.99


def test_a_named_scaling_is_plain_k_means():
    X = np.c_[TABLE.score, 50 * (np.arange(N) % 2)]
    best = KMeans(2, n_init=5, random_state=0).fit(X).inertia_
    assert whichk.choose_k(X, scale="none").wcss[1] == pytest.approx(best)
