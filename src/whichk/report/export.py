"""Result for other programs: a data frame of the curves, and JSON."""

import json
import math
from importlib.util import find_spec
from typing import Any

import numpy as np

import whichk
from whichk.report.text import shows_comparison
from whichk.result.result import Result


def curves_frame(result: Result) -> Any:
    curves = {"wcss": result.wcss, "variance_explained": result.variance_explained}
    for name, errors in result.errors.items():
        curves[name] = result.scores[name]
        if not np.isnan(errors).all():
            curves[f"{name}_error"] = errors
    if find_spec("pandas"):
        import pandas as pd

        return pd.DataFrame(curves, index=pd.Index(result.ks, name="k"))
    import polars as pl

    return pl.DataFrame({"k": result.ks} | curves)


def as_json(result: Result) -> str:
    record = {name: getattr(result, name) for name in _FIELDS} | {
        "outliers": result.strays,
        "clusters": _clusters(result.cut),
        "comparison": [step._asdict() for step in result.comparison] if shows_comparison(result) else None,
        "changes": _some(result.changes, "kept", "moves", "before", "after", "shifts", "preferred"),
        "coverage": _some(result.coverage, "max_distance", "unit", "target", "k", "ks", "shares"),
        "random_state": result.request.seed,
        "version": whichk.__version__,
    }
    lines = (
        f"  {json.dumps(name)}: {json.dumps(_plain(value), allow_nan=False)}"
        for name, value in record.items()
    )
    return "{\n" + ",\n".join(lines) + "\n}"


_FIELDS = (
    *("k", "confidence", "structure", "candidates", "plausible", "segments", "headline"),
    *("picks", "skipped", "reasons", "notes"),
    *("rows", "columns", "kinds", "features", "scale", "metric", "importance"),
    *("ks", "wcss", "variance_explained", "scores", "errors"),
)


def _clusters(result: Result) -> list[dict[str, Any]]:
    portrait, sizes, features = result.portrait, result.sizes, result.features
    averages, centers, descriptions = portrait.averages, portrait.members.centers, portrait.descriptions
    amounts = np.flatnonzero(~np.isnan(averages.share_of_total[0])).tolist()
    return [
        {
            "name": name,
            "size": sizes[i],
            "share": sizes[i] / sizes.sum(),
            "center": centers[i],
            "mean": averages.mean[i],
            "median": averages.median[i],
            "share_of_total": {features[j]: averages.share_of_total[i, j] for j in amounts},
            "description": descriptions[i],
            "traits": [_without_parts(trait) for trait in portrait.traits[i]],
            "rule": vars(rule)
            | {"conditions": list(map(_without_parts, rule.conditions)), "text": str(rule)},
        }
        for i, (name, rule) in enumerate(zip(result.names, portrait.rules, strict=True))
    ]


def _some(record: Any, *names: str) -> dict[str, Any] | None:
    return None if record is None else {name: getattr(record, name) for name in names}


def _without_parts(phrase: Any) -> dict[str, Any]:
    return {name: value for name, value in phrase._asdict().items() if name != "parts"}


def _plain(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become null."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if np.isfinite(value).all() else _plain(value.tolist())
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
