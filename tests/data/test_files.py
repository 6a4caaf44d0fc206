"""Files as people and their programs write them."""

import bz2
import datetime
import gzip
import io
import json
import sys
import zipfile

import numpy as np
import pytest
import xlsxwriter
from numpy.testing import assert_array_equal

from whichk.data import limits, prepare, read

NAMES = ["name", "größe", "price"]
ROWS = [
    ["Zoë Lee", 1.5, 1234.5],
    ["Bob", -2.25, 87.0],
    ["Ann", np.nan, 1000000.25],
    ["Cy", 0.125, 2500.0],
] * 3
VALUES = np.array([row[1:] for row in ROWS])


def text(separator=",", spell=repr, missing="", names=NAMES):
    cells = [[name, *(missing if np.isnan(cell) else spell(cell) for cell in rest)] for name, *rest in ROWS]
    lines = [names, *cells] if names else cells
    return "".join(separator.join(f'"{c}"' if separator in c else c for c in line) + "\n" for line in lines)


def grouped(group, decimal):
    return lambda cell: f"{cell:,}".translate({ord(","): group, ord("."): decimal})


def load(content, **options):
    return prepare(read(content.encode() if isinstance(content, str) else content, **options))


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for i, row in enumerate(rows):
                for j, cell in enumerate(row):
                    if cell is not None and cell == cell:
                        style = {"num_format": "yyyy-mm-dd"} if isinstance(cell, datetime.date) else {}
                        sheet.write(i, j, cell, book.add_format(style))
    return file.getvalue()


