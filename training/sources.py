"""Cases derived from real data with classes.

The folder holds `tables/NAME.csv.gz`, with numeric columns and `class`, and `texts/NAME.csv.gz`, with
`text` and `class`. A text source gives two families: "texts", as embeddings, and "words", as TF-IDF.
"""

import zlib
from functools import cache

import numpy as np
import polars as pl
from groups import between, one_of
from sklearn.feature_extraction.text import TfidfVectorizer

from whichk.engines.threads import Workers
from whichk.fitting.ladder import QUICK, Ladder
from whichk.fitting.passes import group_means, nearest_centers
from whichk.fitting.reduce import principal_scores

ENCODER, TOKENS = "Xenova/all-MiniLM-L6-v2", 64
FEWEST_ROWS = 8
ONE_CLASS = 0.1  # the share of cases that hold a single class
TRIES, HOPEFUL = 6, 0.55  # at a case in which a quick fit agrees so well with the classes


def listed(folder):
    """(family, source) for all that the folder holds."""
    names = {
        kind: sorted(path.name.split(".")[0] for path in (folder / kind).glob("*.csv.gz"))
        for kind in ("tables", "texts")
    }
    return [("tables", name) for name in names["tables"]] + [
        (family, name) for family in ("texts", "words") for name in names["texts"]
    ]


def embedded(texts):
    """Mean-pooled states of the sentence encoder, at unit length."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer, Truncation

    spec = Tokenizer.from_file(hf_hub_download(ENCODER, "tokenizer.json"))
    spec.padding, spec.truncation = None, Truncation(max_length=TOKENS)
    splitter = spec.compile()
    session, rows = onnxruntime.InferenceSession(hf_hub_download(ENCODER, "onnx/model.onnx")), []
    for text in texts:
        ids = np.array([splitter.encode(text).ids])
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        rows.append(session.run(None, feed)[0][0].mean(axis=0))
    return np.array(rows) / np.linalg.norm(rows, axis=1, keepdims=True)


@cache
def loaded(folder, store, family, name):
    """One or more forms of a source's rows, and their classes. Embeddings are kept in `store`."""
    frame = pl.read_csv(
        folder / ("tables" if family == "tables" else "texts") / f"{name}.csv.gz", infer_schema_length=None
    )
    classes = frame["class"].to_numpy()
    if family == "tables":
        return [frame.drop("class").to_numpy().astype(float)], classes
    texts = frame["text"].to_list()
    if family == "texts":
        if not (path := store / f"{name}.npy").exists():
            np.save(path, embedded(texts))
        return [np.load(path)], classes
    usual = {"stop_words": "english", "min_df": 3, "sublinear_tf": True}
    others = ({"min_df": 2}, {**usual, "min_df": 1}, {**usual, "ngram_range": (1, 2)})
    forms = [TfidfVectorizer(**options).fit_transform(texts) for options in (usual, *others)]
    short = TfidfVectorizer(**usual).fit_transform(" ".join(text.split()[:60]) for text in texts)
    return [forms[0], forms[0], forms[0], short, *forms[1:]], classes


def _some_classes(rng, classes, most_rows, is_one):
    """Rows of a few classes, often thinned or of unequal sizes; and their labels from 0."""
    usable = np.flatnonzero(np.bincount(classes) >= FEWEST_ROWS)
    most = len(usable) if rng.random() < 0.3 else min(len(usable), 24)
    k = 1 if is_one else int(between(rng, 2, most + 1))
    share, spread = (
        (1 if rng.random() < 0.5 else between(rng, 0.15, 1)),
        one_of(rng, {1: 6, 2: 2, 5: 1.5, 12: 0.5}),
    )
    shares = spread ** -rng.random(k)
    parts = [
        rng.permutation(np.flatnonzero(classes == each)) for each in rng.choice(usable, k, replace=False)
    ]
    sizes = np.array([len(part) for part in parts]) * share * shares / shares.max()
    sizes *= min(1, max(most_rows, 30 * k) / sizes.sum())
    parts = [part[: max(round(size), 14)] for part, size in zip(parts, sizes, strict=True)]
    return np.concatenate(parts), np.repeat(np.arange(k), [len(part) for part in parts])


