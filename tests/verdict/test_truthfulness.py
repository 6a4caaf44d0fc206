"""Answers that once were wrong or unsteady, and sentences that were not true."""

import numpy as np
import pandas as pd
import pytest
from simulate import simulated
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from whichk import choose_k
from whichk.verdict import draw
from whichk.verdict.network import Opinion, pooled

CORNERS = np.repeat([[0, 0], [12, 0], [6, 10]], 200, axis=0)
UNSEEN = 10**6  # the first of some seeds that training does not use


def blobs(k, d, rows_each):
    rng = np.random.default_rng(0)
    return 3 * rng.normal(size=(k, d)).repeat(rows_each, axis=0) + rng.normal(size=(k * rows_each, d))


def opinion(by_k):
    return Opinion(np.array([by_k], float), np.zeros((1, len(by_k))), 0.0)


def test_hundreds_of_clusters():
    result = choose_k(blobs(300, 32, 30).astype(np.float32))
    assert (result.k, result.structure) == (300, "clear")


def test_a_search_that_stopped_short_says_so(monkeypatch):
    monkeypatch.setattr(draw, "TOPS", (12, 24))
    assert "The search stopped at k = 24" in choose_k(blobs(60, 16, 30)).reasons[0]
    assert "stopped" not in " ".join(choose_k(blobs(8, 16, 30)).reasons)


def test_more_rows_do_not_blur_one_column():
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.normal(10, 1, 120_000), rng.normal(20, 1.5, 60_000), rng.normal(35, 2, 20_000)])
    result = choose_k(x.round(2))
    assert (result.k, result.structure) == (3, "clear")


@pytest.mark.parametrize("n_noise", [70, 300])
def test_groups_in_one_column_among_many(n_noise):
    rng, group = np.random.default_rng(0), np.arange(300) % 3
    X = np.c_[8 * group + rng.normal(size=300), rng.normal(0, 7, (300, n_noise))]
    assert adjusted_rand_score(group, choose_k(X).labels) > 0.98


def test_a_trail_of_wild_rows_hides_no_clusters():
    rng = np.random.default_rng(0)
    X = np.c_[np.repeat(CORNERS, 50, axis=0), np.zeros(30_000)] + rng.normal(size=(30_000, 3))
    X[:200, 2] = np.geomspace(50, 5000, 200) * rng.choice([-1, 1], 200)
    assert choose_k(X, scale="none").k == 3


def test_a_unit_does_not_change_a_confident_answer():
    rng = np.random.default_rng(3)
    X = 2.5 * rng.normal(size=(5, 3))[np.arange(400) % 5] + rng.standard_normal((400, 3), dtype="f4")
    results = [choose_k(X * units) for units in ([1, 1, 1], [1, 1, 1 / 2.54], [1000, 1, 1])]
    assert len({result.k for result in results}) == 1 or max(result.confidence for result in results) < 0.7


def test_the_order_of_rows_never_matters_but_the_seed_is_used():
    X = simulated("people", UNSEEN)[0][:600]
    X[np.random.default_rng(0).random(X.shape) < 0.03] = np.nan
    frame = pd.DataFrame(X)
    first, shuffled = choose_k(frame), choose_k(frame.sample(frac=1, random_state=1))
    assert (first.candidates, first.segments) == (shuffled.candidates, shuffled.segments)
    assert (first.cut.predict(frame) == shuffled.cut.predict(frame)).all()
    assert first.verdict.one_population != choose_k(frame, random_state=1).verdict.one_population


def test_nor_does_it_in_a_table_many_times_the_size_of_the_sample():
    X = np.random.default_rng(0).gamma(2, size=(300_000, 3)).round(2)
    first, shuffled = choose_k(X, k=4), choose_k(np.random.default_rng(1).permutation(X), k=4)
    assert first.verdict.one_population == shuffled.verdict.one_population
    assert (first.predict(X) == shuffled.predict(X)).all()


@pytest.mark.parametrize(("unit", "is_rescaled"), [(1, False), (0.01, True)])
def test_plain_clusters_as_given_end_the_search_unless_a_unit_may_hide_more(unit, is_rescaled):
    rng = np.random.default_rng(0)
    centers = np.array([[0, 0], [60, 0], [120, 0], [0, 12], [60, 12], [120, 12]])[: 6 if is_rescaled else 4]
    result = choose_k((centers[np.arange(6000) % len(centers)] + rng.normal(size=(6000, 2))) * [1, unit])
    assert result.k == len(centers)
    assert bool(result.verdict.other_scalings) == (result.scale != "none") == is_rescaled


