"""The notes on which columns were used, and what each was taken for."""

from collections.abc import Iterator, Mapping

from whichk.data.columns.overrides import Overrides
from whichk.data.columns.schema import Schema
from whichk.wording import column_label, counted, listed


def reasons_text(reasons: Mapping[str, str]) -> str:
    """Such as "species, island (text); year (year)"."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        by_reason.setdefault(reason, []).append(column_label(name))
    return "; ".join(f"{listed(names)} ({reason})" for reason, names in by_reason.items())


def on_columns(schema: Schema) -> Iterator[str]:
    used = counted(len(schema.columns), "column")
    yield f"Used {used}: {listed(schema.columns)}." if schema.named or schema.left_out else f"Used {used}."
    if schema.left_out:
        yield f"Left out {reasons_text(schema.left_out)}."
    if units := [f"{column_label(name)} ({unit})" for name, unit in schema.units.items()]:
        yield f"Read as numbers without their unit: {listed(units)}."
    if schema.levels:
        encoded = [
            f"{column_label(name)} ({counted(len(levels), 'value')})"
            for name, levels in schema.levels.items()
        ]
        yield f"One-hot encoded, each with the weight of one column: {listed(encoded)}."


def on_kinds(schema: Schema) -> Iterator[str]:
    kinds = {name: schema.kinds[name] for name in schema.columns}
    if len(kinds) > 1 and len(only := set(kinds.values())) == 1:
        yield f"The kind of every column: {only.pop()}."
    else:
        yield f"The kind of each column: {reasons_text(kinds)}."
    if weights := {name: f"{weight:g}" for name, weight in schema.weights.items()}:
        yield f"Column weights: {reasons_text(weights)}. Each other column counts once."


def on_codes(schema: Schema, overrides: Overrides) -> Iterator[str]:
    codes = {name: ", ".join(f"{code:.12g}" for code in own) for name, own in schema.codes.items()}
    if found := {name: text for name, text in codes.items() if overrides.codes_for(name) is None}:
        yield (
            f"Read as codes for a missing value, as they lie far outside the rest: {reasons_text(found)}. "
            "If they are real values, use --missing none (missing=[] in Python)."
        )
    if asked := {name: text for name, text in codes.items() if name not in found}:
        yield f"Read as codes for a missing value, as you asked: {reasons_text(asked)}."
