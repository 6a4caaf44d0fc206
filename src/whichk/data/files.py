"""Opening a file of any supported kind. The kind is told from the content, so standard input works too."""

import io
import os
import zlib
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from whichk.data.limits import check_memory, check_unpacked
from whichk.data.output import FilePath
from whichk.data.source import Source, cells_of
from whichk.data.streams import stream as streams
from whichk.engines.parts import Parts

PACKERS = {b"\x1f\x8b": "gzip", b"BZh91AY": "bz2", b"\xfd7zXZ\x00": "lzma"}
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
ENCODINGS = ("utf-8", "windows-1252", "iso-8859-1")  # in order, for text without a byte-order mark
TEXT_MEMORY = 4  # bytes of memory at the peak for each byte of a text file


def source_of(X: Any) -> Source:
    if isinstance(X, Source):
        return X
    return read(X) if isinstance(X, str | os.PathLike) else streams.stream_of(X) or Source(cells_of(X))


def read(
    file: FilePath | bytes,
    *,
    name: str | None = None,
    sheet: str | int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
    encoding: str | None = None,
    on_cluster: bool = False,
) -> Source:
    """Read a table from CSV or other delimited text, JSON Lines, Excel, Parquet or .npy.

    A large file is only glanced at here, and then streamed in bounded memory.

    Parameters
    ----------
    file : a path, a folder of Parquet files, or the bytes of a file
    name : what messages call it; by default, the path
    sheet : the name of a workbook's sheet, or its number from 1; by default, the first that holds numbers
    separator : one character, "tab", or "space" for any run of spaces and tabs
    decimal : "." or ","
    header_row : the line or sheet row, from 1, that holds the columns' names; 0 if there is none
    encoding : such as "cp1251"
    on_cluster : have the workers of the current Dask client read the file, at the same path

    `separator`, `decimal`, `header_row` and `encoding` are worked out from the content unless they are given.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')
    if header_row is not None and header_row < 0:
        raise ValueError(f"header_row counts from 1, with 0 for no header, so it cannot be {header_row}.")
    path = None if isinstance(file, bytes) else Path(os.path.expanduser(file))
    name = name or ("The input" if path is None else str(path))
    engine = import_module("whichk.engines.dask").DaskParts if on_cluster else Parts
    try:
        content = _unpacked(
            file if isinstance(file, bytes) else _opened(Path(os.path.expanduser(file))), name
        )
        start = _start(content)
        if sheet is not None and not start.startswith(WORKBOOKS):
            raise ValueError(f"{name} is not a workbook, so it has no sheet {sheet!r}.")
        if start.startswith(b"\x93NUMPY"):
            source = _array(content, name, engine)
        elif start.startswith((b"PAR1", b"ARROW1")):
            from whichk.data.streams.parquet import read_columnar

            source = read_columnar(content, name, engine, is_parquet=start.startswith(b"PAR1"))
        elif start.startswith(WORKBOOKS):
            from whichk.data.formats.workbooks import read_workbook

            source = read_workbook(_bytes(content), name, sheet, header_row)
        else:
            source = _text(content, name, encoding, separator, header_row, engine)
    except OSError as error:
        raise ValueError(f"Cannot read {name}: {(error.strerror or str(error)).lower()}.") from error
    if on_cluster and not isinstance(source, streams.Stream):
        raise ValueError(
            f"A cluster cannot read {name} in parts. Save it as Parquet, .npy or uncompressed CSV, "
            "or run without the cluster."
        )
    return replace(source, path=path, decimal=decimal)


def _opened(path: Path) -> Path | bytes:
    return path if path.is_file() or path.is_dir() else path.read_bytes()  # a pipe can be read only once


def _bytes(content: Path | bytes) -> bytes:
    return content if isinstance(content, bytes) else content.read_bytes()


def _stream(content: Path | bytes) -> io.BufferedIOBase:
    return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")


def _start(content: Path | bytes) -> bytes:
    if isinstance(content, Path) and content.is_dir():
        return b"PAR1"  # the one kind of table that may be a folder
    with _stream(content) as stream:
        return stream.read(8)


def _unpacked(content: Path | bytes, name: str) -> Path | bytes:
    start = _start(content)
    packer = next((packer for magic, packer in PACKERS.items() if start.startswith(magic)), None)
    if packer is None:
        return content
    import lzma

    unpacked = io.BytesIO()
    try:
        with _stream(content) as packed, import_module(packer).open(packed) as stream:
            while unpacked.write(stream.read(2**24)):
                check_unpacked(unpacked.tell(), packed.tell(), name)
                check_memory(TEXT_MEMORY * unpacked.tell(), f"Reading just the start of {name}")
    except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        raise ValueError(f"{name} cannot be unpacked: it is damaged or cut short. Fetch it again.") from error
    return unpacked.getvalue()


def _array(content: Path | bytes, name: str, engine: type[Parts]) -> Source:
    array = _npy(content, name)
    is_large = engine is not Parts or 8 * array.size > streams.STREAMED_BYTES
    if isinstance(content, bytes) or not is_large or array.ndim not in (1, 2):
        return Source(cells_of(array))
    path = content.absolute()
    return streams.array_stream(array.shape, partial(_npy_rows, path, name), engine, [path])


def _npy_rows(path: Path, name: str, rows: slice) -> np.ndarray:
    """Through a map of its own, whose pages go when the rows do."""
    return _npy(path, name)[rows]


def _npy(content: Path | bytes, name: str) -> np.ndarray:
    try:
        return np.load(io.BytesIO(content)) if isinstance(content, bytes) else np.load(content, mmap_mode="r")
    except (ValueError, EOFError, MemoryError) as error:
        raise ValueError(
            f"{name} is damaged or holds Python objects. Save it again as an array of numbers."
        ) from error


def _text(
    content: Path | bytes,
    name: str,
    encoding: str | None,
    separator: str | None,
    header_row: int | None,
    engine: type[Parts],
) -> Source:
    from whichk.data.formats.texts import read_text

    size = len(content) if isinstance(content, bytes) else content.stat().st_size
    if not size:
        raise ValueError(f"{name} is empty.")
    decode = partial(_decoded, name=name, encoding=encoding)
    if isinstance(content, Path) and (engine is not Parts or size > streams.STREAMED_BYTES):
        from whichk.data.streams.long_texts import stream_text

        if stream := stream_text(content, name, decode, separator, header_row, engine):
            return stream
    check_memory(TEXT_MEMORY * size, f"Reading {name}", "Save it as Parquet or .npy, or use fewer rows.")
    text, notes = decode(_bytes(content))
    source = read_text(text, name, separator, header_row)
    return replace(source, notes=(*notes, *source.notes))


def _decoded(content: bytes, name: str, encoding: str | None) -> tuple[str, tuple[str, ...]]:
    """The text, and a note if its encoding was a guess."""
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(content, [encoding] if encoding else [], user_encodings=list(ENCODINGS))
    text, used = decoded.unicode_markup or "", decoded.original_encoding
    if encoding and used != encoding.lower():
        raise ValueError(
            f"{name} cannot be read in the encoding {encoding!r}. Check the name, or leave it out."
        )
    is_guess = not encoding and used in ENCODINGS[1:]
    return text, (f"Read as {used} text; if letters look wrong, give --encoding.",) * is_guess
