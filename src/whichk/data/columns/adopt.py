"""An earlier model's decisions about its columns, carried over to a new table."""

from dataclasses import replace

from whichk.data.columns.decide import with_kinds
from whichk.data.columns.features import read_features
from whichk.data.columns.kinds import COORDINATE, MEASUREMENT
from whichk.data.columns.overrides import Overrides
from whichk.data.columns.schema import Schema
from whichk.data.source import Source
from whichk.wording import column_label

NOT_IN_MODEL = "not in the model"


def names_like(known: Schema, names: tuple[str, ...]) -> tuple[str, ...]:
    """A table's `names`, with the model's own for the columns that it uses."""
    own = dict(zip(known.places(names), known.columns, strict=True))
    if known.named or set(names) == set(known.inputs):
        return tuple(own.get(j, name) for j, name in enumerate(names))
    if len(names) != len(known.inputs):
        raise ValueError(f"To refit a model without column names, give all {len(known.inputs):,} columns.")
    return known.inputs


def adopted(known: Schema, asked: Schema, overrides: Overrides, source: Source, *, forced: bool) -> Schema:
    """`known` for the table of `asked`, which holds what the user chose. That must agree with the model."""
    used, known = set(known.columns), known if known.kinds else _with_plain_kinds(known, source)
    given = {
        name: own
        for name in known.columns
        if name not in known.levels and (own := overrides.codes_for(name)) is not None
    }
    contradicted = {
        "columns": set(asked.columns) ^ used if forced else (),
        "exclude or sample_weight": used - set(asked.columns),
        "kinds": [name for name, kind in overrides.kinds.items() if known.kinds.get(name) != kind],
        "column_weights": [
            name for name, weight in overrides.weights.items() if known.weights.get(name, 1) != weight
        ],
        "missing": [name for name in given if not set(given[name]).issuperset(known.codes.get(name, ()))],
    }
    for option, names in contradicted.items():
        if names:
            raise contradiction(f"{option} would change {column_label(min(names))}")
    reasons = known.left_out | asked.left_out
    left_out = {name: reasons.get(name, NOT_IN_MODEL) for name in asked.inputs if name not in used}
    kinds = {name: known.kinds[name] for name in asked.inputs if name in known.kinds}
    codes = known.codes | {name: own for name, own in given.items() if own}
    closed = tuple(dict.fromkeys([*known.declared_codes, *given]))
    return replace(
        known, inputs=asked.inputs, left_out=left_out, kinds=kinds, codes=codes, declared_codes=closed
    )


def _with_plain_kinds(known: Schema, source: Source) -> Schema:
    """A model of format version 1 has no kinds or codes, and took a place for two measurements."""
    kinds = with_kinds(known, read_features(known, source)[0], Overrides()).kinds
    kinds |= {name: MEASUREMENT for name, kind in kinds.items() if kind == COORDINATE}
    return replace(known, kinds=kinds, declared_codes=known.columns)


def contradiction(change: str) -> ValueError:
    return ValueError(
        f"A refit keeps the earlier model's columns, scaling and k, but {change}. "
        "Leave that option out, or start afresh without the model."
    )
