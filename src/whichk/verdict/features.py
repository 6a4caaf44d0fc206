"""The evidence as a table for the model: a row for each space and k, which also looks at its rivals."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

Columns = dict[str, np.ndarray]
SPACES = ("none", "log", "within")
# Higher is better for these, so each is also compared with its best at other k and in other spaces.
RANKED = (
    "silhouette",
    "macro_silhouette",
    "worst_silhouette",
    "depth",
    "surprise",
    "own_depth",
    "own_surprise",
    "separation",
    "mean_depth",
    "mean_surprise",
    "mean_separation",
    "stability",
    "worst_stability",
    "hill_match_0",
    "hill_match_1",
    "hill_match_2",
    "gap",
    "elbow",
)
FITS = ("alike_fit", "round_fit", "free_fit", "variance_ratio")  # comparable within one space only
COUNTS = ("islands", "faint_islands", "own_islands")
PLAIN = (
    "guided",
    "smallest",
    "evenness",
    "largest",
    "leak",
    "worst_leak",
    "radius_ratio",
    "stretch",
    "flatness",
    "tails",
)
BEST = ("best_depth", "best_surprise", "best_separation", "mean_own_depth", "mean_own_surprise")


class Measured(NamedTuple):
    """The figures of one space, without the rows that they came from."""

    space: str
    curves: Mapping[str, np.ndarray]
    overall: Mapping[str, float]


def candidate_table(spaces: Sequence[Measured]) -> Columns:
    """Columns of features, with the rows of each space in turn, from k = 1 up."""
    tables = [_within_space(measured) for measured in spaces]
    table = {name: np.concatenate([part[name] for part in tables]) for name in tables[0]}
    for name in (*RANKED, "elbow_size"):
        best = np.fmax.reduce(table[name])
        table[f"{name}_best"], table[f"{name}_behind_all"] = (
            np.full(len(table["k"]), best),
            best - table[name],
        )
    for name in ("clear_k", "faint_k", "islands_most", "hills_1", "hills_2"):
        table[f"{name}_all_over_k"] = np.fmax.reduce(table[name]) - table["k"]
    return table


def _within_space(measured: Measured) -> Columns:
    top = len(measured.curves["log_wcss"])
    ks, n = np.arange(1.0, top + 1), measured.overall["rows"]
    curves = {name: np.full(top, np.nan) for name in (*RANKED, *COUNTS, *PLAIN, *BEST)} | dict(
        measured.curves
    )
    log_wcss = curves["log_wcss"]
    drop = _shifted(log_wcss, -1) - log_wcss
    later_drop = np.fmax(_shifted(drop, 1), 1e-4)
    curves["elbow"] = np.log(np.fmax(drop, 1e-4) / later_drop) + np.where(
        np.isnan(drop + _shifted(drop, 1)), np.nan, 0
    )
    between = np.expm1(np.maximum(log_wcss[0] - log_wcss, 1e-9))
    curves["variance_ratio"] = np.log(between * np.maximum(n - ks, 1) / np.where(ks > 1, ks - 1, np.nan))
    table = {name: np.full(top, float(value)) for name, value in measured.overall.items()}
    table |= {"k": ks, "rows_each": n / ks}
    table |= {f"is_{space}": np.full(top, float(measured.space == space)) for space in SPACES}
    table |= {"is_one": (ks == 1) * 1.0, "is_two": (ks == 2) * 1.0, "is_last": (ks == top) * 1.0}
    table |= {"explained": log_wcss[0] - log_wcss, "elbow_size": (drop - later_drop) * ks}
    table["rows_per_column"] = n / ks / measured.overall["columns"]
    for step in (-1, 0, 1, 2):
        table[f"drop_{step}"] = _shifted(drop * ks, step)
    for name in (*RANKED, *FITS):
        curve, scale = curves[name], ks if name in (*FITS, "gap") or name.endswith("silhouette") else 1
        if name not in FITS:
            table[name] = curve
        table[f"{name}_rise"] = (curve - _shifted(curve, -1)) * scale
        table[f"{name}_fall"] = (curve - _shifted(curve, 1)) * scale
        table[f"{name}_over_later"] = curve - _later(curve)
        table[f"{name}_behind"] = np.fmax.reduce(curve) - curve
    for name in (
        "depth",
        "surprise",
        "own_depth",
        "own_surprise",
        "separation",
        "silhouette",
        "worst_stability",
    ):
        table[f"{name}_next"], table[f"{name}_later"] = _shifted(curves[name], 1), _later(curves[name])
    for name in ("depth", "surprise", "separation"):
        table[f"{name}_before"] = _shifted(curves[name], -1)
    for name in (*PLAIN, *BEST):
        table[name], table[f"{name}_next"] = curves[name], _shifted(curves[name], 1)
    for name in COUNTS:
        for step in (0, 1, 2, 4):
            table[f"{name}_{step}_over_k"] = _shifted(curves[name], step) - ks
        table[f"{name}_later_over_k"] = _later(curves[name]) - ks
        table[f"{name}_plateau"] = (curves[name] == ks[:, None]).sum(axis=1).astype(float)
    for level in range(3):
        table[f"hills_{level}_over_k"] = measured.overall[f"hills_{level}"] - ks
    table["islands_most"] = np.full(top, np.fmax.reduce(curves["islands"]))
    for name, count in (("clear_k", "islands"), ("faint_k", "faint_islands")):
        table[name] = np.full(top, ks[curves[count] == ks].max(initial=1))
        table[f"{name}_over_k"] = table[name] - ks
    return table


def shape_row(table: Columns, row: int, spaces: Sequence[Measured]) -> Columns:
    """What tells rings and chains from round groups: the chosen fit's features, and a much finer fit's."""
    measured = spaces[int(np.sum(table["k"][: row + 1] == 1)) - 1]
    features = {name: column[row : row + 1] for name, column in table.items()}
    for name in (
        "flatness",
        "stretch",
        "leak",
        "islands",
        "own_islands",
        "silhouette",
        "mean_depth",
        "tails",
        "gap",
    ):
        curve = measured.curves.get(name, np.array([np.nan]))
        features[f"{name}_finer"] = curve[min(len(curve), 12) - 1 :][:1]
    return features


def _shifted(curve: np.ndarray, step: int) -> np.ndarray:
    """The value at k + step."""
    padded = np.full(len(curve) + 8, np.nan)
    padded[4:-4] = curve
    return padded[4 + step : 4 + step + len(curve)]


def _later(curve: np.ndarray) -> np.ndarray:
    """The highest value at any larger k."""
    return _shifted(np.fmax.accumulate(curve[::-1])[::-1], 1)
