"""Which rows of a text file or a sheet are the table: not its title, its totals or its footnotes."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from whichk.data.dialect import Dialect
from whichk.data.errors import OptionError
from whichk.data.formats import numbers
from whichk.data.formats.marks import glance_at, with_decimal
from whichk.data.formats.totals import total_rows
from whichk.data.limits import check_shape
from whichk.data.source import Source, positions, unique_names
from whichk.wording import counted, shown

HEAD_ROWS = 300
TAIL_ROWS = 12


class Layout(NamedTuple):
    header: int | None  # the index of the row of names
    start: int  # the index of the first row of data
    width: int


def cell_numbers(rows: Sequence[Sequence[str]]) -> tuple[np.ndarray, np.ndarray]:
    """Two grids, padded to one width: each cell's number (or NaN), and whether it holds a word."""
    lengths = np.array([len(row) for row in rows])
    inside = np.arange(lengths.max()) < lengths[:, None]
    cells = numbers.interpret(pl.Series([cell for row in rows for cell in row], dtype=pl.String))
    values, words = np.full(inside.shape, np.nan), np.zeros(inside.shape, dtype=bool)
    values[inside] = cells["number"].to_numpy()
    words[inside] = (cells["text"].is_not_null() & cells["number"].is_null()).to_numpy()
    names = np.zeros(inside.shape, dtype=bool)  # such as "30 days", above plain numbers
    names[inside] = numbers.units(cells).is_not_null().to_numpy()
    names &= 2 * names.sum(axis=0) <= (~np.isnan(values)).sum(axis=0)
    return np.where(names, np.nan, values), words | names


