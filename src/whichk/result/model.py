"""A saved clustering: all that is needed to label new rows, as a small JSON file."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from whichk.data import Schema, atomic_write
from whichk.data.columns.space import Space
from whichk.data.output import FilePath
from whichk.data.table import rows_of
from whichk.engines.rows import Rows
from whichk.engines.threads import Workers, single_threaded_blas
from whichk.fitting.passes import label_rows

FORMAT, VERSION = "whichk model", 1


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `load` returns. It labels rows exactly as the result that was saved.

    Attributes
    ----------
    k, segments, ks, columns, centers
        As on the result.
    """

    k: int
    segments: int
    schema: Schema
    space: Space
    by_k: Mapping[int, np.ndarray]  # centres in the clustered space: the way back to it would round them

    @property
    def ks(self) -> np.ndarray:
        return np.array(sorted(self.by_k))

    @property
    def columns(self) -> list[str]:
        return list(self.schema.columns)

    @property
    def centers(self) -> np.ndarray:
        return self.schema.widen(self.space.restore(self.by_k[self.k].copy()))

    @property
    def cut(self) -> "Model":
        """This model or, at k = 1, the one at `segments`."""
        return self.at(self.segments)

    def at(self, k: int) -> "Model":
        """The same model at another of `ks`."""
        if k not in self.by_k:
            raise ValueError(f"k={k!r} was not saved. The model holds k from {self.ks[0]} to {self.ks[-1]}.")
        return replace(self, k=int(k), segments=int(k) if k > 1 else self.segments)

    def predict(self, X: Any, *, n_jobs: int | None = None) -> Any:
        """The cluster of each row of `X`, or -1 for one without any number. Columns are matched by name."""
        return self.labels_of(rows_of(self.schema, X), n_jobs)

    def labels_of(self, rows: Rows, n_jobs: int | None = None) -> Any:
        """`predict`, for rows that the schema has read."""
        with single_threaded_blas():
            return label_rows(rows, self.space, self.by_k[self.k], Workers(n_jobs))

    def save(self, path: FilePath, *, inputs: Iterable[FilePath | None] = ()) -> None:
        """Write the model to `path`, which must not be one of `inputs`."""
        space = self.space
        record = {
            "format": FORMAT,
            "version": VERSION,
            "k": self.k,
            "segments": self.segments,
            "schema": self.schema.to_dict(),
            "transform": {
                "scale": space.name,
                "knees": space.knees,
                "factors": space.factors,
                "cosine": space.cosine,
            },
            "centers": self.by_k,
        }
        with atomic_write(path, inputs=inputs) as draft:
            draft.write_text(json.dumps(record, allow_nan=False, default=lambda array: array.tolist()) + "\n")

    def __repr__(self) -> str:
        return f"<whichk model: k = {self.k}, on {len(self.columns):,} columns>"


def load(path: FilePath) -> Model:
    """Open a model written by `Result.save` or `whichk --save`. Nothing in the file is run as code.

    Examples
    --------
    >>> whichk.load("model.json").predict(new_rows)  # doctest: +SKIP
    """
    way_out = "Give a file written by --save or Result.save."
    try:
        record = json.loads(Path(path).expanduser().read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is not a whichk model, or is cut short: it is not JSON. {way_out}"
        ) from error
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise ValueError(f"{path} is not a whichk model. {way_out}")
    if isinstance(version := record.get("version"), int) and version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, and this whichk reads up to {VERSION}. Upgrade it."
        )
    try:
        return _model(record)
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is damaged: {problem}. Save the model again.") from error


def _model(record: dict[str, Any]) -> Model:
    """Compiled code trusts the shapes that it is given, so all of them are checked here."""
    schema, transform = Schema.from_dict(record["schema"]), record["transform"]
    names = [*schema.inputs, *schema.features]
    if not schema.columns or not set(schema.columns) <= set(schema.inputs) or set(map(type, names)) != {str}:
        raise ValueError("its columns do not add up")
    width = len(schema.features)
    knees, factors = (
        None if transform[part] is None else _numbers(transform[part], (width,), part)
        for part in ("knees", "factors")
    )
    if factors is not None and not (factors > 0).all():
        raise ValueError("its factors are not all above 0")
    by_k = {
        int(k): _numbers(rows, (int(k), width), f"centres for k={k}") for k, rows in record["centers"].items()
    }
    if record["version"] != VERSION or not {record["k"], record["segments"]} <= set(by_k):
        raise ValueError("its version, k or segments is not valid")
    space = Space(transform["scale"], factors, knees, bool(transform["cosine"]))
    return Model(int(record["k"]), int(record["segments"]), schema, space, by_k)


def _numbers(values: Any, shape: tuple[int, ...], name: str) -> np.ndarray:
    array = np.array(values, dtype=object)
    if array.shape != shape or not np.isfinite(array := array.astype(np.float64)).all():
        raise ValueError(f"its {name} are not {' x '.join(map(str, shape))} finite numbers")
    return array
