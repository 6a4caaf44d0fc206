"""The one step from what people have to the numbers that are clustered."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any

import numpy as np

from whichk.data.columns import roles
from whichk.data.columns.arrays import as_floats, take_columns
from whichk.data.columns.decide import with_kinds
from whichk.data.columns.features import read_features
from whichk.data.columns.missing import Missing, Words, empty_rows
from whichk.data.columns.schema import Schema
from whichk.data.columns.weights import checked_weights
from whichk.data.errors import OptionError
from whichk.data.files import source_of
from whichk.data.source import Source, is_sparse
from whichk.data.streams.rows import StreamRows
from whichk.data.streams.stream import Stream
from whichk.engines.rows import ArrayRows, Rows
from whichk.engines.threads import Workers
from whichk.wording import column_label, counted, listed, shown

Names = str | int | Iterable[str | int]
WEIGHTS, EXCLUDED, NOT_CHOSEN = "weights", "excluded", "not chosen"
MOST_GROUPS = 12  # a numeric column with more values is described by its quarters


@dataclass(frozen=True, eq=False)
class Table:
    """The numbers to cluster, one row for each row of the input, and how they were got."""

    rows: Rows
    schema: Schema
    first_notes: tuple[str, ...]
    aside: Source | None = field(default=None, repr=False)  # the left-out columns: never for a report

    @property
    def notes(self) -> tuple[str, ...]:
        """What was done to the input. What a stream lacks is known only after a pass over its rows."""
        return (*self.first_notes, *(self.rows.notes() if isinstance(self.rows, StreamRows) else ()))

    def groups(self, name: str) -> tuple[tuple[str, ...], np.ndarray]:
        """The values of a left-out column, and each row's index into them (-1 where it has none)."""
        from whichk.data.columns.frames import codes_of, levels_of, pick, read_columns

        left_out = tuple(self.schema.left_out)
        if self.aside is None or str(name) not in left_out:
            raise ValueError(
                f"{name!r} is not one of the left-out columns: {listed(left_out) or 'there are none'}."
            )
        name = str(name)
        if isinstance(self.aside, Stream):
            from whichk.data.streams.survey import whole_column

            frame = whole_column(self.aside, name)
        else:
            frame = pick(self.aside, [left_out.index(name)], [name])
        reading = read_columns(frame, replace(self.aside, separator=None))
        if name not in reading.numbers or reading.spellings.get(name) == "yes/no":
            levels = levels_of(frame[name])
            return levels, codes_of(frame[name], levels)
        known = np.isfinite(values := reading.numbers[name])
        edges = np.unique(values[known])
        levels = tuple(f"{edge:.15g}" for edge in edges[: MOST_GROUPS + 1])
        if len(edges) > MOST_GROUPS:
            edges = np.unique(np.quantile(values[known], [0.25, 0.5, 0.75, 1], method="lower"))
            levels = tuple(f"up to {edge:.6g}" for edge in edges)
        return levels, np.where(known, np.searchsorted(edges, values), -1)