def find_layout(rows: Sequence[Sequence[str]], header_row: int | None = None) -> Layout:
    """Where the table starts among the first `rows`, at least one of which has a filled cell."""
    filled = np.array([sum(map(bool, map(str.strip, row))) for row in rows])
    used = np.flatnonzero(filled)
    body = used[len(used) // 2 :]  # far enough down to be past any title
    lengths = Counter(len(rows[i]) for i in body)
    width = max(lengths, key=lambda length: (lengths[length] * min(length, 3), length))
    if header_row is not None:
        if header_row and header_row - 1 not in used:
            problem = f"Row {header_row} is empty, or not among the first {HEAD_ROWS}."
            raise OptionError(problem, "Choose the row that holds the names", "header_row")
        return Layout(header_row - 1, header_row, width) if header_row else Layout(None, int(used[0]), width)
    values, words = cell_numbers(rows)
    is_number = ~np.isnan(values)
    numeric = is_number[body].sum(axis=0) > words[body].sum(axis=0)
    n_numbers, n_words = is_number[:, numeric].sum(axis=1), words[:, numeric].sum(axis=1)
    usual = np.median(filled[body])
    like_data = (n_numbers > 0) & (n_numbers >= n_words) & (2 * filled > usual)
    # Lines such as "Exported:, 2024" look like data, but are narrower or set apart from a header below them.
    for i in np.flatnonzero((n_words == numeric.sum()) & (filled >= usual) & numeric.any()):
        before = filled[:i][like_data[:i]]
        if like_data[i:].sum() >= len(before) and (
            (before < usual).all() or (not filled[i - 1] and len(before) <= 5)
        ):
            like_data[:i] = False
    first = int(like_data.argmax()) if like_data.any() else int(used[-1])
    has_places = any(re.search(r"[.,]0+(e|$)", cell, re.IGNORECASE) for cell in rows[first])  # no name is 1.0
    if (
        like_data.any()
        and not has_places
        and _numbers_are_names(values[first:, numeric], words[first, numeric].any())
    ):
        return Layout(first, first + 1, width)
    # A header has words above the numbers, and names for most columns. A corner cell may be blank.
    above = [
        int(i)
        for i in used[used <= first]
        if (n_words[i] > n_numbers[i] or not numeric.any())
        and 2 * (filled[i] + (not rows[i][0].strip())) > usual
    ]
    if not above:
        while (
            first and (filled[first - 1] == 0 or not n_words[first - 1]) and len(rows[first - 1]) == width > 1
        ):
            if filled[first - 1] == 1 and words[first - 1, 0]:  # a title, not a row that lacks numbers
                break
            first -= 1
        return Layout(None, first, width)

    def merit(i: int) -> tuple[bool, int, bool, int]:
        names = {cell.strip() for cell in rows[i]} - {"", "#"}
        touches_data = bool(filled[i:first].all()) and not rows[i][0].rstrip().endswith(":")
        # Of two full rows, the second gives units. In a single column, the first is a title.
        return len(names) <= max(width, filled[body].max()), len(names), touches_data, i if width == 1 else -i

    header = max(above, key=merit) if numeric.any() else above[0]
    return Layout(header, header + 1, width)


def _numbers_are_names(values: np.ndarray, has_word: bool) -> bool:
    """Whether the first row is a header such as 0,1,2 or id,2019,2020, or a row of wavelengths."""
    names, below = values[0][~np.isnan(values[0])], values[1:][:, ~np.isnan(values[0])]
    with np.errstate(invalid="ignore", over="ignore"):
        steps, steps_below = np.diff(names), np.diff(below, axis=1)
    if not np.isfinite(names).all() or not (steps > 0).all() or not len(below):
        return False
    unlike_data = bool((np.floor(below) < below).any() and (np.floor(names) == names).all())
    if len(names) == 1:
        return unlike_data and names[0] == 0 and np.nanmean(np.floor(below) < below) > 0.9
    rising_below = (steps_below > 0).all(axis=1).mean()
    if (steps == 1).all() and (names[0] == 0 or 1900 <= names[0] <= 2100):
        return (
            bool(unlike_data or names[0] > 0 or len(names) >= 4)
            and (steps_below == 1).all(axis=1).mean() < 0.05
        )
    even = len(names) >= 3 and np.allclose(steps, steps[0]) and (unlike_data or len(names) >= 8)
    return bool(even or ((has_word or len(names) >= 12) and rising_below < 0.1))


def data_rows(
    body: pl.DataFrame, header: Sequence[str] | None, is_short: np.ndarray, *, is_last: bool = True
) -> tuple[np.ndarray, list[str]]:
    """Which rows of `body` are neither the header again nor below the table, and notes on the others."""
    keep = ~header_repeats(body, header)
    notes = [] if keep.all() else ["Skipped repeats of the header."]
    if is_last and body.width > 1:
        end, below = _table_end(body, is_short)
        keep[end:], notes = False, notes + below
    return keep, notes


def source_of_rows(
    rows: pl.DataFrame, header: Sequence[str] | None, dialect: Dialect, notes: Sequence[str]
) -> Source:
    """The last steps for a whole text or sheet: its names, its decimal mark and its totals."""
    cells, typed = named(rows, header)
    check_shape(*cells.shape)
    dialect = with_decimal(dialect, signs := glance_at(cells))
    totals, more = total_rows(cells, signs, [lambda: cells], dialect)
    return Source(without_rows(cells, totals), (*notes, *more), header=typed, dialect=dialect)


def without_rows(cells: pl.DataFrame, rows: np.ndarray) -> pl.DataFrame:
    return cells.filter(~np.isin(np.arange(len(cells)), rows)) if len(rows) else cells


def header_repeats(body: pl.DataFrame, header: Sequence[str] | None) -> np.ndarray:
    """Whether each row is the header again, as in files that were joined end to end."""
    repeats = np.zeros(len(body), dtype=bool)
    if header is not None and len(body) and body.width > 1:
        last = max(j for j, cell in enumerate(header) if cell.strip() or j == 0)
        for i in (body[:, last] == header[last]).arg_true():
            repeats[i] = _cells(body, i)[: len(header)] == list(header)
    return repeats


def _table_end(body: pl.DataFrame, is_short: np.ndarray) -> tuple[int, list[str]]:
    """How many rows come before any footnotes, and a note on those."""
    end = len(body)
    if end and not "".join(_cells(body, end - 1)).strip():
        end = int(np.flatnonzero(np.r_[True, ~blank_rows(body).to_numpy()])[-1])
    start = max(1, end - TAIL_ROWS)
    tail = [[cell or "" for cell in row] for row in body[start:end].rows()]
    if not tail or sum(cell[-1:].isdecimal() for cell in tail[-1]) > 2:  # a row of data
        return end, []
    values, words = cell_numbers(tail)
    n_words, n_numbers = words.sum(axis=1), (~np.isnan(values)).sum(axis=1)
    is_blank = np.array([not "".join(row).strip() for row in tail])
    is_remark = np.array([row[0].startswith("#") or row[0].rstrip().endswith(":") for row in tail])
    is_lone_text = is_short[start:end] & (n_words == 1) & (n_numbers == 0) & words[:, 0]
    is_footnote = ((n_words <= 2) & (n_numbers == 0)) | (
        words[:, 0] & (n_numbers <= 1) & (is_short[start:end] | (is_remark & (body.width > 2)))
    )
    # A row without numbers may be data, unless a blank row or its own form sets it apart.
    is_apart = is_blank | (is_remark & (n_numbers == 0)) | is_lone_text
    if not len(cut := np.flatnonzero(np.logical_and.accumulate(is_footnote[::-1])[::-1] & is_apart)):
        return end, []
    skipped = [" ".join(row).split() for row in tail[cut[0] :] if "".join(row).strip()]
    note = f'Skipped {counted(len(skipped), "row")} below the table, from "{shown(skipped[0][0], 20)}".'
    return start + int(cut[0]), [note]


def _cells(body: pl.DataFrame, row: int) -> list[str]:
    return [cell or "" for cell in body.row(row)]


def blank_rows(body: pl.DataFrame) -> pl.Series:
    """The rows without a filled cell. Most tables are cleared by their first column."""
    blank = pl.repeat(True, len(body), eager=True)
    for column in body:
        blank &= column.str.strip_chars().fill_null("") == ""
        if not blank.any():
            break
    return blank


def margins(body: pl.DataFrame, header: Sequence[str] | None) -> slice:
    """The columns between any margins that have neither a name nor a cell."""
    names = (*(header or ()), *[""] * body.width)
    used = [j for j in range(body.width) if names[j].strip() or body.to_series(j).count()] or [0]
    return slice(used[0], used[-1] + 1)


def named(
    body: pl.DataFrame, header: Sequence[str] | None, inside: slice | None = None
) -> tuple[pl.DataFrame, tuple[str, ...] | None]:
    """The columns `inside` the margins under tidy names, and the names as typed."""
    names, columns = (*(header or ()), *[""] * body.width), body.get_columns()
    inside = inside or margins(body, header)
    tidy = positions(len(columns[inside])) if header is None else unique_names(names[inside])
    frame = pl.DataFrame(columns[inside])
    frame.columns = list(tidy)
    return frame, None if header is None else names[inside]


def layout_notes(layout: Layout, rows: Sequence[Sequence[str]]) -> list[str]:
    titles = sum(bool("".join(row).strip()) for row in rows[: layout.start - (layout.header is not None)])
    notes = [f"Skipped {counted(titles, 'row')} above the table."] if titles else []
    if layout.header is None:
        notes.append("There is no header row, so the columns are numbered from 0.")
    elif not any(letter.isalpha() for cell in rows[layout.header] for letter in cell):
        notes.append("The first row was read as the columns' names. If it is data, set --header-row to 0.")
    return notes
