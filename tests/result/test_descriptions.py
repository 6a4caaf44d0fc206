"""Every figure that describes a cluster, against what pandas makes of the labelled rows."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import whichk
from whichk.data.streams import stream
from whichk.fitting import sample
from whichk.result import members

QUICK = {"methods": "elbow"}


def customers(n=600, seed=0):
    rng = np.random.default_rng(seed)
    group = rng.permutation(np.arange(n) % 3)
    values = np.array([[25, 30_000, 7], [45, 90_000, 3], [65, 50_000, 9]])[group]
    values = values + rng.normal(size=(n, 3)) * [3, 4000, 0.5]
    return pd.DataFrame(values.round(1), columns=["age", "income", "score"]), group


def shoppers(n, seed):
    rng = np.random.default_rng(seed)
    visits = rng.lognormal(1, 0.8, n)
    spend = visits * rng.lognormal(3, rng.uniform(0.4, 1.2), n)
    frame = pd.DataFrame({"visits": visits.round(2), "spend": spend.round(2), "age": rng.normal(40, 9, n)})
    return frame.mask(rng.random(frame.shape) < 0.03 * (seed % 2))


def stacked(result, field):
    return np.array([getattr(profile, field) for profile in result.profiles])


def meets(frame, rule):
    tests = [frame[each.feature].between(each.low, each.high, "right") for each in rule.conditions]
    return np.all(tests, axis=0)


def check_against_pandas(result, frame):
    labels = np.asarray(result.cut.labels)
    groups = frame[labels >= 0].groupby(labels[labels >= 0])
    np.testing.assert_allclose(stacked(result, "mean"), groups.mean())
    for label, profile in enumerate(result.profiles):
        fits = meets(frame, profile.rule)
        counts = (fits & (labels == label)).sum(), (labels == label).sum(), (fits & (labels != label)).sum()
        assert (profile.rule.right, profile.rule.size, profile.rule.others) == counts
        for trait in profile.traits:
            if trait.statistic == "mean":
                column = frame[trait.feature]
                assert (trait.value, trait.overall) == pytest.approx(
                    (column[labels == label].mean(), column.mean())
                )
    return groups


@pytest.mark.parametrize("seed", range(6))
def test_figures_are_true_and_the_words_agree_with_them(seed):
    frame = shoppers(500, seed)
    result = whichk.choose_k(frame, k=3 + seed % 3, scale=["log", "standard", "robust"][seed % 3], **QUICK)
    groups = check_against_pandas(result, frame)
    np.testing.assert_allclose(stacked(result, "median"), groups.median())
    np.testing.assert_allclose(
        stacked(result, "share_of_total")[:, 1], groups.spend.sum() / frame.spend.sum()
    )
    assert np.isnan(stacked(result, "share_of_total")[:, 2]).all()
    for trait in (trait for profile in result.profiles for trait in profile.traits):
        word, *texts = re.search(r"(high|low) \w+ \((?:median )?(\S+) vs (\S+)\)", str(trait)).groups()
        own, overall = (float(text.replace(",", "")) for text in texts)
        assert (own, overall) == pytest.approx((trait.value, trait.overall), rel=0.006)
        assert own != overall
        assert (word == "high") == (own > overall) == (trait.effect > 0)


@pytest.mark.parametrize("is_streamed", [False, True])
def test_means_and_rules_cover_all_rows_of_a_sampled_table(is_streamed, tmp_path, monkeypatch):
    for constant in ("SAMPLE_ROWS", "MIN_SAMPLE_ROWS"):
        monkeypatch.setattr(sample, constant, 600)
    monkeypatch.setattr(stream, "STREAMED_BYTES", 0)
    frame = shoppers(5000, 1)
    frame.to_parquet(tmp_path / "t.parquet", row_group_size=700)
    result = whichk.choose_k(tmp_path / "t.parquet" if is_streamed else frame, k=3, scale="log", **QUICK)
    assert not result.sample.is_whole
    groups = check_against_pandas(result, frame)
    np.testing.assert_allclose(stacked(result, "median"), groups.median(), rtol=0.25)
    assert any("medians come from a weighted sample" in note for note in result.notes)
    words = " ".join(str(result).split())
    assert ("estimated from the sample" if is_streamed else result.profiles[0].description) in words


@pytest.mark.parametrize("is_streamed", [False, True])
def test_printing_a_large_or_streamed_table_makes_no_pass(is_streamed, tmp_path, monkeypatch):
    for constant in ("SAMPLE_ROWS", "MIN_SAMPLE_ROWS"):
        monkeypatch.setattr(sample, constant, 600)
    monkeypatch.setattr(stream, "STREAMED_BYTES", 0)
    monkeypatch.setattr(members, "COPIED_CELLS", np.inf if is_streamed else 1000)
    (frame := shoppers(3000, 0)).to_parquet(path := tmp_path / "t.parquet")
    result = whichk.choose_k(path if is_streamed else frame, k=3, **QUICK)
    monkeypatch.setattr(type(result.fits.rows), "map", lambda *_: pytest.fail("a pass was made"))
    words = " ".join(str(result).split())
    assert "estimated from the sample" in words
    assert "fits about" in words


def test_weights_count_like_repeated_rows():
    frame, weights = shoppers(200, 0), np.random.default_rng(0).integers(1, 4, 200)
    result = whichk.choose_k(frame, k=3, sample_weight=weights, **QUICK)
    groups = frame.loc[frame.index.repeat(weights)].groupby(np.repeat(result.labels, weights))
    np.testing.assert_allclose(stacked(result, "mean"), groups.mean())
    np.testing.assert_allclose(stacked(result, "median"), groups.median())


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_sparse_counts(metric):
    rng, topic = np.random.default_rng(0), np.arange(240) % 3
    counts = rng.poisson(0.05 + 3 * (np.arange(30) // 2 == topic[:, None])).astype(float)
    counts[counts.sum(axis=1) == 0, 29] = 1
    result = whichk.choose_k(sparse.csr_array(counts), k=3, metric=metric, scale="none", **QUICK)
    groups = check_against_pandas(result, pd.DataFrame(counts, columns=result.features))
    np.testing.assert_allclose(stacked(result, "median"), groups.median())
    leading = [sorted(int(trait.feature) for trait in profile.traits[:2]) for profile in result.profiles]
    assert sorted(leading) == [[0, 1], [2, 3], [4, 5]]
    assert sum(list(result.importance.values())[:6]) > 0.95


@pytest.mark.parametrize(
    ("scale", "errors"), [("auto", [31_415_926]), ("log", [7e7]), ("robust", [9e6, 4e8])]
)
def test_typing_errors_spoil_no_description(scale, errors):
    frame, _ = customers()
    frame.loc[: len(errors) - 1, "income"] = errors
    result = whichk.choose_k(frame, k=3, scale=scale)
    richest = max(result.profiles, key=lambda profile: profile.median[1])
    [trait] = [trait for trait in richest.traits if trait.feature == "income"]
    assert trait.value == frame.income[result.labels == richest.cluster].median()
    assert str(trait).startswith(f"high income (median {trait.value:,.0f} vs {frame.income.median():,.0f}")
    assert result.averages.statistics.tolist() == ["mean", "median", "mean"]
    assert min(result.importance.values()) > 0.05
    assert "of the total of income" not in str(result)
    check_against_pandas(result, frame)


def test_a_cluster_shows_no_figure_for_a_column_that_it_lacks():
    frame, group = customers()
    result = whichk.choose_k(frame.assign(income=frame.income.mask(group == 1)), k=3)
    profile = result.profiles[result.labels[group.tolist().index(1)]]
    assert np.isnan([profile.mean[1], profile.median[1], profile.center[1]]).all()
    assert np.argwhere(np.isnan(result.centers)).tolist() == [[profile.cluster, 1]]
    assert "income" not in [each.feature for each in (*profile.traits, *profile.rule.conditions)]
    assert profile.description.endswith("values missing for income")
    assert json.loads(result.to_json())["clusters"][profile.cluster]["center"][1] is None


def test_yes_no_columns_and_categories_are_told_in_shares():
    frame, group = customers()
    agrees = np.random.default_rng(1).random((3, len(frame))) < 0.9
    frame = frame[["age"]].assign(
        member=np.where((group == 0) == agrees[0], "Yes", "No"),
        channel=np.where((group == 1) == agrees[1], 2, 1),
        plan=np.where((group == 2) == agrees[2], "gold", "basic"),
    )
    result = whichk.choose_k(frame, k=3, columns=list(frame))
    text = " ".join(profile.description for profile in result.profiles)
    told = {
        "member": frame.member == "Yes",
        "channel=2": frame.channel == 2,
        "plan=gold": frame.plan == "gold",
    }
    for name, marks in told.items():
        assert (
            f"more often {name} ({marks.groupby(result.labels).mean().max():.0%} vs {marks.mean():.0%})"
            in text
        )
    assert set(result.importance) == set(frame)


@pytest.mark.parametrize("names", [["latitude", "longitude"], ["u", "v"]])
def test_close_figures_get_enough_digits(names):
    rng, side = np.random.default_rng(0), np.arange(400) % 2
    frame = pd.DataFrame(
        np.array([[51.462, -0.1], [51.541, -0.1]])[side] + rng.normal(0, 0.002, (400, 2)), columns=names
    )
    text = str(whichk.choose_k(frame, k=2, scale="none"))
    assert f"low {names[0]} (51.462 vs 51.50" in text
    assert f"high {names[0]} (51.541 vs 51.50" in text


def test_dates_are_told_as_dates():
    frame, group = customers()
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(400 * group + np.arange(len(frame)) % 31, "D")
    result = whichk.choose_k(frame.assign(joined=days.strftime("%Y-%m-%d")), k=3, columns=["joined"])
    assert "early joined (2020-01-1" in str(result)
    assert re.fullmatch(r"joined up to 2020-\d\d-\d\d", str(result.rules[result.labels[group.argmin()]]))


def test_long_names_keep_what_differs_and_hebrew_is_isolated():
    start = "On a scale from 0 to 50, how satisfied were you during your last visit with the "
    frame = customers()[0].set_axis([f"{start}price?", f"{start}staff?", "גיל הלקוח"], axis=1)
    result = whichk.choose_k(frame, k=3)
    text = " ".join(profile.description for profile in result.profiles)
    assert ("price? (" in text, "staff? (" in text, start in text) == (True, True, False)
    for view in (" ".join(str(result).split()), result._repr_html_()):
        assert f"\u2068{frame.columns[2]}\u2069 (" in view


def test_importance_is_each_columns_share_of_the_spread_between_clusters():
    frame = customers()[0].assign(noise=np.random.default_rng(5).normal(size=600))
    result = whichk.choose_k(frame, k=3, scale="standard", **QUICK)
    between = ((frame - frame.mean()) / frame.std()).groupby(result.labels).transform("mean").pow(2).sum()
    assert result.importance == pytest.approx(dict(between / between.sum()))
    assert list(result.importance)[-1] == "noise"


def test_a_rule_finds_the_box_around_a_small_middle_cluster():
    centers = np.array([(x, y) for x in range(5) for y in range(5)]) * 10
    X = np.repeat(centers, 20, axis=0) + np.random.default_rng(0).normal(size=(500, 2))
    rules = whichk.choose_k(X, k=25, scale="none", **QUICK).rules
    assert {(rule.right, rule.others) for rule in rules} == {(20, 0)}
    assert all(
        limit % 1 == 0 or np.isinf(limit) for rule in rules for each in rule.conditions for limit in each[1:3]
    )


@pytest.mark.parametrize("factor", [1e-120, 1e120])
def test_units_change_no_description(factor):
    X = customers(150)[0].to_numpy()
    plain, scaled = (whichk.choose_k(rows, k=3, scale="standard", **QUICK) for rows in (X, X * factor))
    np.testing.assert_allclose(scaled.averages.effects, plain.averages.effects)
    assert [rule.right for rule in scaled.rules] == [rule.right for rule in plain.rules]


@pytest.mark.parametrize("X", [[[1.0, 2.0]] * 5, [[0.0, 5.0], [3.0, 1.0]], [[0.0], [0.5], [9.5]]])
def test_tiny_tables_are_described(X):
    result = whichk.choose_k(X, columns=range(len(X[0])))
    assert sum(profile.size for profile in result.profiles) == len(X)
    assert len(json.loads(result.to_json())["clusters"]) == len(result.rules) == result.segments
    assert all(map(repr, (result, result.profiles, result.averages, result.comparison)))


def test_an_outlier_is_no_trait_of_sparse_rows():
    rng, topic = np.random.default_rng(0), np.arange(300) % 3
    counts = rng.poisson(0.05 + 3 * (np.arange(30) // 2 == topic[:, None])).astype(float)
    counts[7, 20] = 5000
    result = whichk.choose_k(sparse.csr_array(counts), k=3, scale="none")
    assert sorted(int(trait.feature) for traits in result.traits for trait in traits) == list(range(6))


def test_a_dominant_cluster_gets_a_rule_too():
    X = np.random.default_rng(0).normal(size=(500, 2)) + 20 * (np.arange(500) < 15)[:, None]
    assert [(rule.right, rule.others) for rule in whichk.choose_k(X, k=2, **QUICK).rules] == [
        (485, 0),
        (15, 0),
    ]


def test_what_does_not_add_up_has_no_share_of_a_total():
    frame = shoppers(400, 0)
    frame = frame.assign(RecencyDays=900 / frame.visits, spend_per_visit=frame.spend / frame.visits)
    result = whichk.choose_k(frame, k=3, **QUICK)
    assert result.kinds["RecencyDays"] == result.kinds["spend_per_visit"] == "amount"
    assert np.isfinite(stacked(result, "share_of_total")[0]).tolist() == [True, True, False, False, False]


def test_far_flung_places_are_not_all_south_of_the_average():
    cities = np.repeat([[60, 150], [50, -120], [40, 10]], 60, axis=0)
    places = cities + np.random.default_rng(0).normal(size=cities.shape)
    result = whichk.choose_k(pd.DataFrame(places, columns=["lat", "lon"]), k=3, **QUICK)
    assert result.averages.overall[0] == pytest.approx(50, abs=0.5)