def prepare(
    X: Any,
    *,
    columns: Names | None = None,
    exclude: Names | None = None,
    sample_weight: Any = None,
    workers: Workers | None = None,
) -> Table:
    """Decide which columns of `X` are data, and read them as numbers. `X` is never changed.

    Parameters
    ----------
    X : array, list, data frame, sparse matrix, path, or the result of `read`
    columns : names or positions, optional
        Use just these, whatever they look like. A text column is one-hot encoded.
    exclude : names or positions, optional
        Leave these out too.
    sample_weight : array of shape (n_rows,) or a column's name, optional
    workers : for any pass that deciding about a stream takes

    Examples
    --------
    >>> prepare({"id": [1, 2, 3], "price": ["$1,200.50", "n/a", "$80"]}).rows.values.ravel().tolist()
    [1200.5, nan, 80.0]
    """
    source = source_of(X)
    left_out = dict.fromkeys(_find(exclude, source.names, "exclude"), EXCLUDED)
    chosen = _find(columns, source.names, "columns")
    if isinstance(sample_weight, str):
        sample_weight = _find(sample_weight, source.names, "sample_weight")[0]
        left_out[sample_weight] = WEIGHTS
    if columns is not None:
        left_out = dict.fromkeys(set(source.names).difference(chosen), NOT_CHOSEN) | left_out
    if isinstance(source, Stream):
        schema, notes = _decide_stream(source, left_out, workers or Workers(), forced=columns is not None)
        rows = StreamRows(source, schema, sample_weight, workers)
        return Table(rows, schema, (*source.notes, *_column_notes(schema), *notes), source)
    schema, values, gaps, notes = _decide(source, left_out, forced=columns is not None)
    empty = empty_rows(values, gaps.missing)
    notes += gaps._replace(n_empty=int(empty.sum())).notes(schema, is_sparse(values))
    if isinstance(sample_weight, str):
        column = read_features(Schema(source.names, (sample_weight,)), source)[0]
        sample_weight = (column.toarray() if is_sparse(column) else column)[:, 0]
    weights = None if sample_weight is None else checked_weights(sample_weight, values.shape[0], empty)
    notes = [*source.notes, *_column_notes(schema), *notes]
    return Table(ArrayRows(values, weights), schema, tuple(notes), _aside(source, schema))


def rows_of(schema: Schema, X: Any) -> Rows:
    """The features of new rows. Columns match by name, or by position where either side has none."""
    source = source_of(X)
    return (
        StreamRows(source, schema)
        if isinstance(source, Stream)
        else ArrayRows(read_features(schema, source)[0])
    )


def _decide_stream(
    stream: Stream, left_out: dict[str, str], workers: Workers, *, forced: bool
) -> tuple[Schema, list[str]]:
    """From the glance, and a pass over just those columns that it leaves in doubt."""
    from whichk.data.columns.frames import levels_of
    from whichk.data.streams import survey

    glance = survey.with_rare_values(stream, [name for name in stream.names if name not in left_out], workers)
    schema, _, _, notes = _decide(glance, left_out, forced=forced)
    if schema.levels:
        columns = survey.categories_of(stream, list(schema.levels), workers)
        schema = replace(schema, levels={column.name: levels_of(column) for column in columns})
    return schema, notes


def _decide(
    source: Source, left_out: dict[str, str], *, forced: bool
) -> tuple[Schema, Any, Missing, list[str]]:
    """The schema, its matrix, what that lacks, and notes on how text was read."""
    places = [j for j, name in enumerate(source.names) if name not in left_out]
    schema = _without(Schema(source.names, source.names), left_out)
    notes: list[str] = []
    words: dict[str, Words] = {}
    if source.is_frame:
        from whichk.data.columns.frames import features, levels_of, pick, read_columns

        frame = pick(source, places, schema.columns)
        parsed, others, spellings, notes, words, units = read_columns(frame, source, forced=forced)
        schema = replace(schema, spellings=spellings, units=units)
        if forced:
            schema = replace(schema, levels={name: levels_of(frame[name]) for name in others})
        else:
            schema, frame = _without(schema, others), frame.drop(others)
        values, missing = as_floats(features(frame, parsed, schema.levels))
    else:
        values, missing = as_floats(take_columns(source.table, places))
    if is_sparse(values):
        return with_kinds(schema, values, {}), values, Missing(missing, 0, words), notes
    if forced:
        if len(empty := np.flatnonzero(missing == len(values))):
            raise ValueError(
                f"There are no values in {column_label(schema.features[empty[0]])}. Leave it out."
            )
    elif reasons := roles.not_measurements(values, schema.columns, missing, named=schema.named):
        dropped = {j: name for j, name in enumerate(schema.columns) if name in reasons}
        if not schema.named:
            fill = {name: _mean(values[:, j]) for j, name in dropped.items() if missing[j] < len(values)}
            schema = replace(schema, fill=fill)
        keep = [j for j in range(len(schema.columns)) if j not in dropped]
        schema, values, missing = _without(schema, reasons), take_columns(values, keep), missing[keep]
    return with_kinds(schema, values, {}), values, Missing(missing, 0, words), notes


