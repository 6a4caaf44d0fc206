"""Rows of totals are known by their sums."""

import numpy as np
import pandas as pd
import pytest
from data.customers import TABLE, german, numbers, opened
from numpy.testing import assert_array_equal

from whichk.data import prepare, read
from whichk.data.streams import long_texts, stream
from whichk.engines.threads import Workers


def lines(values, label="item"):
    return [",".join([label, *(f"{cell:.10g}" for cell in row)]) for row in np.atleast_2d(values)]


@pytest.mark.parametrize("label", ["Ergebnis", "Итого", "合計", ""])
def test_in_any_language(label):
    sums = german(TABLE.groupby(np.zeros(300)).sum().round(1)).splitlines()[1].replace("Schäfer", label)
    source = opened(f"{german(TABLE)};;;\n{sums}\nQuelle: Kasse;;;")
    assert_array_equal(numbers(source), TABLE)
    assert source.notes == ("Skipped 1 row of totals, below data row 300.", "Skipped 1 row below the totals.")


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ([TABLE.sum()], []),
        ([], [[TABLE.age.mean().round(1), TABLE.income.sum(), TABLE.score.mean().round(2)]]),
        ([], [TABLE.sum(), TABLE.mean().round(2)]),
        ([], [TABLE.mean().round(2), TABLE.sum()]),
        ([], [TABLE.sum().round()]),
        ([], [[300, TABLE.income.sum(), 9.9]]),
    ],
    ids=["on top", "sums and means", "then means", "after means", "rounded", "one sum"],
)
def test_in_other_places_and_forms(above, below):
    rows = [[line for row in rows for line in lines(row, "Kaikki")] for rows in (above, below)]
    assert_array_equal(numbers(["name,a,b,c", *rows[0], *lines(TABLE), *rows[1]]), TABLE)


def test_in_a_pivot_table():
    rows = [line for part in np.split(TABLE.values, 3) for line in lines(part.sum(0), "North") + lines(part)]
    assert_array_equal(numbers(["name,a,b,c", *rows, *lines(TABLE.sum(), "Kaikki")]), TABLE)


@pytest.mark.parametrize("label", ["Total", "Average"])
def test_a_customer_with_such_a_name_is_a_row(label):
    source = opened(["name,a,b,c", *lines(TABLE[:-1]), *lines(TABLE[-1:], label)])
    assert_array_equal(numbers(source), TABLE)
    assert "it was kept" in source.notes[0]


@pytest.mark.parametrize("n_groups", [1, 2, 40])
@pytest.mark.parametrize("is_streamed", [False, True])
def test_in_a_long_file(n_groups, is_streamed, tmp_path, monkeypatch):
    values = np.random.default_rng(0).uniform(10, 99, (4000, 2)).round(1)
    rows = [line for part in np.split(values, n_groups) for line in lines(part) + lines(part.sum(0), "Yht.")]
    (path := tmp_path / "t.csv").write_text("\n".join(["name,a,b", *rows]))
    monkeypatch.setattr(stream, "STREAMED_BYTES", 0 if is_streamed else 10**9)
    monkeypatch.setattr(long_texts, "PART_BYTES", 2**13)
    blocks = prepare(read(path)).rows.map(lambda block: block.values, Workers(1))
    assert_array_equal(np.concatenate(list(blocks)), values)


DRAWS = {
    "ratings": lambda rng, shape: rng.integers(1, 6, shape),
    "counts": lambda rng, shape: rng.poisson(0.3, shape),
    "round amounts": lambda rng, shape: 1000 * rng.integers(1, 30, shape),
    "either sign": lambda rng, shape: rng.normal(size=shape).round(rng.integers(1, 4)),
    "long tail": lambda rng, shape: rng.lognormal(3, 3, shape).round(2),
}


@pytest.mark.parametrize("kind", DRAWS)
def test_chance_takes_no_row(kind):
    rng = np.random.default_rng(0)
    for _ in range(20):
        frame = pd.DataFrame(DRAWS[kind](rng, (rng.choice([5, 30, 400]), rng.integers(1, 4)))).add_prefix("x")
        assert len(opened(frame.to_csv(index=False)).cells) == len(frame)
