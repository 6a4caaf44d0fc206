"""A saved clustering: all that is needed to label new rows, as a small JSON file."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from whichk.data import Schema, atomic_write
from whichk.data.columns.space import Space, finite_numbers
from whichk.data.output import FilePath
from whichk.data.table import rows_of
from whichk.engines.rows import Rows
from whichk.engines.threads import Workers, single_threaded_blas
from whichk.fitting.passes import label_rows
from whichk.result import drift
from whichk.result.distances import own_distance
from whichk.result.names import Renaming, all_names, renamed

FORMAT, VERSION = "whichk model", 2


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `load` returns. It labels rows with the saved result's clusters or, at k = 1, its segments.

    Attributes
    ----------
    k, segments, ks, columns
        As on the result.
    centers, names
        One for each label that `predict` gives.
    """

    k: int
    segments: int
    schema: Schema
    space: Space
    by_k: Mapping[int, np.ndarray]  # centres in the clustered space: the way back to it would round them
    preferred: int  # the k that the evidence favoured, whatever was asked for
    names_by_k: Mapping[int, Mapping[int, str]] = field(default_factory=dict)  # those that the user gave
    baseline: drift.Baseline | None = None
    lacking: Mapping[int, Sequence[int]] = field(default_factory=dict)  # the cells of `centers` that are NaN
    is_undivided: bool = False  # whether `at(1)` was asked for

    @property
    def n_labels(self) -> int:
        return 1 if self.is_undivided else self.segments

    @property
    def ks(self) -> np.ndarray:
        return np.array(sorted(self.by_k))

    @property
    def columns(self) -> list[str]:
        return list(self.schema.columns)

    @property
    def centers(self) -> np.ndarray:
        centers = self.space.restore(self.by_k[self.n_labels].copy())
        centers.flat[list(self.lacking.get(self.n_labels, ()))] = np.nan
        return self.schema.widen(centers)

    @property
    def given_names(self) -> dict[int, str]:
        return dict(self.names_by_k.get(self.n_labels, {}))

    @property
    def names(self) -> list[str]:
        return all_names(self.given_names, self.n_labels, self.noun)

    @property
    def noun(self) -> str:
        return "segment" if self.preferred == 1 < self.n_labels else "cluster"

    def rename(self, names: Renaming) -> "Model":
        """A new model with these names, given as for `Result.rename`."""
        given = renamed(self.given_names, names, self.n_labels, self.noun)
        return replace(self, names_by_k={**self.names_by_k, self.n_labels: given})

    @property
    def cut(self) -> "Model":
        """This model or, at k = 1, the one at `segments`."""
        return self.at(self.segments)

    def at(self, k: int) -> "Model":
        """The same model at another of `ks`. `at(1)` puts every row in one cluster."""
        if k not in self.by_k:
            raise ValueError(
                f"k={k!r} was not saved. The model holds {len(self.by_k)} values of k, up to {self.ks[-1]}. "
                f"Save result.at({k!r}) instead."
            )
        return replace(self, k=int(k), segments=int(k) if k > 1 else self.segments, is_undivided=bool(k == 1))

    def predict(self, X: Any, *, n_jobs: int | None = None) -> Any:
        """The cluster of each row of `X`, or -1 for one without any number. Columns are matched by name.

        Warns with `DriftWarning` if a column is far from what the model saw, and refuses an empty one.
        """
        rows = rows_of(self.schema, X)
        drift.warn(self.drift_of(rows))
        with single_threaded_blas():
            return label_rows(rows, self.space, self.by_k[self.n_labels], Workers(n_jobs))

    def distances(self, X: Any, *, n_jobs: int | None = None) -> Any:
        """How far each row is from its centre: in km for places, else in the space that was clustered."""
        measure = own_distance(self.space, self.by_k[self.n_labels])
        with single_threaded_blas():
            return rows_of(self.schema, X).per_row(measure, Workers(n_jobs))

    def drift_of(self, rows: Rows) -> list[str]:
        """A sentence for each column of `rows` that has moved far."""
        return drift.drift(rows, self.schema, self.space, self.baseline)

    def to_sql(self, table: str | Sequence[str], dialect: str = "duckdb", *, names: bool = False) -> str:
        """A query for the rows of `table` and their `cluster`, as `predict` would give it.

        Parameters
        ----------
        table : such as "customers" or "sales.customers"; or the parts in a list, if one holds a dot
        dialect : {"duckdb", "postgres", "sqlite", "bigquery", "snowflake"}
        names : whether to add `cluster_name` too
        """
        from whichk.result.sql.query import query

        centers = self.by_k[self.n_labels]
        return query(table, dialect, self.schema, self.space, centers, self.names if names else None)

    def save(self, path: FilePath, *, inputs: Iterable[FilePath | None] = ()) -> None:
        """Write the model to `path`, which must not be one of `inputs`."""
        with atomic_write(path, inputs=inputs) as draft:
            draft.write_text(self.to_json())

    def to_json(self) -> str:
        """The text of the file that `save` writes."""
        record = {
            "format": FORMAT,
            "version": VERSION,
            "k": self.k,
            "segments": self.n_labels,
            "preferred": self.preferred,
            "names": {k: dict(names) for k, names in self.names_by_k.items()},
            "schema": self.schema.to_dict(),
            "transform": self.space.to_dict(),
            "baseline": self.baseline and self.baseline.to_dict(),
            "lacking": dict(self.lacking),
            "centers": {k: centers.tolist() for k, centers in self.by_k.items()},
        }
        return json.dumps(record, allow_nan=False) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes, name: str = "The text") -> "Model":
        """The inverse of `to_json`. `name` is what messages call it."""
        way_out = "Give a file written by --save or Result.save."
        try:
            record = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ValueError(
                f"{name} is not a whichk model, or is cut short: it is not JSON. {way_out}"
            ) from error
        if not isinstance(record, dict) or record.get("format") != FORMAT:
            raise ValueError(f"{name} is not a whichk model. {way_out}")
        if isinstance(version := record.get("version"), int) and version > VERSION:
            raise ValueError(
                f"{name} has format version {version}, and this whichk reads up to {VERSION}. Upgrade it."
            )
        try:
            return _model(record)
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
            problem = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ValueError(f"{name} is damaged: {problem}. Save the model again.") from error

    def __repr__(self) -> str:
        cut = f" in {self.n_labels} segments" * (self.n_labels != self.k)
        return f"<whichk model: k = {self.k}{cut}, on {len(self.columns):,} columns>"


