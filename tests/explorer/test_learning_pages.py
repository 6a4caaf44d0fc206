"""The demos, the guide and the quiz, in a real browser."""

import json
import re

import pytest
from explorer.browsing import expect, type_in

import whichk
from whichk.explorer import demos, guide, limits
from whichk.explorer.app import STATIC


@pytest.fixture(autouse=True)
def no_console_error(page):
    yield
    assert [problem for problem in page.problems if "Failed to load resource" not in problem] == []


def test_elbow_demo_follows_its_controls(visit):
    demo = visit("demos/elbow").locator("#elbow")
    expect(demo.locator(".finding")).to_have_text("The elbow is at k = 4. The true k is 4.")
    demo.get_by_label("Data", exact=False).last.select_option("overlapping")
    for name, value in {"Clusters": "5", "Rows": "200", "Spread": "0.5", "Seed": "6"}.items():
        type_in(demo.get_by_role("spinbutton", name=name), value)
    demo.get_by_role("button", name="Generate Data").click()
    expect(demo.locator("[aria-busy]")).to_have_count(0)
    demo.get_by_role("slider").fill("2")
    wcss = whichk.sweep(whichk.datasets.overlapping(5, 200, spread=0.5, random_state=7).X, 2).wcss[0]
    expect(demo.locator(".text")).to_contain_text(f"At k = 2, WCSS is {wcss:,.0f},")
    expect(demo.locator("img")).to_have_count(2)


def test_silhouette_demo_shows_merging_and_chopping(visit):
    demo = visit("demos/silhouette").locator("#silhouette")
    expect(demo.locator(".finding")).to_contain_text("highest at k = 5")
    for k, word in ((4, "hold two groups"), (6, "pieces of one group")):
        demo.get_by_role("slider").fill(str(k))
        expect(demo.locator(".text")).to_contain_text(word)
        expect(demo.get_by_alt_text(f"Silhouette diagram at k = {k}")).to_be_visible()


def test_kmeans_demo_steps_and_plays(visit):
    demo = visit("demos/k-means").locator("#k-means")
    text = demo.locator(".text")
    expect(text).to_contain_text("The centres start on 4")
    for button, words in (
        ("Step", "nearest centre"),
        ("Step", "mean of its rows"),
        ("Back", "nearest centre"),
    ):
        demo.get_by_role("button", name=button).click()
        expect(text).to_contain_text(words)
    demo.get_by_role("combobox", name="Start").select_option("k-means++")
    expect(text).to_contain_text("The centres start")
    demo.get_by_role("button", name="Play").click()
    expect(text).to_contain_text("has settled")
    expect(demo.get_by_role("button", name="Play")).to_be_visible()
    demo.get_by_role("button", name="Generate Data").click()
    expect(text).to_contain_text("The centres start")


@pytest.mark.parametrize(("button", "words"), [("Play", "Each centre goes"), ("Step", "Each row goes")])
def test_a_click_straight_after_typing_counts(visit, button, words):
    demo = visit("demos/k-means").locator("#k-means")
    expect(demo.locator(".text")).to_contain_text("The centres start on 4")
    type_in(demo.get_by_label("Centres", exact=True), "3")
    with demo.page.expect_request(lambda request: "centres=3" in request.url and "step=1" in request.url):
        demo.get_by_role("button", name=button).click()
    expect(demo.locator(".text")).to_contain_text(words)


def test_the_slider_and_its_pictures_agree_after_a_refused_value(visit):
    demo = visit("demos/elbow").locator("#elbow")
    expect(demo.locator(".text")).to_contain_text("At k = 4")
    type_in(demo.get_by_role("spinbutton", name="Clusters"), "12")
    demo.get_by_role("slider").fill("8")
    expect(demo.get_by_alt_text("coloured by cluster at k = 8")).to_be_visible()
    expect(demo.locator(".recipe .problem")).to_contain_text("from 1 to 10")


def test_typed_values_outlast_another_kind_of_data(visit):
    demo = visit("demos/k-means").locator("#k-means")
    type_in(demo.get_by_role("spinbutton", name="Clusters"), "7")
    type_in(demo.get_by_label("Centres", exact=True), "2")
    for shape in ("no_clusters", "unequal_sizes"):
        demo.locator("[name=shape]").select_option(shape)
    for name, value in {"Clusters": "7", "Centres": "2", "Rows": "1000"}.items():  # the rows were not typed
        expect(demo.get_by_role("spinbutton", name=name)).to_have_value(value)


def test_the_guide_is_where_it_was_left(visit):
    page = visit("guide/3-silhouette")
    link = page.get_by_role("link", name="the silhouette demo")
    link.scroll_into_view_if_needed()
    page.eval_on_selector_all("#guide img", "images => Promise.all(images.map((image) => image.decode()))")
    for way_back in (page.go_back, page.get_by_role("link", name="Guide", exact=True).click):
        link.scroll_into_view_if_needed()
        left_at = page.evaluate("scrollY")
        link.click()
        expect(page.locator("#silhouette")).to_be_visible()
        assert page.evaluate("scrollY") == 0 < left_at
        way_back()
        expect(link).to_be_in_viewport()
    page.click("#onward [rel=next]")
    expect(page.get_by_role("heading", name="The gap statistic")).to_be_in_viewport()


