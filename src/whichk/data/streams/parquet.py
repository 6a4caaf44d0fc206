"""Parquet and Arrow files, and folders of Parquet files: whole if they are small, else in parts."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from whichk.data.limits import check_memory
from whichk.data.output import PARQUET_SUFFIXES
from whichk.data.source import Source, cells_of
from whichk.data.streams import stream as streams
from whichk.engines.parts import Parts
from whichk.wording import counted, listed

HUGE_PER_FOOTER_BYTE = 2**17  # a column of a row group takes about 100 bytes of the footer, so this is 13 MB
SLABS = 8  # huge groups are read in so many sets of columns, one after another


@dataclass(frozen=True)
class _File:
    content: Path | bytes
    name: str
    is_parquet: bool = True
    keys: tuple[tuple[str, str], ...] = ()  # from folders named like year=2024

    def scan(self) -> pl.LazyFrame:
        scan = pl.scan_parquet if self.is_parquet else pl.scan_ipc
        table = scan(self.content, glob=False, hive_partitioning=False)
        own = table.collect_schema()
        return table.with_columns(pl.lit(value).alias(key) for key, value in self.keys if key not in own)

    @contextmanager
    def checked(self) -> Iterator[None]:
        try:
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
            return pl.DataFrame([column.cast(types[column.name]) for slab in slabs for column in slab])

    def _has_huge_groups(self) -> bool:
        """Polars fetches a whole row group for any of its rows, and does not say how large groups are."""
        if isinstance(self.content, bytes) or not self.is_parquet:
            return False
        with self.content.open("rb") as file:
            return file.seek(-8, os.SEEK_END) > HUGE_PER_FOOTER_BYTE * int.from_bytes(file.read(4), "little")


def read_columnar(content: Path | bytes, name: str, engine: type[Parts], *, is_parquet: bool) -> Source:
    if isinstance(content, bytes):
        return _read([_File(content, name, is_parquet)], engine)
    if content.is_dir():
        return _read_folder(content, name, engine)
    return _read([_File(content.absolute(), name, is_parquet)], engine)


def _read_folder(folder: Path, name: str, engine: type[Parts]) -> Source:
    """The Parquet files at any depth, as one table. Names that start with _ or . are not data."""
    paths = [
        path.relative_to(folder)
        for path in folder.rglob("*")
        if path.suffix.lower() in PARQUET_SUFFIXES and path.is_file()
    ]
    files = [
        _File(folder.absolute() / path, str(Path(name, path)), keys=_keys(path))
        for path in sorted(paths, key=_natural_order)
        if not any(step.startswith(("_", ".")) for step in path.parts)
    ]
    if not files:
        raise ValueError(
            f"{name} is a folder without Parquet files. Give a file, or a folder of .parquet files."
        )
    return _read(
        files, engine, (f"Read {counted(len(files), 'Parquet file')} as one table, in order of name.",)
    )


def _natural_order(path: Path) -> list[str | int]:
    return [int(piece) if i % 2 else piece for i, piece in enumerate(re.split(r"(\d+)", path.as_posix()))]


def _keys(path: Path) -> tuple[tuple[str, str], ...]:
    steps = [step.partition("=") for step in path.parts[:-1]]
    return tuple(
        (key, unquote(value).replace("__HIVE_DEFAULT_PARTITION__", ""))
        for key, is_key, value in steps
        if is_key
    )


def _read(files: list[_File], engine: type[Parts], notes: tuple[str, ...] = ()) -> Source:
    lengths, heads = [], []
    for file in files:
        with file.checked():
            lengths.append(file.scan().select(pl.len()).collect().item())
            heads.append(pl.DataFrame(schema=file.scan().collect_schema()))
        if odd := sorted(set(heads[0].columns) ^ set(heads[-1].columns)):
            raise ValueError(
                f"{files[0].name} and {file.name} do not both have {listed(odd)}. "
                "Keep one table's files in a folder of their own."
            )
    with files[-1].checked():
        types = dict(streams.stacked(heads).schema)
    paths = [file.content for file in files if isinstance(file.content, Path)]
    width, stored = sum(map(_width, types.values())), sum(path.stat().st_size for path in paths)
    n_bytes = max(8 * width * sum(lengths), stored)
    if not paths or (engine is Parts and n_bytes <= streams.STREAMED_BYTES):
        check_memory(2 * n_bytes, f"Reading {files[0].name}")
        frames = [file.load(0, length, types) for file, length in zip(files, lengths, strict=True)]
        return Source(cells_of(pl.concat(frames)), notes)
    spans = [
        (file, *span)
        for file, length in zip(files, lengths, strict=True)
        for span in streams.part_spans(length, n_bytes / 8 / max(sum(lengths), 1))
    ]
    cutter = partial(_parts, spans, types, engine)
    return streams.open_stream(cutter, [length for _, _, length in spans], paths, notes=notes)


def _width(dtype: pl.DataType) -> int:
    return dtype.size if isinstance(dtype, pl.Array) else 1


def _parts(
    spans: list[tuple[_File, int, int]],
    types: dict[str, pl.DataType],
    engine: type[Parts],
    names: Collection[str] | None,
) -> Parts:
    if names is not None:
        types = {column: types[column] for column in streams.holders(list(types), names)}
    return engine([partial(file.load, start, length, types) for file, start, length in spans])