def load(path: FilePath) -> Model:
    """Open a model written by `Result.save` or `whichk --save`. Nothing in the file is run as code.

    Examples
    --------
    >>> whichk.load("model.json").predict(new_rows)  # doctest: +SKIP
    """
    return Model.from_json(Path(path).expanduser().read_bytes(), str(path))


def _model(record: dict[str, Any]) -> Model:
    """Compiled code trusts the shapes that it is given, so all of them are checked here.

    A file of version 1 has no `preferred`, `names`, `baseline` or `lacking`.
    """
    schema = Schema.from_dict(record["schema"])
    names = [*schema.inputs, *schema.features]
    if not schema.columns or not set(schema.columns) <= set(schema.inputs) or set(map(type, names)) != {str}:
        raise ValueError("its columns do not add up")
    space = Space.from_dict(record["transform"], n_features := len(schema.features))
    by_k = {
        int(k): finite_numbers(rows, (int(k), n_features + len(space.places)), f"centres for k={k}")
        for k, rows in record["centers"].items()
    }
    k, segments = record["k"], record["segments"]
    if record["version"] not in (1, VERSION) or not {k, segments} <= set(by_k) or k not in (1, segments):
        raise ValueError("its version, k or segments is not valid")
    names_by_k = {int(k): _names(given, int(k)) for k, given in record.get("names", {}).items()}
    baseline = drift.Baseline.from_dict(saved, n_features) if (saved := record.get("baseline")) else None
    lacking = {int(k): [int(cell) for cell in cells] for k, cells in record.get("lacking", {}).items()}
    if not all(0 <= cell < k * n_features for k, cells in lacking.items() for cell in cells):
        raise ValueError("it lacks values that its centres do not have")
    preferred = int(record.get("preferred", k))
    return Model(int(k), int(segments), schema, space, by_k, preferred, names_by_k, baseline, lacking)


def _names(saved: dict[str, Any], k: int) -> dict[int, str]:
    names = {int(label): name for label, name in saved.items()}
    if not all(0 <= label < k and isinstance(name, str) for label, name in names.items()):
        raise ValueError(f"its names for k={k} are not texts for the labels from 0 to {k - 1}")
    return names
