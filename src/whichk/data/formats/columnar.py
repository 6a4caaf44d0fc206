"""Parquet and Arrow files, and folders of Parquet files."""

import base64
import io
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import polars as pl

from whichk.data.limits import check_memory
from whichk.data.output import PARQUET_SUFFIXES
from whichk.data.source import ODD_ZONE, Source, cells_of, stacked
from whichk.wording import counted, listed

HUGE_PER_FOOTER_BYTE = 2**17  # a column of a row group takes about 100 bytes of the footer, so this is 13 MB
SLABS = 8  # huge groups are read in so many sets of columns, one after another
# Their folders keep deleted and replaced rows in Parquet files that only their own log tells apart.
LOGGED_TABLES = {"_delta_log": "a Delta", ".hoodie": "a Hudi", ".metadata.json": "an Iceberg"}
ANY_ZONE = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"

_zone_setting = threading.RLock()


@dataclass(frozen=True)
class File:
    content: Path | bytes
    name: str
    is_parquet: bool = True
    keys: tuple[tuple[str, str], ...] = ()  # from folders named like year=2024
    has_odd_zone: bool = False  # a time zone such as +05:30, at which Polars would panic

    def scan(self) -> pl.LazyFrame:
        """Only within `checked`."""
        scan = pl.scan_parquet if self.is_parquet else pl.scan_ipc
        table = scan(self.content, glob=False, hive_partitioning=False)
        own = table.collect_schema()
        return table.with_columns(pl.lit(value).alias(key) for key, value in self.keys if key not in own)

    @contextmanager
    def checked(self) -> Iterator[None]:
        try:
            with _any_zone() if self.has_odd_zone else nullcontext():
                yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise ValueError(
                f"{self.name} is damaged or cut short ({str(error).splitlines()[0]}). Save it again."
            ) from error

    def load(self, start: int, length: int, types: dict[str, pl.DataType]) -> pl.DataFrame:
        with self.checked():
            scan = self.scan()
            # By position, since a name could pass for a pattern.
            place = {name: j for j, name in enumerate(scan.collect_schema())}
            wanted, rows = [place[name] for name in types], scan.slice(start, length)
            step = -(-len(wanted) // SLABS) if self._has_huge_groups() else len(wanted)
            slabs = (rows.select(pl.nth(wanted[j : j + step])).collect() for j in range(0, len(wanted), step))
            return pl.DataFrame([_cast(column, types[column.name]) for slab in slabs for column in slab])

    def _has_huge_groups(self) -> bool:
        """Polars fetches a whole row group for any of its rows, and does not say how large groups are."""
        if isinstance(self.content, bytes) or not self.is_parquet:
            return False
        with self.content.open("rb") as file:
            return file.seek(-8, os.SEEK_END) > HUGE_PER_FOOTER_BYTE * int.from_bytes(file.read(4), "little")


class Columnar(NamedTuple):
    """Files that are one table."""

    files: list[File]
    lengths: list[int]
    types: dict[str, pl.DataType]  # wide enough for every file
    notes: tuple[str, ...]

    @property
    def paths(self) -> list[Path]:
        return [file.content for file in self.files if isinstance(file.content, Path)]

    @property
    def n_bytes(self) -> int:
        """As float64, or as stored if that is more."""
        width = sum(dtype.size if isinstance(dtype, pl.Array) else 1 for dtype in self.types.values())
        return max(8 * width * sum(self.lengths), sum(path.stat().st_size for path in self.paths))

    def whole(self) -> Source:
        check_memory(2 * self.n_bytes, f"Reading {self.files[0].name}")
        frames = [
            file.load(0, length, self.types) for file, length in zip(self.files, self.lengths, strict=True)
        ]
        return Source(cells_of(pl.concat(frames)), self.notes)


def open_columnar(content: Path | bytes, name: str, *, is_parquet: bool) -> Columnar:
    notes: tuple[str, ...] = ()
    if isinstance(content, Path) and content.is_dir():
        files = _files_in(content, name)
        notes = (f"Read {counted(len(files), 'Parquet file')} as one table, in order of name.",)
    else:
        files = [File(content if isinstance(content, bytes) else content.absolute(), name, is_parquet)]
    lengths, heads = [], []
    for i, file in enumerate(files):
        with file.checked():
            has_odd_zone = bool(re.search(ODD_ZONE.encode(), _arrow_schema(file)))
        files[i] = file = replace(file, has_odd_zone=has_odd_zone)
        with file.checked():
            lengths.append(file.scan().select(pl.len()).collect().item())
            types = file.scan().collect_schema()
            heads.append(pl.DataFrame(schema={column: _known_type(own) for column, own in types.items()}))
        if odd := sorted(set(heads[0].columns) ^ set(heads[-1].columns)):
            raise ValueError(
                f"{files[0].name} and {file.name} do not both have {listed(odd)}. "
                "Keep one table's files in a folder of their own."
            )
    with files[-1].checked():
        return Columnar(files, lengths, dict(stacked(heads).schema), notes)


def read_arrow_stream(content: bytes, name: str) -> Source:
    """It has no index of its rows, so it is read whole."""
    with File(content, name).checked():
        return Source(cells_of(pl.read_ipc_stream(content)))


@contextmanager
def _any_zone() -> Iterator[None]:
    """Polars' setting belongs to the whole process, so it is made only while in use."""
    with _zone_setting:
        is_ours = ANY_ZONE not in os.environ
        os.environ.setdefault(ANY_ZONE, "1")
        try:
            yield
        finally:
            if is_ours:
                del os.environ[ANY_ZONE]


def _arrow_schema(file: File) -> bytes:
    """The bytes in which a file names its time zones."""
    with io.BytesIO(file.content) if isinstance(file.content, bytes) else file.content.open("rb") as opened:
        if file.is_parquet:
            return base64.b64decode(pl.read_parquet_metadata(opened).get("ARROW:schema", ""))
        return opened.read(2**16)


def _known_type(dtype: pl.DataType) -> pl.DataType:
    is_odd = isinstance(dtype, pl.Datetime) and re.fullmatch(ODD_ZONE, dtype.time_zone or "")
    return pl.Datetime(dtype.time_unit, "UTC") if is_odd else dtype  # type: ignore[attr-defined]


def _cast(column: pl.Series, dtype: pl.DataType) -> pl.Series:
    if column.dtype == dtype:
        return column
    return (column.cast(pl.Int64) if _known_type(column.dtype) != column.dtype else column).cast(dtype)


def _files_in(folder: Path, name: str) -> list[File]:
    """The Parquet files at any depth. Names that start with _ or . are not data."""
    everything = list(folder.rglob("*"))
    for ending, kind in LOGGED_TABLES.items():
        if any(path.name.endswith(ending) for path in everything):
            raise ValueError(
                f"{name} holds {kind} table, whose Parquet files include deleted rows. Export its current "
                "rows as Parquet, or read it with its own library and pass the data frame."
            )
    paths = [
        path.relative_to(folder)
        for path in everything
        if path.suffix.lower() in PARQUET_SUFFIXES and path.is_file()
    ]
    files = [
        File(folder.absolute() / path, str(Path(name, path)), keys=_keys(path))
        for path in sorted(paths, key=_natural_order)
        if not any(step.startswith(("_", ".")) for step in path.parts)
    ]
    if not files:
        raise ValueError(
            f"{name} is a folder without Parquet files. Give a file, or a folder of .parquet files."
        )
    return files


def _natural_order(path: Path) -> list[str | int]:
    return [int(piece) if i % 2 else piece for i, piece in enumerate(re.split(r"(\d+)", path.as_posix()))]


def _keys(path: Path) -> tuple[tuple[str, str], ...]:
    steps = [step.partition("=") for step in path.parts[:-1]]
    return tuple(
        (key, unquote(value).replace("__HIVE_DEFAULT_PARTITION__", ""))
        for key, is_key, value in steps
        if is_key
    )
