"""Tables in JSON."""

import json
import re
from typing import Any

import polars as pl

COMMENT = r"(?://|#|```).*"


def is_json(text: str) -> bool:
    """Whether it opens with an object or an array, rather than with a header such as `[mm],[kg]`."""
    return bool(re.match(rf'(?:\s|{COMMENT})*+(\{{\s*["}}]|\[\s*([\[{{]|[-\d][^\]\n]*\]\s*(\n|$)))', text))


def read_json(text: str, name: str) -> Any:
    """JSON Lines, or one JSON array, of objects or of rows."""
    if re.match(r"\s*\{", text):
        try:
            return pl.read_ndjson(text.encode(), infer_schema_length=None)
        except pl.exceptions.PolarsError:
            pass  # NaN, Infinity and objects over several lines are left to the standard reader
    decoder, gap, items, at = json.JSONDecoder(), re.compile(rf"(?:[\s,]|{COMMENT})*+"), [], 0
    try:
        while (at := gap.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            item, at = decoder.raw_decode(text, at)
            items.append(item)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"Line {error.lineno:,} of {name} is not valid JSON: {error.msg}. Mend or remove it."
        ) from error
    except RecursionError as error:
        raise ValueError(f"{name} is nested too deeply to be a table.") from error
    items = items[0] if len(items) == 1 and isinstance(items[0], list) else items
    if len({isinstance(item, dict) for item in items}) > 1:
        raise ValueError(f"{name} mixes JSON objects with other values. Give one object for each row.")
    return items
