"""Result for other programs: a data frame of the curves, and JSON."""

import json
import math
from importlib.util import find_spec
from typing import Any

import numpy as np

import whichk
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
    cut = result.cut
    clusters = [
        {
            "size": size,
            "center": center,
            "traits": [dict(zip(trait._fields[:-1], trait, strict=False)) for trait in traits],
        }
        for size, center, traits in zip(cut.sizes, cut.fits.centers_at(cut.k), cut.traits, strict=True)
    ]
    record = {name: getattr(result, name) for name in _FIELDS}
    record |= {"clusters": clusters, "random_state": result.request.seed, "version": whichk.__version__}
    lines = (
        f"  {json.dumps(name)}: {json.dumps(_plain(value), allow_nan=False)}"
        for name, value in record.items()
    )
    return "{\n" + ",\n".join(lines) + "\n}"


_FIELDS = (
    *("k", "confidence", "structure", "candidates", "segments", "picks", "skipped", "reasons", "notes"),
    *("rows", "columns", "features", "scale", "metric"),
    *("ks", "wcss", "variance_explained", "scores", "errors"),
)


def _plain(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become null."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if np.isfinite(value).all() else _plain(value.tolist())
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
