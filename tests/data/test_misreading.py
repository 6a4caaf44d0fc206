"""Text and cells that could be read in two ways: each gives the right numbers, or stops with its cause."""

import pickle

import numpy as np
import pandas as pd
import pytest
from data.customers import GROUP, TABLE, german, numbers, opened
from numpy.testing import assert_allclose, assert_array_equal

from whichk.data import OptionError, prepare
from whichk.data.table import rows_of

LENGTHS = (TABLE.income / 10_000).round(3)


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("slip", ["1,5", "1.234,5"])
@pytest.mark.parametrize("n_slips", [1, 3])
def test_a_few_cells_do_not_change_other_columns(separator, slip, n_slips):
    frame = pd.DataFrame({"length": LENGTHS, "count": [slip] * n_slips + ["2"] * (300 - n_slips)})
    values = numbers(frame.to_csv(index=False, sep=separator, float_format="%.3f"), columns=["length"])
    assert_array_equal(values[:, 0], LENGTHS)


def test_one_cell_does_not_change_its_own_column():
    cells = ["1,5", *LENGTHS[1:].map("{:.3f}".format)]
    assert_array_equal(
        numbers(pd.DataFrame({"length": cells}).to_csv(index=False))[:, 0], [1.5, *LENGTHS[1:]]
    )


def test_columns_that_disagree_leave_the_choice_to_the_user():
    text = pd.DataFrame({"length": LENGTHS, "sizes": "1,5"}).to_csv(index=False, float_format="%.3f")
    with pytest.raises(OptionError, match="decimals or thousands") as caught:
        numbers(text)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.option, error.choices, str(error)) == ("decimal", (".", ","), str(caught.value))
    assert "--" not in error.problem + error.request
    assert_array_equal(numbers(opened(text, decimal="."))[:, 0], LENGTHS)


def test_the_decimal_mark_comes_from_all_columns_whichever_are_used():
    table = prepare(opened(german(TABLE)), columns=["income"])
    assert_array_equal(table.rows.values[:, 0], TABLE.income)
    assert any("read as a thousands separator" in note for note in table.notes)
    assert rows_of(table.schema, opened("income;score\n30.125;7")).values.tolist() == [[30_125]]
    assert rows_of(table.schema, opened("income;score\n30,125;7.5")).values.tolist() == [[30_125]]


def test_new_rows_get_no_mark_that_the_old_ones_did_not_show():
    schema = prepare(opened(TABLE[["age", "income"]].to_csv(index=False))).schema
    with pytest.raises(OptionError, match="decimals or thousands"):
        rows_of(schema, opened("age;income\n25;30.125"))


def test_two_points_show_thousands():
    assert numbers("amount;age\n3.225.350;25\n1.447.565;30\n384.868;35")[:, 0].tolist() == [
        3225350,
        1447565,
        384868,
    ]


def test_hundreds_beside_them_show_thousands():
    amounts = TABLE.income // 40
    text = "\n".join(["amount\tage", *(f"{amount:,}\t30".replace(",", ".") for amount in amounts)])
    assert_array_equal(numbers(text)[:, 0], amounts)


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize(
    "names",
    [
        {5: '"Heroes', 200: 'Monitor 24"'},
        {5: '"Heroes', 6: 'Monitor 24"'},
        {5: 'Monitor 27"', 200: 'Monitor 24"'},
        {290: '"Heroes'},
        {5: '"', 9: '"'},
        {5: '"Heroes" and "Low"'},
    ],
)
def test_lone_quotes_swallow_no_rows(separator, names):
    rows = [separator.join(map(str, [names.get(i, "item"), *row])) for i, *row in TABLE.itertuples()]
    source = opened([separator.join(["name", *TABLE]), *rows])
    assert_array_equal(numbers(source), TABLE)
    assert [source.cells["name"][i] for i in names] == list(names.values())


@pytest.mark.parametrize(
    "remark", ['He said, "no".\nBought eggs, milk, tea, jam, ham.', "a,b,c,d\ne,f,g,h\ni,j,k,l"]
)
def test_a_quoted_cell_may_have_several_lines(remark):
    source = opened(TABLE.assign(remark=["fine"] * 7 + [remark] + ["fine"] * 292).to_csv(index=False))
    assert_array_equal(numbers(source), TABLE)
    assert source.cells["remark"][7] == remark


def test_quotes_after_a_backslash():
    source = opened(["name,a,b", r'"24\" screen, black",1,2.5', '"pen",3,4.5', '"ink",2,1.5'])
    assert source.cells.row(0) == ('24" screen, black', "1", "2.5")


@pytest.mark.parametrize(
    ("header", "spell", "line"),
    [
        ("age,income,score", lambda i, a, b, c: f"{a},{b:,},{c}", 2),
        ("id,income,score", lambda i, a, b, c: f"{i},{b:,},{c}", 2),
        ("id,age,income,score", lambda i, a, b, c: f"{a},{b},{c}", 2),
        ("id,score", lambda i, a, b, c: f"{i},{c}".replace(".", ","), 2),
        ("age,income,score,", lambda i, a, b, c: f"{a},{b:,},{c},", 2),
        ("age,income,score", lambda i, a, b, c: f"{a},{b:,}," if i == 40 else f"{a},{b},{c}", 42),
        ("age,income,score", lambda i, a, b, c: f"{a},{b},{c}" if (i + 1) % 20 else f"{b},{c}", 21),
        ("age,income,score", lambda i, a, b, c: f"{a},{b},{c}" if (i + 1) % 20 else f"{a},{c}", 21),
        ("income,first,second", lambda i, a, b, c: f"{b},{c},{c}" if i != 299 else f"{b},{c}", 301),
    ],
)
def test_cells_that_may_have_shifted_are_refused(header, spell, line):
    with pytest.raises(ValueError, match=f"Line {line} of"):
        opened([header, *(spell(*row) for row in TABLE.itertuples())])


