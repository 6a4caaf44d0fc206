import numpy as np
import pytest

from whichk.wording import column_label, distinct, listed, short_names

TOPICS = ["price", "service", "choice", "cleanliness", "waiting time"]
QUESTIONS = {
    "at the end": "On a scale from 0 to 50, how satisfied were you during your last visit with the {}?",
    "in the middle": "On a scale from 0 to 50, how did you find the {} during your last visit to our stores?",
    "at the start": "{}: on a scale from 0 to 50, how satisfied were you during your last visit to us?",
}


@pytest.mark.parametrize("longest", [30, 40, 60])
@pytest.mark.parametrize("where", QUESTIONS)
def test_a_cut_keeps_the_part_that_differs(where, longest):
    names = [QUESTIONS[where].format(topic) for topic in TOPICS]
    for topic, short in zip(TOPICS, short_names(names, longest), strict=True):
        assert topic in short
        assert len(short) <= longest


def test_notes_tell_long_names_apart():
    names = [QUESTIONS["in the middle"].format(topic) for topic in TOPICS]
    assert all(topic in listed(names) for topic in TOPICS)
    assert [column_label(name) for name in names] == names


def test_different_names_never_share_a_short_one():
    rng = np.random.default_rng(0)
    words = ["how ", "satisfied ", "important ", "were_you_", "x" * 40, "1", "2", "price", " "]
    for _ in range(300):
        names = list({"".join(rng.choice(words, rng.integers(1, 12))) for _ in range(20)})
        longest = int(rng.integers(8, 50))
        short = short_names(names, longest)
        assert len(set(short)) == len(names)
        assert all(cut == name for cut, name in zip(short, names, strict=True) if len(name) <= longest)


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([0.8212, 0.8183], ["0.821", "0.818"]),
        ([0.5, 0.5, 0.7], ["0.50", "0.50", "0.70"]),
        ([1e-12, 0], ["0.00"] * 2),
    ],
)
def test_figures_that_differ_read_differently(values, texts):
    assert distinct(values) == texts
