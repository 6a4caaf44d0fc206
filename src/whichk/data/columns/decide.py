"""Where each column gets its kind: from what the user said, else its values, else its name."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from whichk.data.columns import kinds as kind
from whichk.data.columns import roles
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


def with_kinds(schema: Schema, values: Any, known: Mapping[str, str]) -> Schema:
    """`schema` with its kinds, places and shared scales. `values` are its features; `known` kinds stand."""
    left_out = {name: KIND_BY_REASON[why] for name, why in schema.left_out.items() if why in KIND_BY_REASON}
    known = dict.fromkeys(schema.levels, kind.CATEGORY) | dict(known)
    if not isinstance(values, np.ndarray):
        usual = kind.AMOUNT if values.data.min(initial=0) >= 0 else kind.MEASUREMENT
        return replace(schema, kinds=dict.fromkeys(schema.columns, usual) | left_out | known)
    values, names = values[:: len(values) // (JUDGED_ROWS + 1) + 1], schema.features
    found, ranges = kind.kinds_of(values)
    coordinates = kind.coordinate_pairs(values, names, known) if schema.named or known else ()
    kinds = dict(zip(names, found, strict=True)) | left_out | known
    kinds |= {name: kind.COORDINATE for pair in coordinates for name in pair}
    kinds = {name: kinds[name] for name in schema.inputs if name in kinds}
    by_feature = np.array([kinds[name] for name in schema.columns])[schema.sources]
    declared = [j for j in np.flatnonzero(by_feature == kind.RATING).tolist() if j not in ranges]
    ranges = {j: ends for j, ends in ranges.items() if by_feature[j] == kind.RATING}
    ranges |= {j: (float(np.nanmin(values[:, j])), float(np.nanmax(values[:, j]))) for j in declared}
    is_smooth = np.isin(by_feature, (kind.AMOUNT, kind.MEASUREMENT))
    shared = sorted([*rating_scales(ranges), *series(values, names, is_smooth)])
    for scale in shared:  # an amount at most hours is one at all of them
        if is_smooth[scale[0]]:
            is_amount = (by_feature[scale] == kind.AMOUNT).mean() > 0.5 and np.nanmin(values[:, scale]) >= 0
            usual = kind.AMOUNT if is_amount else kind.MEASUREMENT
            kinds |= {names[j]: usual for j in scale if names[j] not in known}
    shared_scales = tuple(tuple(names[j] for j in sorted(scale)) for scale in shared)
    return replace(schema, kinds=kinds, coordinates=coordinates, shared_scales=shared_scales)