def test_all_methods_open_on_the_five_blobs(visit):
    page = visit("demos/all-methods")
    expect(page.locator("#picks .wrong")).to_have_text("Elbow4too few")
    expect(page.locator("#picks .right").first).to_have_text("Silhouette5right")
    expect(page.locator("#all-methods img")).to_have_count(6)
    expect(page.locator("#picks li, #more-picks li")).to_have_count(len(whichk.methods.NAMES) - 1)


def test_the_guide_is_typeset_and_complete(visit):
    page, names = visit("guide"), [each["name"] for each in guide.pages()]
    places = {f"#/guide/{name}" for name in names}
    places |= set(page.eval_on_selector_all("#demos .tabs a", "links => links.map((link) => link.hash)"))
    n_formulas, figures = 0, set()
    for each in guide.pages():
        expect(page.locator("#guide h1")).to_have_text(each["title"])
        page.eval_on_selector_all(
            "#guide img", "images => Promise.all(images.map((image) => image.decode()))"
        )
        assert not re.search(r"[$\\]", page.inner_text("#guide-page"))
        assert set(re.findall(r'href="(.*?)"', each["html"])) <= places
        n_formulas += page.locator("#guide math[display=block]").count()
        figures |= set(re.findall(r'src="figures/(.*?)"', each["html"]))
        page.click("#onward [rel=next]")
    assert n_formulas >= 12
    assert figures == {path.name for path in guide.FOLDER.glob("figures/*")}
    expect(page.locator("#question")).to_be_visible()


def test_the_quiz_by_keyboard(visit):
    page, questions = visit("quiz"), json.loads((STATIC / "quiz.json").read_text("utf-8"))
    page.focus("#question")
    for number, question in enumerate(questions):
        [right] = [i for i, answer in enumerate(question["answers"]) if answer.get("right")]
        assert (guide.FOLDER / f"{question['page']}.md").exists()
        for _ in range(1 + (right if number else right - 1)):  # the first one wrongly
            page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator("#answers small")).to_have_text([answer["why"] for answer in question["answers"]])
        expect(page.locator("#score")).to_have_text(f"Score: {number} of {number + 1}")
        page.keyboard.press("Enter")  # on to the next, or after the last back to the first
    expect(page.locator("#score")).to_have_text("Score: 0 of 0")
    expect(page.locator("#question")).to_have_text(questions[0]["question"])


def test_the_questions_outlast_a_reload(visit):
    page = visit("quiz")
    page.locator("#answers button").nth(1).click()
    page.reload()
    expect(page.locator("#remark")).to_contain_text("Right.")
    page.get_by_role("button", name="Next question").click()
    page.reload()
    expect(page.locator(".tally").first).to_contain_text("Question 2")
    expect(page.locator("#score")).to_have_text("Score: 1 of 1")


def test_counting_the_groups_of_a_nested_round_gets_a_point(visit):
    recipes = (demos._mystery({"seed": seed}) for seed in range(1000))
    seed = next(each.seed for each in recipes if (each.shape, each.clusters) == ("nested", 6))
    page = visit()
    page.evaluate(f"() => {{ Math.random = () => {(seed + 0.5) / limits.RANGES['seed'][1]} }}")
    page.evaluate("location.hash = '#/quiz/guess'")
    page.locator("#guesses button").nth(1).click()
    expect(page.locator("#guess-remark")).to_have_text(
        "Right. The true k is 6, or 2 if you count the groups."
    )
    expect(page.locator("#guesses .right")).to_have_text(["2", "6"])
    page.get_by_role("button", name="Next round").click()
    page.locator("#guesses button").nth(2).click()
    expect(page.locator("#guess-score")).to_have_text("Score: 1 of 2")


def test_all_methods_count_the_groups_as_right(visit):
    demo = visit("demos/all-methods").locator("#all-methods")
    demo.locator("select").select_option("nested")
    expect(demo.locator("#picks .right", has_text="Silhouette")).to_have_text("Silhouette2right: the groups")


def test_a_round_can_be_tried_again_and_outlasts_a_reload(visit):
    page, asked = visit(), []
    page.on("request", lambda request: "/guess?" in request.url and asked.append(request.url))
    for step in ("guess", "reveal"):
        page.route(f"**/{step}?*", lambda route: route.fulfill(status=500, json={"error": "No."}), times=1)
    visit("quiz/guess")
    page.get_by_role("button", name="Try again").click()
    page.locator("#guesses button").last.click()  # more than any round has
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#guess-score")).to_have_text("Score: 0 of 1")
    page.reload()
    expect(page.locator("#guess-remark")).to_contain_text("Not 8.")
    expect(page.locator("#guess-score")).to_have_text("Score: 0 of 1")
    assert len(set(asked)) == 1


def test_nothing_overflows_a_phone(visit, page):
    page.set_viewport_size({"width": 340, "height": 700})
    visit().get_by_role("button", name="Penguins").click()
    parts = ["data", "demos/elbow", "demos/k-means", "demos/all-methods", "quiz/guess"]
    for part in [*parts, *(f"guide/{each['name']}" for each in guide.pages())]:
        visit(part).locator("main img:visible").first.wait_for()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), part
