"""Which columns are data, and those as numbers. Every kind of input comes through here."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from whichk.data.columns import roles
from whichk.data.columns.arrays import as_floats, take_columns
from whichk.data.columns.decide import KIND_BY_REASON, with_codes, with_kinds
from whichk.data.columns.features import all_but, with_categories, without_codes
from whichk.data.columns.kinds import CATEGORY, COORDINATE, DATE, IDENTIFIER, YES_NO
from whichk.data.columns.missing import Missing, Words
from whichk.data.columns.notes import reasons_text
from whichk.data.columns.overrides import Overrides
from whichk.data.columns.schema import Schema
from whichk.data.errors import OptionError
from whichk.data.source import Source, is_sparse
from whichk.wording import column_label, shown


class Selection(NamedTuple):
    schema: Schema
    values: Any
    lacks: Missing
    notes: list[str]  # on how text was read


def select(source: Source, schema: Schema, overrides: Overrides, *, forced: bool) -> Selection:
    """Of the columns that `schema` still has. `forced` columns all stay, whatever they look like."""
    if not forced:
        kinds = {name: overrides.kinds[name] for name in schema.columns if name in overrides.kinds}
        schema = without(schema, {name: kind for name, kind in kinds.items() if kind in (DATE, IDENTIFIER)})
    declared = tuple(name for name in schema.columns if name in overrides.kinds)
    known = {name: overrides.kinds[name] for name in declared}
    given = {name: codes for name in schema.columns if (codes := overrides.codes_for(name))}
    closed = tuple(name for name in schema.columns if overrides.codes_for(name) is not None)
    schema = replace(schema, declared=declared, kinds=known, codes=given, declared_codes=closed)
    if is_sparse(source.table) and not {CATEGORY, COORDINATE}.isdisjoint(known.values()):
        raise ValueError("A sparse matrix holds no categories or coordinates. Give those in a data frame.")
    places = [j for j, name in enumerate(schema.inputs) if name not in schema.left_out]
    notes: list[str] = []
    words: dict[str, Words] = {}
    if source.is_frame or CATEGORY in known.values():
        schema, cells, words, notes = _from_frame(source, places, schema, forced=forced)
    else:
        cells = take_columns(source.table, places)
    values, missing = as_floats(cells)
    if overrides.as_given:
        _check_filled(schema, (missing == values.shape[0]) & (not is_sparse(values)))
        return Selection(schema, values, Missing(missing, 0, words), notes)
    schema = with_codes(schema, values, overrides)
    values, missing = without_codes(values, missing, schema)
    if not is_sparse(values):
        schema, values, missing = _measurements(schema, values, missing, forced=forced)
    schema = with_kinds(replace(schema, weights=_weights(schema, overrides)), values, overrides)
    if schema.coordinates:
        values, missing = without_codes(values, missing, schema)
    return Selection(schema, values, Missing(missing, 0, words), notes)


def without(schema: Schema, reasons: dict[str, str]) -> Schema:
    """`schema` with more columns left out, as long as one remains."""
    if not reasons:
        return schema
    reasons = schema.left_out | reasons
    left_out = {name: reasons[name] for name in schema.inputs if name in reasons}
    if len(left_out) == len(schema.inputs):
        raise OptionError(
            f"No column is left to cluster: {reasons_text(left_out)}. Chosen text is read as categories.",
            "Choose the columns to use",
            "columns",
            schema.inputs,
        )
    by_name: dict[str, Any] = {
        part: {name: entry for name, entry in getattr(schema, part).items() if name not in left_out}
        for part in ("spellings", "units", "codes")
    }
    columns = tuple(name for name in schema.columns if name not in left_out)
    return replace(schema, columns=columns, left_out=left_out, **by_name)


def _from_frame(
    source: Source, places: list[int], schema: Schema, *, forced: bool
) -> tuple[Schema, np.ndarray, dict[str, Words], list[str]]:
    from whichk.data.columns.dates import ORDERS
    from whichk.data.columns.frames import features, levels_of, pick, read_columns

    frame, known = pick(source, places, schema.columns), schema.kinds
    categories = [name for name in known if known[name] == CATEGORY]
    reading = read_columns(all_but(frame, categories), source, forced=forced)
    others = dict(reading.others)
    # Dates and zero-padded codes are numbers only for a user who wants them.
    if not forced and (wanted := [name for name in others if name in known]):
        again = read_columns(all_but(frame, set(frame.columns).difference(wanted)), source, forced=True)
        others = {name: why for name, why in others.items() if name not in again.numbers}
        for part in ("numbers", "spellings", "units", "words"):
            getattr(reading, part).update(getattr(again, part))
    dates = {name: DATE for name in reading.numbers if reading.spellings.get(name) in ORDERS}
    categories += [name for name in others if forced or name in known]
    schema = replace(schema, spellings=reading.spellings, units=reading.units, kinds=dates | known)
    frame = with_categories(frame, replace(schema, levels=dict.fromkeys(categories, ())))
    levels = {name: levels_of(frame[name]) for name in schema.columns if name in categories}
    for name in levels:
        _check_levels(name, levels[name], known.get(name, CATEGORY))
    unused = {name: reason for name, reason in others.items() if name not in levels}
    schema = without(replace(schema, levels=levels), unused)
    return schema, features(all_but(frame, unused), reading.numbers, levels), reading.words, reading.notes


def _check_levels(name: str, levels: tuple[str, ...], kind: str) -> None:
    if not levels:
        _refuse_empty(name)
    if kind not in (CATEGORY, IDENTIFIER) and not (kind == YES_NO and len(levels) <= 2):
        raise ValueError(
            f'{column_label(name)} holds text, such as "{shown(levels[0], 20)}", so it cannot be of the kind '
            f"{kind}. Make it a category, or leave it out."
        )


def _measurements(
    schema: Schema, values: np.ndarray, missing: np.ndarray, *, forced: bool
) -> tuple[Schema, np.ndarray, np.ndarray]:
    """Without the numeric columns that are no measurements. One that the user wants stays, with its kind."""
    reasons = roles.not_measurements(values, schema.features, missing, named=schema.named)
    wanted = np.zeros(len(missing), bool) | forced
    wanted[schema.features_of(schema.declared)] = True
    _check_filled(schema, wanted & (missing == len(values)))
    if not reasons:
        return schema, values, missing
    suspects = [j for j, name in enumerate(schema.features) if name in reasons]
    found = {
        schema.features[j]: KIND_BY_REASON.get(reasons[schema.features[j]]) for j in suspects if wanted[j]
    }
    schema = replace(schema, kinds={name: kind for name, kind in found.items() if kind} | schema.kinds)
    if not (dropped := {j: schema.features[j] for j in suspects if not wanted[j]}):
        return schema, values, missing
    if not schema.named:
        fill = {name: _mean(values[:, j]) for j, name in dropped.items() if missing[j] < len(values)}
        schema = replace(schema, fill=fill)
    keep = [j for j in range(len(missing)) if j not in dropped]
    schema = without(schema, {name: reasons[name] for name in dropped.values()})
    return schema, take_columns(values, keep), missing[keep]


def _weights(schema: Schema, overrides: Overrides) -> dict[str, float]:
    """Those of the columns in use."""
    weights = {name: weight for name, weight in overrides.weights.items() if name not in schema.left_out}
    for name, weight in overrides.weights.items():
        if weight and name not in overrides.kinds and schema.left_out.get(name) in KIND_BY_REASON:
            raise ValueError(
                f"{column_label(name)} has a weight, but was left out ({schema.left_out[name]}). "
                "To use it, give it a kind or name it among the columns."
            )
    if len(weights) == len(schema.columns) and not any(weights.values()):
        raise ValueError("Every column's weight is zero. Give at least one a weight above zero.")
    return weights


def _check_filled(schema: Schema, is_empty: np.ndarray) -> None:
    if is_empty.any():
        _refuse_empty(schema.columns[schema.sources[is_empty.argmax()]])


def _refuse_empty(name: str) -> None:
    raise ValueError(f"There are no values in {column_label(name)}. Leave it out.")


def _mean(column: np.ndarray) -> float:
    return float(np.nanmean(column.astype(float) / 2**64) * 2**64)  # scaled, so that the sum cannot overflow