def _without(schema: Schema, reasons: dict[str, str]) -> Schema:
    """`schema` with more columns left out, as long as one remains."""
    if not reasons:
        return schema
    reasons = schema.left_out | reasons
    left_out = {name: reasons[name] for name in schema.inputs if name in reasons}
    if len(left_out) == len(schema.inputs):
        raise OptionError(
            f"No column is left to cluster: {_reasons(left_out)}. Chosen text is read as categories.",
            "Choose the columns to use",
            "columns",
            schema.inputs,
        )
    columns = tuple(name for name in schema.columns if name not in left_out)
    spellings, units = (
        {name: text for name, text in texts.items() if name not in left_out}
        for texts in (schema.spellings, schema.units)
    )
    return replace(schema, columns=columns, left_out=left_out, spellings=spellings, units=units)


def _mean(column: np.ndarray) -> float:
    return float(np.nanmean(column.astype(float) / 2**64) * 2**64)  # scaled, so that the sum cannot overflow


def as_several(given: Any) -> Iterable[Any]:
    """For an argument that takes one value or several. A string is one."""
    return given if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _find(asked: Names | None, names: tuple[str, ...], argument: str) -> list[str]:
    """The columns meant by names or positions. The name of a nested column means all of its parts."""
    if asked is None:
        return []
    found, present = [], set(names)
    for item in as_several(asked):
        if isinstance(item, bool | np.bool_) or not isinstance(item, str | int | np.integer):
            raise TypeError(f"{argument} takes the names or positions of columns, not {item!r}.")
        name = " ".join(str(item).split())
        if name in present:
            found.append(name)
        elif not isinstance(item, str) and -len(names) <= item < len(names):
            found.append(names[item])
        elif parts := [other for other in names if other.startswith((f"{name}[", f"{name}."))]:
            found += parts
        else:
            lowered = {other.lower(): other for other in names[:5000]}
            close = [] if name.isdecimal() else get_close_matches(name.lower(), lowered, n=1)
            hint = (
                f"Did you mean {shown(lowered[close[0]])}?" if close else f"The columns are {listed(names)}."
            )
            raise ValueError(f"There is no column {item!r} for {argument}. {hint}")
    return found


def _aside(source: Source, schema: Schema) -> Source | None:
    if not schema.left_out or is_sparse(source.table):
        return None
    if source.is_frame:
        return Source(source.table.drop(schema.columns), decimal=source.decimal)
    return Source(take_columns(source.table, [int(name) for name in schema.left_out]))


def _reasons(left_out: dict[str, str]) -> str:
    by_reason: dict[str, list[str]] = {}
    for name, reason in left_out.items():
        by_reason.setdefault(reason, []).append(column_label(name))
    return "; ".join(f"{listed(names)} ({reason})" for reason, names in by_reason.items())


def _column_notes(schema: Schema) -> list[str]:
    used = counted(len(schema.columns), "column")
    notes = [
        f"Used {used}: {listed(schema.columns)}." if schema.named or schema.left_out else f"Used {used}."
    ]
    if schema.left_out:
        notes.append(f"Left out {_reasons(schema.left_out)}.")
    if units := [f"{column_label(name)} ({unit})" for name, unit in schema.units.items()]:
        notes.append(f"Read as numbers without their unit: {listed(units)}.")
    if schema.levels:
        encoded = [
            f"{column_label(name)} ({counted(len(levels), 'value')})"
            for name, levels in schema.levels.items()
        ]
        notes.append(f"One-hot encoded, each with the weight of one column: {listed(encoded)}.")
    return notes
