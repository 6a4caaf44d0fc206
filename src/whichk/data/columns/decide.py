"""Where each column gets its kind: from what the user said, else its values, else its name."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from whichk.data.columns import codes, roles
from whichk.data.columns import kinds as kind
from whichk.data.columns.overrides import Overrides
from whichk.data.columns.schema import Schema
from whichk.data.columns.shared import rating_scales, series

JUDGED_ROWS = 20_000
KIND_BY_REASON = {
    roles.TEXT: kind.CATEGORY,
    roles.MOSTLY_TEXT: kind.CATEGORY,
    roles.EARLIER_ANSWER: kind.CATEGORY,
    roles.IDENTIFIER: kind.IDENTIFIER,
    roles.ROW_NUMBER: kind.IDENTIFIER,
    roles.DATE: kind.DATE,
    roles.YEAR: kind.DATE,
}


def with_codes(schema: Schema, values: Any, overrides: Overrides) -> Schema:
    """`schema` with the codes for missing that `values` show, in the columns that the user left open."""
    if overrides.other_codes is not None or not isinstance(values, np.ndarray):
        return schema
    found = {schema.features[j]: own for j, own in codes.recognised(_judged(values)).items()}
    return _with_more_codes(schema, found, overrides)


def with_kinds(schema: Schema, values: Any, overrides: Overrides) -> Schema:
    """`schema` with its kinds, places and shared scales, by its features' `values`.

    Declared kinds stand, as do dates and identifiers, which take more than a sample to tell.
    """
    left_out = {name: KIND_BY_REASON[why] for name, why in schema.left_out.items() if why in KIND_BY_REASON}
    known = {name: own for name, own in schema.kinds.items() if own in (kind.DATE, kind.IDENTIFIER)}
    known |= dict.fromkeys(schema.levels, kind.CATEGORY) | overrides.kinds
    if not isinstance(values, np.ndarray):
        usual = kind.AMOUNT if values.data.min(initial=0) >= 0 else kind.MEASUREMENT
        return replace(schema, kinds=dict.fromkeys(schema.columns, usual) | left_out | known)
    values, names = _judged(values), schema.features
    found, small = kind.kinds_of(values)
    coordinates = kind.coordinate_pairs(values, names, known) if schema.named or known else ()
    kinds = dict(zip(names, found, strict=True)) | left_out | known
    kinds |= {name: kind.COORDINATE for pair in coordinates for name in pair}
    kinds = {name: kinds[name] for name in schema.inputs if name in kinds}
    by_feature = np.array([kinds[name] for name in schema.columns])[schema.sources]
    ratings = {j: levels for j, levels in small.items() if by_feature[j] == kind.RATING}
    is_smooth = np.isin(by_feature, (kind.AMOUNT, kind.MEASUREMENT))
    long = [
        j for j in np.flatnonzero(by_feature == kind.RATING).tolist() if j not in small
    ]  # as declared, such as 0 to 100
    shared = sorted([*[long] * (len(long) > 1), *rating_scales(ratings), *series(values, names, is_smooth)])
    for scale in shared:  # an amount at most hours is one at all of them
        if is_smooth[scale[0]]:
            is_amount = (by_feature[scale] == kind.AMOUNT).mean() > 0.5 and np.nanmin(values[:, scale]) >= 0
            usual = kind.AMOUNT if is_amount else kind.MEASUREMENT
            kinds |= {names[j]: usual for j in scale if names[j] not in known}
    shared_scales = tuple(tuple(names[j] for j in sorted(scale)) for scale in shared)
    weights = dict(schema.weights)
    for pair in coordinates:  # a place has one weight, by whichever half it was named
        if len(given := {weights[name] for name in pair if name in weights}) > 1:
            raise ValueError(f"{pair[0]} and {pair[1]} are one place, so they need the same weight.")
        weights |= {name: weight for weight in given for name in pair}
    schema = replace(
        schema, kinds=kinds, weights=weights, coordinates=coordinates, shared_scales=shared_scales
    )
    return _with_more_codes(schema, dict(codes.nowhere(values, schema)), overrides)


def _judged(values: np.ndarray) -> np.ndarray:
    """Of a larger table, only a first guess is wanted: its sample settles the matter."""
    return values[:: -(-len(values) // JUDGED_ROWS)]


def _with_more_codes(schema: Schema, found: Mapping[str, tuple[float, ...]], overrides: Overrides) -> Schema:
    more = {
        name: tuple(sorted({*own, *schema.codes.get(name, ())}))
        for name, own in found.items()
        if overrides.codes_for(name) is None
    }
    return replace(schema, codes=schema.codes | more) if more else schema
