"""Any input as one of three things: an array, a CSR array or a Polars frame."""

import datetime
import re
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from whichk.data.dialect import Dialect
from whichk.data.limits import check_memory, check_shape
from whichk.engines.forks import check_polars

ODD_ZONE = r"[+-]\d\d:(?!00)\d\d"  # Polars knows no such time zone, so those moments are held in UTC
MOST_KEYS = 200  # beyond these, keys that most of a column's objects lack are data rather than names


@dataclass(frozen=True, eq=False)
class Source:
    """A table's cells as they were given, before any is read as a number or left out."""

    cells: Any  # a 2-D numeric array, a CSR array or a Polars frame
    notes: tuple[str, ...] = ()
    path: Path | None = None
    header: tuple[str, ...] | None = None  # the names as typed, which may be blank or repeat
    dialect: Dialect = Dialect()  # noqa: RUF009 (it is frozen)
    sheets: tuple[str, ...] = ()  # all those of a workbook
    sheet: str | None = None  # the one that was read

    @property
    def is_frame(self) -> bool:
        return hasattr(self.cells, "columns")

    @cached_property
    def table(self) -> Any:
        """The cells, with nested records and lists of numbers spread over columns of their own."""
        return _flat(self.cells) if self.is_frame else self.cells

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.table.columns) if self.is_frame else positions(self.cells.shape[1])


def positions(n_columns: int) -> tuple[str, ...]:
    """The names of columns that have none."""
    return tuple(map(str, range(n_columns)))


def unique_names(names: Iterable[Any]) -> list[str]:
    """Tidy names: a blank becomes `unnamed`, and a second `x` becomes `x_2`."""
    tidy = [" ".join(str("" if name is None else name).split()) or "unnamed" for name in names]
    taken, seen = set(tidy), Counter[str]()
    for i, name in enumerate(tidy):
        seen[name] += 1
        if seen[name] > 1:
            while (other := f"{name}_{seen[name]}") in taken:
                seen[name] += 1
            tidy[i] = other
            taken.add(other)
    return tidy


def is_sparse(X: Any) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(X)


def stacked(pieces: list[Any]) -> Any:
    """Frames or arrays, one below another."""
    if isinstance(pieces[0], np.ndarray):
        return np.concatenate(pieces)
    if is_sparse(pieces[0]):
        return sys.modules["scipy.sparse"].vstack(pieces, format="csr")
    import polars as pl

    return pl.concat(pieces, how="diagonal_relaxed", rechunk=True)


def nameless(column: Any) -> Any:
    """Most methods of a Polars series fail under a name such as ^a$, which they take for a pattern."""
    return column.alias("")


def cells_of(X: Any) -> Any:
    """The cells of an object in memory, sharing its data where that is possible."""
    if is_sparse(X):
        check_shape(X.shape[0], X.shape[1] if X.ndim > 1 else 1, sparse=True)
        _refuse_complex(X.dtype)
        return sys.modules["scipy.sparse"].csr_array(X if X.ndim > 1 else X.reshape(-1, 1))
    library = type(X).__module__.partition(".")[0]
    if library in ("polars", "pyarrow") or hasattr(X, "iloc") or hasattr(X, "__arrow_c_stream__"):
        return _frame(X)
    if isinstance(X, Mapping) or (isinstance(X, list) and X and isinstance(X[0], Mapping)):
        return _frame(X)
    array = _array(X)
    if array.dtype.names:
        return _frame({name: _field(array, name) for name in array.dtype.names})
    return array if array.dtype.kind in "biuf" else _frame(dict(enumerate(array.T)))


def _field(array: np.ndarray, name: str) -> np.ndarray:
    """A column of a structured array, whose cells may be vectors."""
    return array[name].reshape(array.size, *array.dtype[name].shape)


def _refuse_complex(dtype: np.dtype) -> None:
    if dtype.kind == "c":
        raise ValueError("Complex data not supported: give the real and imaginary parts as two columns.")


def _array(X: Any) -> np.ndarray:
    if isinstance(X, np.ma.MaskedArray) and X.dtype.kind in "biuf":
        X = np.ma.filled(X.astype(np.result_type(X.dtype, 0.0)), np.nan)
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise ValueError(
            "The rows of X differ in length. Fill the short ones up with None or NaN."
        ) from error
    if array.ndim == 0:
        raise TypeError(
            f"X must be an array, a data frame, a sparse matrix or a path, not {type(X).__name__}."
        )
    if array.ndim > 2:
        advice = f"For a row for each of its {len(array):,} items, use X.reshape(len(X), -1)."
        if array.ndim == 3 and array.shape[2] <= 4:
            advice = (
                f"If it is one picture, X.reshape(-1, {array.shape[2]}) makes each pixel a row, to "
                f"cluster its colours. If it is {len(array):,} images or other items, X.reshape(len(X), -1) "
                "makes each of them a row."
            )
        raise ValueError(f"X has shape {array.shape}, but a table has two dimensions. {advice}")
    _refuse_complex(array.dtype)
    array = array if array.ndim == 2 else array[:, None]
    check_shape(*array.shape)
    if not isinstance(X, np.memmap):  # a broadcast or untouched array can be larger than the machine
        check_memory(array.nbytes, f"X, of shape {array.shape},")
    return array