def _moved(rng, X, labels, chance):
    """The same classes, with their own shapes, a little nearer to each other or further apart."""
    if rng.random() > chance:
        return X
    return X + (group_means(X, labels, labels.max() + 1) - X.mean(axis=0))[labels] * rng.uniform(-0.25, 1.2)


def _as_table(rng, X, labels):
    """With other columns, units or noise."""
    X = _moved(rng, X[:, np.ptp(X, axis=0) > 0], labels, 0.3)
    (n, d), form = X.shape, one_of(rng, {"whole": 9, "some columns": 7, "mixed": 2, "leading axes": 2})
    if form == "some columns":
        X = X[:, np.sort(rng.permutation(d)[: round(between(rng, min(d, 2 + d // 30), d))])]
    elif form != "whole":
        X, width = X / X.std(axis=0) ** rng.choice([0, 1]), round(between(rng, 2, min(d, 30) + 0.4))
        X = X @ rng.normal(size=(d, width)) if form == "mixed" else principal_scores(X, width, rng)
    spread, d = X.std(axis=0) + 1e-12, X.shape[1]
    if rng.random() < 0.15:
        X = X + rng.normal(size=X.shape) * spread * between(rng, 0.05, 0.5)
    if rng.random() < 0.08:
        X = np.where(
            rng.random(d) < 0.7,
            np.exp(((X - X.mean(axis=0)) / spread * between(rng, 0.3, 1.2)).clip(-9, 9)),
            X,
        )
    if rng.random() < 0.1:
        X = np.c_[
            X, rng.normal(size=(n, extra := round(between(rng, 1, 30)))) * rng.choice(X.std(axis=0), extra)
        ]
    if rng.random() < 0.15:
        X = X * between(rng, 3, 1000) ** rng.random(X.shape[1])
    return X


def _as_embeddings(rng, X, labels):
    """As another encoder might give them: weaker, stronger, narrower, or not of unit length."""
    if rng.random() < 0.12:  # their leading axes are one more real table
        return _as_table(rng, principal_scores(X.astype(float), round(between(rng, 8, 40)), rng), labels)
    X = _moved(rng, X, labels, 0.15)
    if rng.random() < 0.15:
        X = X + rng.normal(size=X.shape) * X.std() * rng.uniform(0.2, 1)
    if rng.random() < 0.15:
        X = X[:, rng.permutation(X.shape[1])[: rng.choice([64, 128, 256])]]
    X = X / np.linalg.norm(X, axis=1, keepdims=True)
    return X if rng.random() < 0.93 else X * rng.lognormal(0, 0.1, (len(X), 1))


def rand_index(truth, labels):
    """Adjusted for chance (Hubert & Arabie 1985)."""
    table = np.bincount(truth * (width := labels.max() + 1) + labels, minlength=(truth.max() + 1) * width)
    both, ours, theirs = (
        counts @ (counts - 1.0) for counts in (table, np.bincount(labels), np.bincount(truth))
    )
    expected = ours * theirs / max(len(truth) * (len(truth) - 1), 1)
    return (both - expected) / room if (room := (ours + theirs) / 2 - expected) else 1.0


def _is_hopeful(rng, X, labels):
    rows, k = rng.permutation(len(X))[:500], labels.max() + 1
    for points in (X[rows] / (np.ptp(X, axis=0) + 1e-12), X[rows], X[rows] / (X.std(axis=0) + 1e-12)):
        ladder = Ladder(points, None, rng, Workers(1)).climb(k, QUICK)
        if (
            k in ladder
            and rand_index(labels[rows], nearest_centers(points, [ladder.centers(k)])[0]) > HOPEFUL
        ):
            return True
    return False


def derived(folder, store, family, name, seed):
    """The rows of one case and their classes, or None if k-means cannot find the classes of any try."""
    rng = np.random.default_rng([seed, zlib.crc32(f"{family} {name}".encode())])
    forms, classes = loaded(folder, store, family, name)
    is_one = rng.random() < ONE_CLASS
    for _ in range(TRIES):
        rows, labels = _some_classes(rng, classes, 4000 if rng.random() < 0.25 else 1500, is_one)
        X = forms[rng.integers(len(forms))][rows]
        if family != "tables":
            return _as_embeddings(rng, X, labels) if family == "texts" else X, labels
        if _is_hopeful(rng, X := _as_table(rng, X, labels), labels):
            return X, labels
    return None
