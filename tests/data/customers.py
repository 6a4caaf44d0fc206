"""A small table of three plain groups, and ways to write and read it."""

import io

import numpy as np
import pandas as pd

from whichk.data import prepare, read
from whichk.data.labelled import pieces_of, write_pieces

rng = np.random.default_rng(0)
GROUP = rng.permutation(np.arange(300) % 3)
CENTRES = np.array([[25, 30_000, 7], [45, 90_000, 3], [65, 50_000, 9]])
TABLE = pd.DataFrame(
    CENTRES[GROUP] + rng.normal(size=(300, 3)) * [3, 4000, 0.5], columns=["age", "income", "score"]
)
TABLE = TABLE.round({"age": 0, "income": 0, "score": 1}).astype({"age": int, "income": int})


def german(frame):
    rows = [f"Schäfer;{age};{income:,};{score}" for age, income, score in frame.itertuples(index=False)]
    return "\n".join(["Name;age;income;score", *rows, ""]).translate(str.maketrans(",.", ".,"))


def opened(given, **options):
    """The source of a file's text, its lines or its bytes."""
    given = "\n".join(given) if isinstance(given, list) else given
    return read(given.encode() if isinstance(given, str) else given, **options)


def numbers(given, **options):
    return prepare(opened(given) if isinstance(given, str | bytes | list) else given, **options).rows.values


def labelled_bytes(source, labels, silhouettes=None, suffix=".csv", *, more=None):
    """The content of the file that `write_labels` would write."""
    write_pieces(file := io.BytesIO(), source, pieces_of(source, labels, silhouettes, more), suffix)
    return file.getvalue()
