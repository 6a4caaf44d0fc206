"""Random tables, written in random dialects by the standard library."""

import csv
import io
from typing import NamedTuple

import numpy as np

AWKWARD = ['Monitor 24"', '"Heroes', 'say "hi" twice', '"a" and "b"', "Smith, John", "a;b", "x|y", "a\tb"]
AWKWARD += ["two\nlines", 'He said, "no".\nEggs, milk, tea, jam, ham.', "#1 fan", "Total", "1,5", "007"]
AWKWARD += ["Zoë", " padded ", ""]
TITLES = [[], [], [["Sales by customer"], []], [["Report"], ["Exported:", "2024"], []], [["# made by hand"]]]
TOTALS = ["Total", "Ergebnis", "合計", "Yhteensä", ""]


class Written(NamedTuple):
    content: bytes
    names: list[str]  # of the columns of numbers
    values: np.ndarray
    texts: list[str]  # the cells of the column "remark"
    separator: str
    decimal: str


def written(seed):
    rng = np.random.default_rng(seed)

    def one_of(*choices):
        return choices[rng.integers(len(choices))]

    n_rows, n_columns = one_of(25, 60, 200), rng.integers(2, 6)
    separator, decimal = one_of(",", ";", "\t", "|"), one_of(".", ",")
    group = one_of("", "", {".": ",", ",": "."}[decimal], one_of(" ", "\N{NO-BREAK SPACE}", "'"))
    quoting = one_of(csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL, None)
    if quoting is None and separator in (decimal, group):
        quoting = csv.QUOTE_MINIMAL
    places = rng.integers(0, 5, n_columns)
    values = rng.normal(one_of(0, 3, 3), 1, (n_rows, n_columns)) * 10.0 ** rng.integers(0, 7, n_columns)
    values = np.array(
        [[float(f"{cell:.{p}f}") for cell, p in zip(row, places, strict=True)] for row in values]
    )
    values[rng.random(values.shape) < one_of(0, 0.05)] = np.nan
    values = values[~np.isnan(values).all(axis=1)]
    missing, is_trimmed = one_of("", "NA", "-"), one_of(False, True)

    def spelled(number, n_places):
        text = f"{number:,.{n_places}f}"
        text = text.rstrip("0").rstrip(".") if is_trimmed and n_places else text
        return missing if np.isnan(number) else text.translate({ord(","): group, ord("."): decimal})

    def line(text, numbers):
        cells = [spelled(*pair) for pair in zip(numbers, places, strict=True)]
        return [*cells[:at], text, *cells[at:]]

    # A writer that never quotes can hold neither its separator nor a line break.
    awkward = [text for text in AWKWARD if quoting is not None or not {separator, "\n"} & set(text)]
    share, at = one_of(0, 0.05, 0.3), rng.integers(n_columns + 1)
    texts = [one_of(*awkward) if rng.random() < share else one_of("Ann", "Bob Lee") for _ in values]
    names = [f"amount {letter}" for letter in "abcde"[:n_columns]]
    rows = [*one_of(*TITLES), [*names[:at], "remark", *names[at:]]]
    totals, label = one_of(None, None, "end", "end", "groups", "top"), one_of(*TOTALS)
    rows += [line(label, np.nansum(values, axis=0))] * (totals == "top")
    for members in np.array_split(np.arange(len(values)), 3):
        rows += [line(texts[i], values[i]) for i in members]
        rows += [line(label, np.nansum(values[members], axis=0))] * (totals == "groups")
    rows += [line(label, np.nansum(values, axis=0))] * (totals in ("end", "groups"))
    rows += one_of([], [], [[], ["Source: the ledger"]])
    file, end = io.StringIO(), one_of("\n", "\r\n")
    if quoting is None:
        file.writelines(separator.join(row) + end for row in rows)
    else:
        csv.writer(file, delimiter=separator, quoting=quoting, lineterminator=end).writerows(rows)
    encoding = one_of("utf-8", "utf-8", "utf-8-sig", "utf-8" if label == "合計" else "cp1252")
    return Written(file.getvalue().encode(encoding), names, values, texts, separator, decimal)
