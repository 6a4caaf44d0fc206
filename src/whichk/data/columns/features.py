"""New rows, read as a schema says."""

from collections.abc import Container
from typing import TYPE_CHECKING, Any

from whichk.data.columns.arrays import as_floats, take_columns
from whichk.data.columns.codes import blanked
from whichk.data.columns.missing import Words
from whichk.data.columns.schema import Schema
from whichk.data.source import Source, is_sparse, nameless

if TYPE_CHECKING:
    import numpy as np
    import polars as pl


def read_features(schema: Schema, source: Source) -> tuple[Any, dict[str, Words]]:
    """The features of every row of `source`, with NaN for a missing value; and any words among them."""
    places = schema.places(source.names)
    if not source.is_frame and not schema.levels:
        return without_codes(*as_floats(take_columns(source.table, places)), schema)[0], {}
    from whichk.data.columns.frames import features, pick, read_columns

    frame = with_categories(pick(source, places, schema.columns), schema)
    reading = read_columns(all_but(frame, schema.levels), source, known=schema)
    cells = features(frame, reading.numbers, schema.levels)
    return without_codes(*as_floats(cells), schema)[0], reading.words


def without_codes(values: Any, missing: "np.ndarray", schema: Schema) -> tuple[Any, "np.ndarray"]:
    """What `as_floats` gave, once the schema's codes are missing too."""
    if (cleared := blanked(values, schema)) is values:
        return values, missing
    cleared, now_missing = as_floats(cleared)
    return cleared, now_missing + is_sparse(cleared) * missing  # its missing values had become 0


def all_but(frame: "pl.DataFrame", names: Container[str]) -> "pl.DataFrame":
    """Unlike `drop`, this needs no threads, which a forked process lacks."""
    return type(frame)({column.name: column for column in frame.get_columns() if column.name not in names})


def with_categories(frame: "pl.DataFrame", schema: Schema) -> "pl.DataFrame":
    """`frame` with each declared category as text, in which 3.0 is 3 however it was stored, and no code."""
    import polars as pl

    from whichk.data.columns.frames import categories

    def as_text(column: pl.Series) -> pl.Series:
        text = nameless(categories(column)).str.replace(r"^(-?\d+)\.0+$", "${1}")
        is_code = text.cast(pl.Float64, strict=False).is_in(schema.codes.get(column.name, ()))
        return text.set(is_code.fill_null(False), None)

    if not (names := set(schema.declared).intersection(schema.levels)):
        return frame
    return pl.DataFrame(
        {each.name: as_text(each) if each.name in names else each for each in frame.get_columns()}
    )
