"""Tables in JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from whichk.data.source import Source, cells_of, unique_names
from whichk.wording import listed, shown

COMMENT = r"(?://|#|```).*"
AS_RECORDS = 'Save it as a list of records, one object for each row: in pandas, orient="records".'
MANY_KEYS = 20  # an object with so many is no mere wrapper
DEEPEST = 4  # objects that are wrapped round the rows


def is_json(text: str) -> bool:
    """Whether it opens with an object or an array, rather than with a header such as `[mm],[kg]`."""
    rows = r'[-\d"][^\]\n]*\]\s*(\n|$)|-?[\d.]+,\s*\n'
    return bool(re.match(rf'(?:\s|{COMMENT})*+(\{{\s*["}}]|\[\s*([\[{{]|{rows}))', text))


def read_json(text: str, name: str) -> Source:
    """JSON Lines, an array of objects or of rows, or one object that holds a table."""
    if re.match(r"\s*\{.*\}\s*\n\s*\{", text):
        try:
            return Source(cells_of(pl.read_ndjson(text.encode(), infer_schema_length=None)))
        except pl.exceptions.PolarsError:
            pass  # NaN, Infinity and objects over several lines are left to the standard reader
    try:
        items, notes = _items(text, name), ()
        table = items[0] if len(items) == 1 and isinstance(items[0], list | dict) else items
        if isinstance(table, dict):
            table, notes = _unwrapped(table, name)
        if isinstance(table, list) and len({isinstance(item, dict) for item in table}) > 1:
            raise ValueError(f"{name} mixes JSON objects with other values. Give one object for each row.")
        return Source(cells_of(table), notes)
    except RecursionError as error:
        raise ValueError(f"{name} is nested too deeply to be a table.") from error


def _items(text: str, name: str) -> list[Any]:
    decoder, between, items, at = json.JSONDecoder(), re.compile(rf"(?:[\s,]|{COMMENT})*+"), [], 0
    try:
        while (at := between.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            item, at = decoder.raw_decode(text, at)
            items.append(item)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"Line {error.lineno:,} of {name} is not valid JSON: {error.msg}. Mend or remove it."
        ) from error
    return items


def _unwrapped(whole: dict[str, Any], name: str) -> tuple[Any, Any]:
    """The rows or columns in a lone object, and notes. Failing those, it is one row."""
    values, names, rows = list(whole.values()), whole.get("columns"), whole.get("data")
    if isinstance(names, list) and _is_rows(rows) and all(len(row) == len(names) for row in rows):  # type: ignore[union-attr]
        return dict(zip(unique_names(names), zip(*rows, strict=True), strict=True)), ()  # type: ignore[misc]
    lists, is_long = dict(_lists_of_rows(whole)), len(whole) >= MANY_KEYS
    if values and all(isinstance(value, dict) for value in values) and (is_long or not lists):
        return _keyed(whole, name)
    if is_long and _are_row_keys(whole):  # one column, or a list of numbers for each row
        return values, ()
    is_columns = bool(values) and all(isinstance(value, list) for value in values)
    if is_columns and len(set(map(len, values))) == 1 and len(lists) < len(values):
        return whole, ()
    if len(lists) > 1:
        longest = max(lists, key=lambda key: len(lists[key]))
        if any(
            10 * len(other) > len(lists[longest])
            for key, other in lists.items()
            if key != longest and _has_numbers(other)
        ):
            raise ValueError(
                f"{name} holds several tables: {listed(list(lists))}. Keep just one list of records."
            )
        lists = {longest: lists[longest]}
    for key, found in lists.items():
        return found, (f'Read the rows under "{shown(key)}", and nothing else of the file.',)
    if is_columns:
        raise ValueError(f"The lists in {name} differ in length, so they are not a table. {AS_RECORDS}")
    return [whole], ()


def _has_numbers(rows: list[Any]) -> bool:
    """Whether it is more than a list of the columns or the like: some row has a number."""
    cells = (cell for row in rows[:20] for cell in (row.values() if isinstance(row, dict) else row))
    return any(type(cell) in (int, float) for cell in cells)


def _is_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict | list) for row in value)


def _lists_of_rows(whole: dict[str, Any], path: str = "", depth: int = 1) -> Iterator[tuple[str, list[Any]]]:
    for key, value in whole.items():
        if _is_rows(value):
            yield path + key, value
        elif isinstance(value, dict) and depth < DEEPEST and not _are_row_keys(value):
            yield from _lists_of_rows(value, f"{path}{key}.", depth + 1)


def _are_row_keys(keyed: dict[str, Any]) -> bool:
    """Row numbers, or dates."""
    return all(key.lstrip("-")[:1].isdecimal() for key in keyed)


def _keyed(whole: dict[str, dict[str, Any]], name: str) -> tuple[Any, Any]:
    """An object of objects: columns with a value for each row's key, or the other way round."""
    inner = {key: None for values in whole.values() for key in values}
    if 4 * sum(map(len, whole.values())) < len(whole) * len(inner) or (
        len(whole) == 1 and not _are_row_keys(inner)
    ):
        return [whole], ()
    if _are_row_keys(whole) != _are_row_keys(inner):
        holds_rows, notes = _are_row_keys(whole), []
    elif max(len(whole), len(inner)) >= 2 * min(len(whole), len(inner)):
        holds_rows = len(whole) > len(inner)
        notes = [
            f"Took the file's {'outer' if holds_rows else 'inner'} keys for the rows, since there are more."
        ]
    else:
        raise ValueError(f"{name} does not show which of its keys are rows, and which columns. {AS_RECORDS}")
    keys = list(whole if holds_rows else inner)
    columns: dict[str, list[Any]] = {
        column: [whole[key].get(column) if holds_rows else whole[column].get(key) for key in keys]
        for column in (inner if holds_rows else whole)
    }
    if not all(key.isdecimal() for key in keys):  # names, which the labels should keep
        columns = {unique_names([*columns, "key"])[-1]: keys, **columns}
    return columns, tuple(notes)