def _frame(X: Any) -> Any:
    import polars as pl

    if hasattr(X, "iloc"):  # pandas, column by column: its own export to Arrow needs pyarrow and unique names
        table = X.to_frame() if X.ndim == 1 else X
        check_shape(*table.shape)
        names = [" ".join(map(str, name)) if isinstance(name, tuple) else name for name in table.columns]
        columns = [_pandas_series(column) for _, column in table.items()]
    elif isinstance(X, Mapping | list):
        if isinstance(X, list):
            X = _by_key(X, _keys(X))
        names, columns = list(X), [_series(column) for column in X.values()]
        if len({len(column) for column in columns}) > 1:
            raise ValueError("The columns of X differ in length. Fill the short ones up with None or NaN.")
    else:
        if not isinstance(X, pl.DataFrame | pl.Series):
            check_polars("Reading this kind of table")
        table = X.collect() if isinstance(X, pl.LazyFrame) else X
        table = pl.from_arrow(_in_known_zones(table)) if type(X).__module__.startswith("pyarrow") else table
        table = pl.DataFrame(table.alias(table.name or "0") if isinstance(table, pl.Series) else table)
        names, columns = table.columns, table.get_columns()
    frame = pl.DataFrame(dict(zip(unique_names(names), columns, strict=True)))
    check_shape(*frame.shape)
    return frame


def _in_known_zones(table: Any) -> Any:
    for j, field in enumerate(getattr(table, "schema", ()) if hasattr(table, "set_column") else ()):
        if re.fullmatch(ODD_ZONE, getattr(field.type, "tz", None) or ""):
            in_utc = sys.modules["pyarrow"].timestamp(field.type.unit, "UTC")
            table = table.set_column(j, field.name, table.column(j).cast(in_utc))
    return table


def _pandas_series(column: Any) -> Any:
    import polars as pl

    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return _series(column.to_numpy())
    if column.dtype.kind == "m":
        return _series(column.astype("timedelta64[ns]").to_numpy())
    if column.dtype.kind in "biuf":  # nullable, sparse or Arrow-backed
        return pl.Series(column.to_numpy(dtype=float, na_value=np.nan))
    return _series(column.to_numpy(dtype=object, na_value=None))


def _series(values: Any) -> Any:
    import polars as pl

    if isinstance(values, np.ndarray) and values.ndim == 1:
        _refuse_complex(values.dtype)
        if values.dtype.kind in "biuf":
            plain = values.dtype.kind != "f" or values.itemsize in (4, 8)
            return pl.Series(values.astype(values.dtype.newbyteorder("=") if plain else float, copy=False))
        if values.dtype.kind in "Mm":
            return pl.Series(values.astype(f"{values.dtype.kind}8[us]"))
        values = values.astype(str) if values.dtype.kind == "S" else values
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"A column of X must be a sequence of cells, not {type(values).__name__}.")
    cells = list(values)
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {str}:
        return pl.Series(cells, dtype=pl.String)
    if kinds and kinds <= {int, float} and not any(abs(cell) > 2**53 for cell in cells if type(cell) is int):
        return pl.Series(cells, dtype=pl.Int64 if kinds == {int} else pl.Float64, strict=False)
    if kinds == {bool}:
        return pl.Series(cells)
    if (
        typed := _objects([None if isinstance(cell, float) and cell != cell else cell for cell in cells])
    ) is not None:
        return typed
    # Objects of mixed types go the way of a text file, where str and float undo each other exactly.
    return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)


def _objects(cells: list[Any]) -> Any:
    """A column of vectors, of records or of durations; else None."""
    import polars as pl

    def are_all(kind: Any) -> bool:
        return bool(kinds) and all(issubclass(own, kind) for own in kinds)

    kinds = set(map(type, cells)) - {type(None)}
    if are_all(list | tuple | np.ndarray):  # such as embeddings
        try:
            return pl.Series(
                [None if cell is None else np.ravel(cell).tolist() for cell in cells], strict=False
            )
        except (ValueError, TypeError, OverflowError, pl.exceptions.PolarsError):  # they have no one shape
            return None
    if are_all(datetime.timedelta):
        return pl.Series(np.array(cells, "m8[us]"))
    if are_all(Mapping):
        keys = _keys(records := [cell or {} for cell in cells])
        if 0 < len(keys) <= max(MOST_KEYS, 4 * sum(map(len, records)) / len(records)):
            columns = map(_series, _by_key(records, keys).values())
            return pl.DataFrame(dict(zip(unique_names(keys), columns, strict=True))).to_struct()
    return None


def _keys(records: list[Any]) -> list[Any]:
    return list({key: None for record in records for key in record})


def _by_key(records: list[Any], keys: list[Any]) -> dict[Any, list[Any]]:
    check_shape(len(records), len(keys))
    return {key: [record.get(key) for record in records] for key in keys}


def _flat(frame: Any) -> Any:
    import polars as pl

    def spread(column: pl.Series) -> list[pl.Series]:
        name, dtype, column = column.name, column.dtype, nameless(column)
        if isinstance(dtype, pl.Struct):
            return [
                leaf for part in column.struct.unnest() for leaf in spread(part.alias(f"{name}.{part.name}"))
            ]
        if isinstance(dtype, pl.List | pl.Array) and dtype.inner.is_numeric():
            lists = column.cast(pl.List(dtype.inner))
            if len(lengths := lists.list.len().replace(0, None).drop_nulls().unique()) == 1:
                check_shape(len(column), lengths[0])
                return [lists.list.get(i, null_on_oob=True).alias(f"{name}[{i}]") for i in range(lengths[0])]
        return [column.alias(name)]

    if not any(dtype.is_nested() for dtype in frame.dtypes):
        return frame
    check_polars("Spreading nested columns")
    columns = [leaf for column in frame for leaf in spread(column)]
    check_shape(len(frame), len(columns))
    return pl.DataFrame(dict(zip(unique_names(column.name for column in columns), columns, strict=True)))
