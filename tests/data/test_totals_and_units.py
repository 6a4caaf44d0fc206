"""Rows and cells of sheets that were made to be read by people."""

import numpy as np
import pandas as pd
import pytest
from data.customers import labelled_bytes
from numpy.testing import assert_array_equal

import whichk
from whichk.data import prepare, read
from whichk.data.streams import stream
from whichk.data.table import rows_of

VALUES = np.random.default_rng(0).uniform(10, 99, (60, 2)).round(1)


def lines(values, label="item", unit=""):
    return [f"{label},{a:.1f}{unit},{b:.1f}" for a, b in np.atleast_2d(values)]


def source(rows, header="name,a,b"):
    return read("\n".join([header, *rows]).encode())


@pytest.mark.parametrize("label", ["Subtotal", "North Total", "Summe Nord"])
def test_subtotals_and_their_totals_are_skipped(label):
    rows = []
    for half in np.split(VALUES, 2):
        for group in np.split(half, 3):
            rows += lines(group) + lines(group.sum(axis=0), label)
        rows += lines(half.sum(axis=0), "Region total")
    table = prepare(source(rows + lines(VALUES.sum(axis=0), "Total of all")))
    assert_array_equal(table.rows.values, VALUES)
    assert table.notes[0] == "Skipped 9 rows of totals, the first below data row 10."


def test_a_last_row_of_sums_needs_no_label():
    assert_array_equal(prepare(source(lines(VALUES) + lines(VALUES.sum(axis=0), ""))).rows.values, VALUES)


@pytest.mark.parametrize("label", ["Total Wine", "total", ""])
def test_rows_that_do_not_add_up_are_data(label):
    rows = [lines(row, label if i % 2 else "item")[0] for i, row in enumerate(VALUES)]
    assert_array_equal(prepare(source(rows)).rows.values, VALUES)


@pytest.mark.parametrize("unit", [" kg", "KG", " m", " °C", " days"])
def test_a_unit_is_dropped_with_a_note(unit):
    table = prepare(source(lines(VALUES, unit=unit)))
    assert_array_equal(table.rows.values, VALUES)
    assert "without their unit: a (" in table.notes[-1]


@pytest.mark.parametrize("streamed", [False, True])
def test_another_unit_is_never_taken_for_the_columns_own(tmp_path, monkeypatch, streamed):
    monkeypatch.setattr(stream, "STREAMED_BYTES", 0 if streamed else 10**9)
    (path := tmp_path / "t.csv").write_text(
        "\n".join(["name,a,b", *lines(VALUES, unit=" kg"), "x,200 lb,50"])
    )
    result = whichk.choose_k(path)
    assert any('counted as missing: first "200 lb"' in note for note in result.notes)
    assert result.at(1).centers[0, 0] < VALUES[:, 0].mean() + 1
    result.save(tmp_path / "model.json")
    with pytest.raises(ValueError, match="lb"):
        whichk.load(tmp_path / "model.json").predict(source(lines(VALUES, unit=" lb")))


def test_a_negative_amount_with_a_unit_is_written_as_text():
    written = labelled_bytes(source(["x,-5 kg,-5", "y,6 kg,7"]), [0, 1])
    assert written.splitlines()[1] == b"x,'-5 kg,-5,0"


def test_names_with_units_are_still_a_header():
    assert prepare(source(lines(VALUES), "name,60 days,30 days")).schema.columns == ("60 days", "30 days")


def test_spaces_before_an_unknown_unit_do_not_part_the_cells():
    assert source([f"{a} bushels,{b} acres" for a, b in VALUES], "crop,land").names == ("crop", "land")


def test_numbered_columns_of_a_frame_are_matched_by_their_numbers():
    frame = pd.DataFrame(VALUES)
    assert_array_equal(rows_of(prepare(frame).schema, frame[[1, 0]]).values, VALUES)
