"""The one step from what people have to the numbers that are clustered."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any

import numpy as np

from whichk.data.columns.adopt import adopted, names_like
from whichk.data.columns.arrays import as_floats, take_columns
from whichk.data.columns.decide import JUDGED_ROWS, with_codes, with_kinds
from whichk.data.columns.features import read_features, with_categories, without_codes
from whichk.data.columns.missing import Missing, empty_rows
from whichk.data.columns.notes import on_codes, on_columns
from whichk.data.columns.overrides import Overrides
from whichk.data.columns.schema import Schema
from whichk.data.columns.selection import select, without
from whichk.data.columns.weights import checked_weights
from whichk.data.files import source_of
from whichk.data.source import Source, is_sparse, positions, unique_names
from whichk.data.streams.rows import StreamRows
from whichk.data.streams.stream import Stream
from whichk.engines.rows import ArrayRows, Rows
from whichk.engines.threads import Workers
from whichk.wording import counted, listed, shown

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
    overrides: Overrides = field(default_factory=Overrides)
    lacks: Missing = field(default_factory=Missing)  # of rows in memory
    is_adopted: bool = False  # whether the schema is an earlier model's, to which a sample may only add codes

    @property
    def notes(self) -> tuple[str, ...]:
        """What was done to the input. What a stream lacks is known only after a pass over its rows."""
        if isinstance(rows := self.rows, StreamRows):
            lacking = rows.notes()
        else:
            lacking = self.lacks.notes(self.schema, isinstance(rows, ArrayRows) and is_sparse(rows.values))
        return (*self.first_notes, *lacking, *on_codes(self.schema, self.overrides))

    def settled_by(self, sample: Any) -> "Table":
        """With the kinds and codes that a sample shows, where `prepare` had only a glance at the rows.

        The sample keeps far-off rows, and is the same from memory, files and a cluster. If it shows a new
        code, the table gets other `rows`, and the sample has to be drawn again.
        """
        rows, lacks = self.rows, self.lacks
        is_judged = isinstance(rows, ArrayRows) and rows.n_rows <= JUDGED_ROWS and not self.is_adopted
        if is_judged or is_sparse(sample):
            return self
        schema = with_codes(self.schema, sample, self.overrides)
        schema = schema if self.is_adopted else with_kinds(schema, sample, self.overrides)
        is_read_alike = (schema.codes, schema.coordinates) == (self.schema.codes, self.schema.coordinates)
        if not is_read_alike and isinstance(rows, StreamRows):
            rows = rows.read_as(schema)
        elif not is_read_alike and isinstance(rows, ArrayRows):
            values, missing = without_codes(rows.values, lacks.missing, schema)
            rows = replace(rows, values=values)
            lacks = Missing(missing, int(empty_rows(values, missing).sum()), lacks.words)
        return replace(self, rows=rows, schema=schema, lacks=lacks)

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

            frame = whole_column(self.aside, self.aside.names[self.schema.inputs.index(name)])
            frame.columns = [name]
        else:
            frame = pick(self.aside, [left_out.index(name)], [name])
        reading = read_columns(frame, self.aside)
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
    kinds: Mapping[Any, str] | None = None,
    missing: Any = None,
    column_weights: Mapping[Any, float] | None = None,
    feature_names: Iterable[Any] | None = None,
    sample_weight: Any = None,
    known: Schema | None = None,
    as_given: bool = False,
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
    kinds, missing, column_weights, feature_names : as for `choose_k`
    sample_weight : array of shape (n_rows,) or a column's name, optional
    known : the schema of an earlier model, to be followed
    as_given : take every number as it is, and give the columns no kinds
    workers : for any pass that deciding about a stream takes

    Examples
    --------
    >>> prepare({"id": [1, 2, 3], "price": ["$1,200.50", "n/a", "$80"]}).rows.values.ravel().tolist()
    [1200.5, nan, 80.0]
    """
    source = source_of(X)
    names = _names(source, feature_names)
    names = names_like(known, names) if known else names
    overrides = Overrides.checked(
        kinds, missing, column_weights, lambda key, argument: _find(key, names, argument)
    )
    overrides = replace(overrides, as_given=as_given)
    left_out = dict.fromkeys(_find(exclude, names, "exclude"), EXCLUDED)
    if isinstance(sample_weight, str):
        name = _find(sample_weight, names, "sample_weight")[0]
        left_out[name], sample_weight = WEIGHTS, source.names[names.index(name)]
    if forced := columns is not None:
        left_out = (
            dict.fromkeys(set(names).difference(_find(columns, names, "columns")), NOT_CHOSEN) | left_out
        )
    schema = without(Schema(names, names), left_out)
    notes: list[str] = []
    if known:
        schema = adopted(known, schema, overrides, source, forced=forced)
        overrides = Overrides(codes={name: schema.codes.get(name, ()) for name in schema.declared_codes})
    if isinstance(source, Stream):
        if not known:
            schema, notes = _select_from_stream(
                source, schema, overrides, workers or Workers(), forced=forced
            )
        rows = StreamRows(source, schema, sample_weight, workers)
        return Table(
            rows,
            schema,
            (*source.notes, *on_columns(schema), *notes),
            source,
            overrides,
            is_adopted=bool(known),
        )
    if known:
        values, words = read_features(schema, source)
        lacks = Missing(as_floats(values)[1], 0, words)
    else:
        schema, values, lacks, notes = select(source, schema, overrides, forced=forced)
    empty = empty_rows(values, lacks.missing)
    if isinstance(sample_weight, str):
        column = read_features(Schema(source.names, (sample_weight,)), source)[0]
        sample_weight = (column.toarray() if is_sparse(column) else column)[:, 0]
    weights = None if sample_weight is None else checked_weights(sample_weight, values.shape[0], empty)
    return Table(
        ArrayRows(values, weights),
        schema,
        (*source.notes, *on_columns(schema), *notes),
        _aside(source, schema),
        overrides,
        lacks._replace(n_empty=int(empty.sum())),
        is_adopted=bool(known),
    )


