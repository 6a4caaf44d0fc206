"""New rows, read as a schema says."""

from typing import Any

from whichk.data.columns.arrays import as_floats, take_columns
from whichk.data.columns.missing import Words
from whichk.data.columns.schema import Schema
from whichk.data.source import Source


def read_features(schema: Schema, source: Source) -> tuple[Any, dict[str, Words]]:
    """The features of every row of `source`, with NaN for a missing cell; and any words among them."""
    places = schema.places(source.names)
    if not source.is_frame and not schema.levels:
        return as_floats(take_columns(source.table, places))[0], {}
    from whichk.data.columns.frames import features, pick, read_columns

    frame = pick(source, places, schema.columns)
    reading = read_columns(frame.drop(schema.levels), source, known=schema)
    return as_floats(features(frame, reading.numbers, schema.levels))[0], reading.words
