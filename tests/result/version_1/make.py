"""Wrote these files, with whichk 0.1.0. They stand for those that users have: never redo them."""

import json
from pathlib import Path

import numpy as np
from scipy import sparse

import whichk

assert whichk.__version__ == "0.1.0"
rng = np.random.default_rng(0)


def groups(n, spread):
    return np.array([[2, 5, 1], [6, 2, 2], [4, 8, 6]])[np.arange(n) % 3] + spread * rng.normal(size=(n, 3))


def named(values, names="abc"):
    return dict(zip(names, values.round(3).T.tolist(), strict=True))


def spelled(values):
    return {
        "price": [f"{700 * x:,.2f} €".translate({44: 46, 46: 44}) for x in values[:, 0]],
        "mass": [f"{x:.1f} kg".replace(".", ",") for x in values[:, 1]],
        "member": ["yes" if x > 3 else "No" for x in values[:, 2]],
    }


def categories(values):
    plans = np.array(["free", " pro", "Pro", "n/a", "new"])[(values[:, 0] / 2.5).clip(0, 4).astype(int)]
    return {"plan": plans.tolist(), "b": values[:, 1].round(2).tolist()}


def dates(values):
    days = np.datetime64("2020-01-01") + (100 * values[:, 0]).astype(int)
    return {"day": days.astype(str).tolist(), "b": (100 * values[:, 1]).round().tolist()}


def humps(values):
    return named(np.c_[50 * (values[:, 2] > 4) + values[:, 0] / 9, 20 * rng.normal(size=(len(values), 2))])


CASES = {
    **{scale: (named, {"scale": scale}) for scale in ("none", "standard", "robust")},
    "log": (lambda values: named(np.exp(values)), {"scale": "log"}),
    "within": (humps, {}),
    "cosine": (named, {"metric": "cosine"}),
    "spelled": (spelled, {"scale": "standard"}),
    "categories": (categories, {"columns": ["plan", "b"], "scale": "standard"}),
    "dates": (dates, {"columns": ["day", "b"]}),
    "places": (lambda values: named(values[:, :2] * [9, 20], ["latitude", "longitude"]), {}),
    "codes": (lambda values: named(np.where(values < 1.2, -999, values)), {}),
    "array": (lambda values: np.c_[np.ones(len(values)), values.round(3)].tolist(), {}),
    "sparse": (lambda values: (values * (values > 3)).round(3).tolist(), {}),
    "one_cloud": (lambda values: named(rng.normal(size=values.shape)), {}),
}

lines = []
for name, (make, options) in CASES.items():
    as_input = sparse.csr_array if name == "sparse" else lambda rows: rows
    path = Path(__file__).with_name(f"{name}.json")
    whichk.choose_k(as_input(make(groups(240, 0.4))), range(1, 5), **options).save(path)
    rows, model = make(groups(30, 2)), whichk.load(path)
    if isinstance(rows, dict):
        for j, cells in enumerate(rows.values()):
            cells[j] = cells[-1] = None
    labels = {int(k): model.at(k).predict(as_input(rows)).tolist() for k in model.ks}
    lines.append(f'"{name}": {json.dumps({"rows": rows, "labels": labels})}')
Path(__file__).with_name("expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