@pytest.mark.parametrize("every", [20, 2])
def test_rows_may_leave_their_last_cells_out(every):
    rows = [f"{a},{b},{c},ok" if (i + 1) % every else f"{a},{b}" for i, a, b, c in TABLE.itertuples()]
    source = opened(["age,income,score,remark", *rows])
    assert_array_equal(numbers(source), TABLE.assign(score=TABLE.score.where((TABLE.index + 1) % every > 0)))
    assert "Some rows are short" in source.notes[0]


def test_comments_among_the_rows_are_skipped_with_a_note():
    header, *rows = TABLE.to_csv(index=False).splitlines()
    source = opened([header, *rows[:9], "# new scales from here, 2024", *rows[9:]])
    assert_array_equal(numbers(source), TABLE)
    assert source.notes == ("Skipped lines that start with #.",)


@pytest.mark.parametrize(("usual", "other"), [("{} USD", "{} JPY"), ("US${}", "HK${}"), ("${}", "¥{}")])
def test_currencies_are_not_added_up(usual, other):
    cells = [usual.format(v) if i % 4 else other.format(150 * v) for i, v in enumerate(TABLE.income)]
    with pytest.raises(OptionError, match="one currency"):
        prepare(TABLE.assign(income=cells))
    schema = prepare(TABLE.assign(income=TABLE.income.map(usual.format))).schema
    with pytest.raises(OptionError, match="one currency"):
        rows_of(schema, TABLE.assign(income=TABLE.income.map(other.format)))


def test_one_currency_may_have_two_signs():
    assert numbers({"price": ["$1", "USD 2", "3"]}).ravel().tolist() == [1, 2, 3]


@pytest.mark.parametrize("factor", [1, 100])
def test_small_percentages_take_the_scale_of_their_column(factor):
    rates = np.array([0.001, 0.003, 0.005])[GROUP]
    cells = [f"{100 * rate:.1f}%" if i % 5 == 0 else str(factor * rate) for i, rate in enumerate(rates)]
    table = prepare({"rate": cells})
    assert_allclose(table.rows.values[:, 0], factor * rates)
    assert_allclose(rows_of(table.schema, {"rate": ["0.4%"]}).values, [[factor * 0.004]])


@pytest.mark.parametrize(
    "words",
    [
        {1: "1 - Very poor", 5: "5 - Excellent"},
        {1: "1=Never", 3: "3 (Sometimes)", 5: "5. Always"},
        {1: "Disagree (1)", 5: "Agree (5)"},
    ],
)
def test_survey_answers_with_their_wording(words):
    answers = np.array([1, 3, 5])[GROUP]
    cells = [words.get(answer, str(answer)) for answer in answers.tolist()]
    assert_array_equal(numbers({"liking": [*cells, "9 - Don't know"]})[:, 0], [*answers, np.nan])


@pytest.mark.parametrize(
    "form", ["%d.%m.%Y", "%d.%m.%y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%Y/%m/%d"]
)
@pytest.mark.parametrize(("clock", "hours"), [("", 0), (" %H:%M", 18), (" %I:%M:%S %p", 18)])
def test_a_chosen_date_is_days(form, clock, hours):
    moments = pd.date_range("2022-10-03 18:00", periods=6, freq="11D")
    table = prepare({"day": list(moments.strftime(form + clock))}, columns="day")
    days = (moments - pd.Timestamp("1970-01-01")).days + hours / 24
    assert_allclose(table.rows.values[:, 0], days)
    assert_allclose(rows_of(table.schema, {"day": [moments[0].strftime(form + clock)]}).values, [days[:1]])


def test_a_date_with_points_has_its_day_first():
    assert numbers({"day": ["03.01.1970", "01.02.1970"]}, columns="day").ravel().tolist() == [2, 31]
    with pytest.raises(ValueError, match="its day or its month first"):
        numbers({"day": ["03/01/1970", "01/02/1970"]}, columns="day")


@pytest.mark.parametrize("n_large", [1, 30, 250])
@pytest.mark.parametrize("header", ["age,spend,score,remark", "age,spend,remark", "age,spend,score,a,b"])
def test_thousands_that_fill_an_omitted_column_are_refused(header, n_large):
    rng = np.random.default_rng(n_large)
    spend = np.r_[rng.integers(20, 1000, 300 - n_large), rng.integers(1000, 4000, n_large)]
    rows = [
        f"{a},{b:,}" + f",{rng.integers(900)}" * ("score" in header)
        for a, b in zip(TABLE.age, spend, strict=True)
    ]
    with pytest.raises(ValueError, match=r"Line \d+ of"):
        opened([header, *rows])


@pytest.mark.parametrize("every", [2, 50, 299])
def test_three_digits_after_a_small_number_need_not_be_thousands(every):
    rng = np.random.default_rng(every)
    table = np.c_[rng.integers(1, 20, 300), rng.integers(100, 1000, 300), rng.integers(-90, -10, 300)]
    rows = [",".join(map(str, row[: 2 if i % every else 3])) for i, row in enumerate(table)]
    assert_array_equal(numbers(opened(["visits,spend,refund", *rows]))[:, :2], table[:, :2])


def test_two_numbers_under_three_names_are_not_one_number():
    with pytest.raises(ValueError, match="Line 2 of"):
        opened(["age,spend,remark", *(f"{age},{500 + age}" for age in TABLE.age)])