JSON_LINES = "".join(json.dumps(dict(zip(NAMES, row, strict=True))) + "\n" for row in ROWS)
VARIANTS = {
    "plain": text(),
    "tabs": text("\t"),
    "pipes": text("|"),
    "spaces": text(" ", missing="NA"),
    "aligned": text(" ", missing="-").replace('"Zoë Lee"', "Zoë").replace(" ", " \t  "),
    "space after comma": text().replace(",", ", "),
    "decimal commas": text(";", grouped("", ",")),
    "quoted decimal commas": text(",", grouped("", ",")),
    "thousands commas": text(",", grouped(",", ".")),
    "thousands points": text(";", grouped(".", ",")),
    "thousands spaces": text(";", grouped("\N{NARROW NO-BREAK SPACE}", ",")),
    "thousands apostrophes": text(";", grouped("'", ".")),
    "dollars": text(spell=lambda cell: f"${cell:,}" if cell > 0 else f"(${-cell})"),
    "euros": text(";", lambda cell: grouped(".", ",")(cell) + " €").encode("cp1252"),
    "pounds": text(spell=lambda cell: f"£{cell}").encode("cp1252"),
    "percents": text(spell=lambda cell: f"{cell}%"),
    "exponents": text(";", lambda cell: f"{cell:+.9E}".replace(".", ",")),
    "true minus": text().replace("-", "\N{MINUS SIGN}"),
    "full-width digits": text().replace("1", "\N{FULLWIDTH DIGIT ONE}"),
    **{
        f"missing as {word}": text(missing=word)
        for word in ("NA", "n/a", "NULL", "-", "?", "#DIV/0!", " ", "inf")
    },
    **{encoding: text().encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-32", "cp1252")},
    "crlf": text().replace("\n", "\r\n"),
    "cr": text().replace("\n", "\r"),
    "blank lines": "\n\n" + text().replace("\n", "\n\n"),
    "title": "Sales, by customer\nExported:,2024\n\n" + text(),
    "padded title": "Sales,,\n,,\n" + text() + ",,\n,,\n",
    "long title": "one,two,three,four,five\n" + text(),
    "comments": "# made by hand\n" + text() + "# the end\n",
    "separator hint": "sep=;\n" + text(";"),
    "total": text() + "Total,-1.875,3011465.25\n",
    "footnote": text() + "\nSource: the ledger, page 4\n",
    "repeated header": text().replace("Bob", ",".join(NAMES) + "\nBob", 1),
    "trailing separator": text().replace("\n", ",\n"),
    "lone quote": text().replace("Bob", 'Bob 6" tall'),
    "lone opening quote": text().replace("Ann", '"Ann', 1),
    "line break in a cell": text().replace("Bob", '"Bob\n\n1,2"'),
    "nul in a cell": text().replace("Bob", "Bob\0", 1),
    "long cell": text().replace("Bob", "Bob " * 50_000, 1),
    "spaced dates between tabs": text("\t").replace("Zoë Lee", "3 Sep 2023").replace("Bob", "Sep 4, 2023"),
    "gzip": gzip.compress(text().encode()),
    "bzip2": bz2.compress(text().encode()),
    "json lines": JSON_LINES,
    "json with nulls": JSON_LINES.replace("NaN", "null").replace("87.0", '"87"'),
    "json with comments": f"// today\n```jsonl\n{JSON_LINES}```\n",
    "json array": json.dumps([dict(zip(NAMES, row, strict=True)) for row in ROWS], indent=1),
    "sheet": workbook(a=[NAMES, *ROWS]),
    "sheet with title": workbook(a=[[], [None, "Sales"], [], *([None, *row] for row in [NAMES, *ROWS])]),
    "sheet with total": workbook(a=[NAMES, *ROWS, [], ["Total", -1.875, 3011465.25]]),
    "sheet after a cover": workbook(cover=[["About"], ["Edition", 2]], a=[NAMES, *ROWS]),
    "sheet of text": workbook(a=[line.split(";") for line in text(";", grouped(".", ",")).splitlines()]),
}


@pytest.mark.parametrize("kind", VARIANTS)
def test_a_variant_gives_the_numbers_of_the_clean_file(kind):
    table = load(VARIANTS[kind])
    assert table.schema.columns == ("größe", "price")
    assert_array_equal(table.rows.values, VALUES)
    assert not any("of text" in note for note in table.notes)


@pytest.mark.parametrize(
    ("content", "columns", "values"),
    [
        ("1.5,2\n3,4.5\n", ("0", "1"), [[1.5, 2], [3, 4.5]]),
        ("0.0,1.0\n3.5,4.5\n", ("0", "1"), [[0, 1], [3.5, 4.5]]),
        ("0,1\n3,2\n1,7\n", ("0", "1"), [[0, 1], [3, 2], [1, 7]]),
        ("\n1,2,5\n3,4,7\n", ("0", "1", "2"), [[1, 2, 5], [3, 4, 7]]),
        ("NA,NA,1\n1,2,5\n3,4,7\n", ("0", "1", "2"), [[np.nan, np.nan, 1], [1, 2, 5], [3, 4, 7]]),
        ("My data\n1.5,2\n3,4.5\n", ("0", "1"), [[1.5, 2], [3, 4.5]]),
        ("a,1.5\nb,2.5\n", ("1",), [[1.5], [2.5]]),
        ("1,5;2,5\n3,5;4\n", ("0", "1"), [[1.5, 2.5], [3.5, 4]]),
        ("1,5 2,5\n3,5 4,5\n", ("0", "1"), [[1.5, 2.5], [3.5, 4.5]]),
        ("0,1\n1.5,2\n3.5,4\n", ("0", "1"), [[1.5, 2], [3.5, 4]]),
        (",0,1\n0,1.5,2\n1,3.5,4\n2,1,1\n3,0,0\n", ("0", "1"), [[1.5, 2], [3.5, 4], [1, 1], [0, 0]]),
        ("land,2019,2020\na,7,3\nb,5,9\n", ("2019", "2020"), [[7, 3], [5, 9]]),
        ("# x y\n1 2\n3 5\n", ("x", "y"), [[1, 2], [3, 5]]),
        ('"x" "y"\n"a" 1 2\n"b" 3 5\n', ("x", "y"), [[1, 2], [3, 5]]),
        ("x y z\n1 200 300\n2 400 500\n", ("x", "y", "z"), [[1, 200, 300], [2, 400, 500]]),
        ("x,x\n1,2\n3,5\n", ("x", "x_2"), [[1, 2], [3, 5]]),
        ("x,y\n1,20\n,\n3,25\n4\n", ("x", "y"), [[1, 20], [np.nan, np.nan], [3, 25], [4, np.nan]]),
        ("x,y\nmm,kg\n1,2\n3,5\n", ("x", "y"), [[np.nan, np.nan], [1, 2], [3, 5]]),
        ("body mass\n1\n\n2\n", ("body mass",), [[1], [np.nan], [2]]),
        ("mass\n1,5\n2,25\n", ("mass",), [[1.5], [2.25]]),
        ("Title\nmass\n1\n2\n", ("mass",), [[1], [2]]),
        ("1\n2.5\n", ("0",), [[1], [2.5]]),
        ("a;b\n1.234;0,5\n2.500;1,5\n", ("a", "b"), [[1234, 0.5], [2500, 1.5]]),
        ("a\tb\n1.234\t1\n2.500\t2\n", ("a", "b"), [[1.234, 1], [2.5, 2]]),
        ("rate\n0.25\n50%\n", ("rate",), [[0.25], [0.5]]),
        ("[1, 2.5]\n[3, 4]\n", ("0", "1"), [[1, 2.5], [3, 4]]),
        (
            '{"a": 1}\n{"a": 2.5, "b": {"c": 1}}\n{"b": {"c": 2}}',
            ("a", "b.c"),
            [[1, np.nan], [2.5, 1], [np.nan, 2]],
        ),
        (workbook(a=[["a", "b"], [1.234, "0,5"], [2.345, "1,5"]]), ("a", "b"), [[1.234, 0.5], [2.345, 1.5]]),
        (
            workbook(a=[["a", "b"], ["1.234", "0,5"], ["2.345", "1,5"]]),
            ("a", "b"),
            [[1234, 0.5], [2345, 1.5]],
        ),
        (workbook(a=[["a"], [1.25e-12], ["NA"], [3e-12]]), ("a",), [[1.25e-12], [np.nan], [3e-12]]),
        (workbook(a=[["a", "day"], [1, datetime.date(2024, 1, 2)], [2, None]]), ("a",), [[1], [2]]),
    ],
)
def test_the_table_is_found(content, columns, values):
    table = load(content)
    assert table.schema.columns == columns
    assert_array_equal(table.rows.values, values)


def test_an_ambiguous_mark_stops_until_it_is_named():
    content = "a;b\n7;1,234\n9;2,500\n"
    with pytest.raises(ValueError, match=r"In b, 1,234 .*--decimal"):
        load(content)
    assert load(content, decimal=",").rows.values[:, 1].tolist() == [1.234, 2.5]
    assert load(content, decimal=".").rows.values[:, 1].tolist() == [1234, 2500]
    assert "thousands separator" in load('a,b\n7,"1,234"\n9,"2,500"\n').notes[1]


def test_options_override_what_is_detected():
    assert load("0,1\n1.5,2\n", header_row=0).rows.values.shape == (2, 2)
    assert load('"a\nb"\n5,7\n1,2\n3,4\n', header_row=3).schema.columns == ("5", "7")
    assert load("a:b\n1:2\n3:5\n", separator=":").schema.columns == ("a", "b")
    assert load("Цена\n1\n2\n".encode("cp1251"), encoding="cp1251").schema.columns == ("Цена",)
    book = workbook(first=[NAMES, *ROWS], Second=[["z"], [1], [2]])
    assert "sheet first, one of 2" in load(book).notes[0]
    assert load(book, sheet="second").schema.columns == load(book, sheet=2).schema.columns == ("z",)


def far_cell():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet().write_column("A1", [1, 2])
        book.worksheets()[0].write("XFD1048576", 1)
    return file.getvalue()


def zipped():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("table.csv", text())
    return file.getvalue()


REFUSALS = [
    ("", {}, "is empty"),
    (" \n", {}, "is empty"),
    ("a,b\n", {}, "no rows"),
    (text() + "Dee,1,234,5\n", {}, "Line 14 .* 4 cells, but the table has 3"),
    (text().replace("Ann", '"Ann\nLee', 1), {}, "Line 4 .* never closed"),
    ("a b c\n1 2 3\n4 5\n6 7 8\n9 1 2\n", {}, "Line 3 .* 2 cells"),
    (text().replace("Bob", "B" * 1_000_001, 1), {}, "limit of 1,000,000"),
    (text() * 30 + "B" * 1_000_001 + ",1,2\n", {}, "limit is 1,000,000"),
    (JSON_LINES + '{"a": }', {}, "Line 13 .* not valid JSON"),
    ("[" * 100_000, {}, "nested too deeply"),
    (bytes(range(256)), {}, "is not CSV"),
    (gzip.compress(text().encode())[:-9], {}, "cut short"),
    (b"PAR1 and no more", {}, "damaged"),
    (b"\x93NUMPY\x01", {}, "damaged"),
    (VARIANTS["sheet"][:-30], {}, "damaged"),
    (zipped(), {}, "another kind of archive"),
    (workbook(a=[]), {}, "no table"),
    (far_cell(), {}, "XFD1048576"),
    (VARIANTS["sheet"], {"sheet": "b"}, "Its sheets are a"),
    (text(), {"sheet": "b"}, "not a workbook"),
    (text(), {"encoding": "klingon"}, "klingon"),
    (text(), {"separator": "::"}, "one plain character"),
    (text(), {"decimal": ";"}, "decimal mark must be"),
    (text(), {"header_row": 99}, "Row 99"),
]


@pytest.mark.parametrize(("content", "options", "message"), REFUSALS, ids=[case[2] for case in REFUSALS])
def test_a_bad_file_gets_a_plain_reason(content, options, message):
    with pytest.raises(ValueError, match=message):
        load(content, **options)


def test_a_name_with_brackets_is_not_a_pattern(tmp_path):
    (path := tmp_path / "t[1].csv").write_text(text(), encoding="utf-8")
    assert_array_equal(prepare(str(path)).rows.values, VALUES)
    for missing, message in (tmp_path / "t1.csv", "no such file"), (tmp_path, "folder without Parquet"):
        with pytest.raises(ValueError, match=message):
            prepare(missing)


def test_unpacking_stops_at_the_limits(monkeypatch):
    monkeypatch.setattr(limits, "PACKING_GRACE_BYTES", 1000)
    with pytest.raises(ValueError, match="500 times its size"):
        load(gzip.compress(b"1,2\n" * 10**6))
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100)
    for kind in "gzip", "sheet":
        with pytest.raises(ValueError, match="unpacks to more than"):
            load(VARIANTS[kind])


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "fastexcel", None)
    with pytest.raises(ImportError, match=r"whichk\[excel\]"):
        load(VARIANTS["sheet"])


@pytest.mark.filterwarnings("error")
def test_scrambled_text_gives_a_matrix_or_a_plain_reason():
    rng = np.random.default_rng(0)
    pieces = [
        "1",
        "2.5",
        "0",
        "1e999",
        "x",
        "NA",
        "Total",
        "#",
        ",",
        ",",
        ";",
        "\t",
        " ",
        "\n",
        "\n",
        "\r",
        '"',
        "[",
        "{",
    ]
    answered = 0
    for _ in range(300):
        try:
            values = load("".join(rng.choice(pieces, rng.integers(1, 40)))).rows.values
        except ValueError as error:
            assert str(error).endswith(".") and str(error)[0].isupper(), error  # noqa: PT017, PT018
            continue
        answered += 1
        assert np.isfinite(values).any(axis=0).all()
    assert answered > 20
