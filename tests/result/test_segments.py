"""Segments of one population: how they are presented, compared and named."""

import json
import pickle

import numpy as np
import pytest
from bs4 import BeautifulSoup
from result.tables import one_cloud, three_blobs

import whichk
from whichk.report import text
from whichk.result.notes import Bookkeeping


@pytest.fixture(scope="module")
def cloud():
    return whichk.choose_k(one_cloud())


def test_every_view_leads_with_the_segments(cloud):
    lead = f"{cloud.segments} segments; there are no natural gaps between them"
    assert cloud.k == 1
    page = BeautifulSoup(cloud._repr_html_(), "html.parser").text
    for view in (str(cloud), str(cloud.cut), page, json.loads(cloud.to_json())["headline"]):
        assert view.startswith(lead)
    for view in (" ".join(str(cloud).split()), page):
        assert all(str(profile.rule) in view for profile in cloud.profiles)
        assert all(step.split in view for step in cloud.comparison)
    assert cloud.at(cloud.segments + 1).headline.startswith(f"{cloud.segments + 1} segments (your choice)")


def test_the_comparison_agrees_with_the_result_at_each_k(cloud):
    assert [step.k for step in cloud.at(5).comparison] == [3, 4, 5, 6, 7]
    for step in cloud.at(3).comparison:
        there = cloud.at(step.k)
        assert step.variance_explained == pytest.approx(cloud.variance_explained[step.k - 1])
        assert step.gain == pytest.approx(np.diff(cloud.variance_explained)[step.k - 1])
        assert step.smallest == pytest.approx(np.bincount(there.labels).min() / cloud.rows)
        assert step.stability == pytest.approx(sum(each.share * each.stability for each in there.profiles))


def test_the_next_split_is_named_by_its_column():
    rng = np.random.default_rng(0)
    table = {"far": 50 * (np.arange(400) % 2), "near": 9 * (np.arange(400) % 4 == 0)}
    result = whichk.choose_k({name: x + rng.normal(size=400) for name, x in table.items()}, scale="none")
    assert result.at(2).comparison[0].column == "near"


def test_names_belong_to_one_k_and_leave_the_original_alone(cloud):
    named = cloud.rename({0: "  Loyal\n ones "}).rename({"Segment 1": "Lost"})
    assert [profile.name for profile in named.profiles][:2] == named.cut.names[:2] == ["Loyal ones", "Lost"]
    assert (named.k, cloud.given_names, cloud.profiles[0].name) == (1, {}, "Segment 0")
    other = named.at(cloud.segments + 1)
    assert (other.given_names, other.at(cloud.segments).names) == ({}, named.names)
    assert named.rename({"Lost": ""}).given_names == {0: "Loyal ones"}
    assert named.rename(["Lost", "Loyal ones"]).names[:2] == ["Lost", "Loyal ones"]
    assert pickle.loads(pickle.dumps(named)).names == named.names
    assert json.loads(named.to_json())["clusters"][1]["name"] == "Lost"
    assert "Lost (number 1)" in str(named)


def test_names_stay_text(cloud):
    named = cloud.rename(["<script>x</script>\x1b[2J"])
    assert "\x1b" not in f"{named}{named.profiles}{text.summary(named, in_full=True)}"
    assert not BeautifulSoup(named._repr_html_(), "html.parser").find("script")


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({99: "A"}, "no segment 99"),
        ({-1: "A"}, "no segment -1"),
        ({"Loyal": "A"}, "No segment is called Loyal"),
        ({0: "Segment 1"}, "its own name"),
        ({0: 5}, "must be text"),
        ({0.5: "A"}, "by its number"),
        ({0: "A" * 200}, "too long"),
        ("Loyal", "or as a list"),
    ],
)
def test_unusable_names_are_refused(cloud, names, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cloud.rename(names)


def test_a_forced_k_is_the_users_choice():
    result = whichk.choose_k(three_blobs()[0], k=6)
    assert result.headline.startswith("k = 6: your choice")
    assert "remaining" not in str(result)


def test_the_summary_says_where_unlisted_probability_went(cloud, monkeypatch):
    monkeypatch.setattr(type(cloud), "candidates", [(1, 0.41), (4, 0.04), (2, 0.02)])
    assert "The remaining 53% is spread over other k" in str(cloud)


def test_a_warning_comes_first_and_bookkeeping_is_left_out():
    X = three_blobs(1000)[0] * [1000, 1]
    result = whichk.choose_k(X, scale="none")
    assert (result.notes[0][:6], type(result.notes[-1])) == ("Beware", Bookkeeping)
    assert "Beware" in str(result).split("\n\n")[0]
    assert "Computed on" not in str(result)
    assert "Computed on" in text.summary(result, in_full=True)


def test_describe_fits_many_clusters_and_values_on_a_screen():
    X = one_cloud()
    towns = [f"town {i % 50}" for i in range(len(X))]
    result = whichk.choose_k({"x": X[:, 0], "y": X[:, 1], "town": towns}, k=9, methods="elbow")
    header, *lines = result.describe("town").rows("town")
    assert (header[0], header[-1], lines[-1][0]) == ("town", "All rows", "(30 others)")
    assert sum(int(line[-1].split("(")[1][:-1]) for line in lines) == len(X)
    assert max(map(len, str(result.describe("town")).splitlines())) <= 80


def test_a_refit_says_what_moved(cloud):
    refit = whichk.choose_k(one_cloud() + 0.1, like=cloud.rename(["Loyal"]))
    assert refit.headline.startswith(f"{cloud.segments} segments, as in the earlier model; there are no")
    for view in (" ".join(str(refit).split()), BeautifulSoup(refit._repr_html_(), "html.parser").text):
        assert refit.changes.sentences(refit.names)[0] in view
        assert "rows that left" in view
    assert json.loads(refit.to_json())["changes"]["moves"] == refit.changes.moves.tolist()


def test_a_k_chosen_by_a_need_is_not_judged_as_clusters():
    result = whichk.choose_k(one_cloud(), max_distance=1, coverage=0.9)
    assert result.headline == f"k = {result.k}: the fewest centres that bring {result.coverage.goal}."
    assert "Each method's pick" not in str(result)
    assert json.loads(result.to_json())["coverage"]["shares"] == result.coverage.shares.tolist()


def test_a_forced_k_is_compared_with_larger_ones_too():
    forced = whichk.choose_k(one_cloud(), k=4)
    assert [step.k for step in forced.comparison] == [2, 3, 4, 5, 6]
    assert forced.comparison[2].stability == pytest.approx(
        sum(p.share * p.stability for p in forced.profiles)
    )
    assert all(step.gain > 0 for step in forced.comparison)