def test_only_a_close_call_is_drawn_again_and_then_it_is_steady():
    assert choose_k(CORNERS + np.random.default_rng(0).normal(size=(600, 2))).verdict.n_draws == 1
    X = make_blobs(200, centers=[[0, 0], [2.7, 0], [1, 7]], random_state=0)[0].round(1)
    results = [choose_k(X, random_state=seed) for seed in range(4)]
    assert min(result.verdict.n_draws for result in results) > 1
    assert len({result.k for result in results}) == 1
    assert np.ptp([result.confidence for result in results]) < 0.15


def test_no_valley_is_named_inside_a_gaussian():
    tables = [CORNERS + np.random.default_rng(seed).normal(size=(600, 2)) for seed in range(10)]
    cuts = [reason for X in tables for reason in choose_k(X).reasons if " cuts cluster" in reason]
    assert cuts
    assert all("no clear valley" in reason for reason in cuts)


def test_the_closest_clusters_are_named():
    x = np.repeat([0, 9, 40], 300) + np.random.default_rng(0).normal(size=900)
    result = choose_k(x)
    a, b = sorted(result.predict([[0], [9]]))
    assert f"the closest, {a} and {b}," in " ".join(result.reasons)


def test_ten_rows_carry_little_confidence():
    X = np.repeat([[0, 0], [50, 50]], 5, axis=0) + np.random.default_rng(0).normal(size=(10, 2))
    assert (choose_k(X).confidence or 0) <= 0.8


def test_a_limit_of_one_does_not_deny_the_clusters():
    result = choose_k(CORNERS + np.random.default_rng(0).normal(size=(600, 2)), k=1)
    assert result.structure != "none"
    assert "The evidence favours k = 3" in result.headline


def test_where_no_k_is_likely_the_headline_says_undecided(monkeypatch):
    spread = [0.2, 0.25, 0.22, 0.18, 0.15] + [0] * 7
    monkeypatch.setattr("whichk.verdict.search.weigh", lambda spaces: opinion(spread))
    result = choose_k(np.random.default_rng(0).normal(size=(200, 2)), scale="none")
    assert result.plausible == (1, 4)
    assert result.headline.startswith("Undecided: k may be anything from 1 to 4.")
    assert result.structure == "weak"
    assert "no natural clusters" not in str(result)


def test_plausible_is_the_narrowest_range_that_holds_four_fifths():
    for by_k in np.random.default_rng(0).dirichlet(np.full(15, 0.3), 100):
        ranges = [(low, high) for high in range(1, 16) for low in range(1, high + 1)]
        enough = [(low, high) for low, high in ranges if by_k[low - 1 : high].sum() >= 0.8]
        best = min(enough, key=lambda ends: (ends[1] - ends[0], -by_k[ends[0] - 1 : ends[1]].sum()))
        assert opinion(by_k).plausible() == best


def test_pooling_averages_the_scores():
    assert pooled([opinion([0.9, 0.1]), opinion([0.5, 0.5])]).by_k == pytest.approx([0.75, 0.25])


def test_accuracy_and_calibration_on_tables_that_training_did_not_see():
    families = ["textbook"] * 40 + ["people"] * 10 + ["classes"] * 10
    tables = [simulated(family, UNSEEN + seed) for seed, family in enumerate(families)]
    tables = [(X[:: len(X) // 1000 + 1], labels.max() + 1) for X, labels in tables]
    results = [(choose_k(X), k) for X, k in tables]
    right = np.array([result.k == k for result, k in results])
    confidence = np.array([result.confidence or 0 for result, _ in results])
    assert right.mean() >= 0.85
    assert abs(confidence.mean() - right.mean()) < 0.12
    assert right[confidence >= 0.9].mean() >= 0.95
    assert np.mean([result.plausible[0] <= k <= result.plausible[1] for result, k in results]) >= 0.85


def test_a_wide_search_that_finds_nothing_leaves_one_population(monkeypatch):
    monkeypatch.setattr("whichk.verdict.search.WORTH_WIDENING", 0)
    monkeypatch.setattr(draw, "TOPS", (12, 24, 40, 64, 104))
    result = choose_k(np.random.default_rng(0).normal(size=(1500, 30)))
    assert result.k == 1
    assert result.confidence > 0.7


@pytest.mark.parametrize("shape", [(300, 2), (500, 2), (400, 3)])
def test_an_evenly_filled_box_is_no_other_shape(shape):
    assert {choose_k(np.random.default_rng(seed).random(shape)).structure for seed in range(11)} == {"none"}