def rows_of(schema: Schema, X: Any) -> Rows:
    """The features of new rows. Columns match by name, or by position where either side has none."""
    source = source_of(X)
    return (
        StreamRows(source, schema)
        if isinstance(source, Stream)
        else ArrayRows(read_features(schema, source)[0])
    )


def _select_from_stream(
    stream: Stream, schema: Schema, overrides: Overrides, workers: Workers, *, forced: bool
) -> tuple[Schema, list[str]]:
    """From the glance, and a pass over just those columns that it leaves in doubt."""
    from whichk.data.columns.frames import levels_of
    from whichk.data.streams import survey

    own_name = dict(zip(schema.inputs, stream.names, strict=True))
    glance = survey.with_rare_values(stream, [own_name[name] for name in schema.columns], workers)
    schema, _, _, notes = select(glance, schema, overrides, forced=forced)
    if schema.levels:
        columns = survey.categories_of(stream, [own_name[name] for name in schema.levels], workers)
        levels = {
            name: levels_of(with_categories(column.alias(name).to_frame(), schema)[name])
            for name, column in zip(schema.levels, columns, strict=True)
        }
        schema = replace(schema, levels=levels)
    return schema, notes


def _names(source: Source, given: Iterable[Any] | None) -> tuple[str, ...]:
    if given is None:
        return source.names
    if source.names != positions(len(source.names)):
        raise ValueError("feature_names is for a matrix, but the columns of X have names already.")
    if len(names := tuple(unique_names(as_several(given)))) != len(source.names):
        raise ValueError(
            f"feature_names has {len(names):,}, but X has {counted(len(source.names), 'column')}."
        )
    return names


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
    places = [j for j, name in enumerate(schema.inputs) if name in schema.left_out]
    if source.is_frame:
        return Source(source.table[[source.names[j] for j in places]], dialect=source.dialect)
    return Source(take_columns(source.table, places))
