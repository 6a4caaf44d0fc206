"""Opening a file of any supported kind. The kind is told from the content, so standard input works too."""

import io
import os
import re
import zlib
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from whichk.data.dialect import COMMA, POINT, Dialect
from whichk.data.errors import OptionError
from whichk.data.limits import check_memory, check_unpacked
from whichk.data.output import FilePath
from whichk.data.source import Source, cells_of
from whichk.data.streams.stream import Stream, array_stream, is_streamed, stream_of
from whichk.engines.forks import check_polars
from whichk.engines.parts import Parts

PACKERS = {rb"\x1f\x8b": "gzip", rb"BZh[1-9]1AY": "bz2", rb"\xfd7zXZ\x00": "lzma"}
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
NPY, PARQUET, ARROW, ARROW_STREAM = b"\x93NUMPY", b"PAR1", b"ARROW1", b"\xff\xff\xff\xff"
NPY_HEADER_BYTES = 2**22  # NumPy's own limit is reached by the names of some 500 columns
TEXT_MEMORY = 4  # bytes of memory at the peak for each byte of a text file


def source_of(X: Any) -> Source:
    if isinstance(X, Source):
        return X
    return read(X) if isinstance(X, str | os.PathLike) else stream_of(X) or Source(cells_of(X))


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
    """Read a table from CSV or other delimited text, JSON, Excel, Parquet, Arrow or .npy.

    A large file is only glanced at here, and then streamed in bounded memory.

    Parameters
    ----------
    file : a path, a folder of Parquet files, or the bytes of a file
    name : what messages call it; by default, the path
    sheet : the name of a workbook's sheet, or its number from 1; by default, the first that holds a table
    separator : one character, "tab", or "space" for any run of spaces and tabs
    decimal : "." or ","
    header_row : the line or sheet row, from 1, that holds the columns' names; 0 if there is none
    encoding : such as "cp1251"
    on_cluster : have the workers of the current Dask client read the file, at the same path

    `separator`, `decimal`, `header_row` and `encoding` are worked out from the content unless they are given.
    """
    if decimal not in (None, POINT, COMMA):
        problem = f'The decimal mark must be "." or ",", not {decimal!r}.'
        raise OptionError(problem, "Choose one", "decimal", (POINT, COMMA))
    given = Dialect(separator, decimal=decimal, is_decimal_given=decimal is not None)
    if header_row is not None and header_row < 0:
        problem = f"Rows count from 1, and 0 stands for no header, so there is no row {header_row}."
        raise OptionError(problem, "Choose the row that holds the names", "header_row")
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
        if not start.startswith(NPY):
            check_polars(f"Reading {name}")
        if start.startswith(WORKBOOKS):
            from whichk.data.formats.workbooks import read_workbook

            source = read_workbook(_bytes(content), name, sheet, replace(given, separator=None), header_row)
        elif start.startswith((NPY, PARQUET, ARROW, ARROW_STREAM)):
            source = (
                _array(content, name, engine) if start.startswith(NPY) else _columnar(content, name, engine)
            )
            source = replace(source, dialect=replace(given, separator=None))
        else:
            source = _text(content, name, encoding, given, header_row, engine)
    except OSError as error:
        raise ValueError(f"Cannot read {name}: {(error.strerror or str(error)).lower()}.") from error
    if on_cluster and not isinstance(source, Stream):
        raise ValueError(
            f"A cluster cannot read {name} in parts. Save it as Parquet, .npy or uncompressed CSV, "
            "or run without the cluster."
        )
    return replace(source, path=path)


def _opened(path: Path) -> Path | bytes:
    return path if path.is_file() or path.is_dir() else path.read_bytes()  # a pipe can be read only once


def _bytes(content: Path | bytes) -> bytes:
    return content if isinstance(content, bytes) else content.read_bytes()


def _size(content: Path | bytes) -> int:
    return len(content) if isinstance(content, bytes) else content.stat().st_size


def _stream(content: Path | bytes) -> io.BufferedIOBase:
    return io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")


def _start(content: Path | bytes) -> bytes:
    if isinstance(content, Path) and content.is_dir():
        return PARQUET  # the one kind of table that may be a folder
    with _stream(content) as stream:
        return stream.read(8)


def _unpacked(content: Path | bytes, name: str) -> Path | bytes:
    start = _start(content)
    packer = next((packer for magic, packer in PACKERS.items() if re.match(magic, start)), None)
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
    is_large = is_streamed(8 * array.size * max(1, len(array.dtype.names or ())), engine)
    if isinstance(content, bytes) or not is_large or array.ndim not in (1, 2):
        return Source(cells_of(array))
    path = content.absolute()
    return array_stream(
        (*array.shape, len(array.dtype.names or "x")), partial(_npy_rows, path, name), engine, [path]
    )


def _npy_rows(path: Path, name: str, rows: slice) -> np.ndarray:
    """Through a map of its own, whose pages go when the rows do."""
    return _npy(path, name)[rows]


def _npy(content: Path | bytes, name: str) -> np.ndarray:
    try:
        if isinstance(content, bytes):
            return np.load(io.BytesIO(content), max_header_size=NPY_HEADER_BYTES)
        return np.load(content, mmap_mode="r", max_header_size=NPY_HEADER_BYTES)
    except (ValueError, EOFError, MemoryError) as error:
        raise ValueError(
            f"{name} is damaged or holds Python objects. Save it again as an array of numbers."
        ) from error


def _columnar(content: Path | bytes, name: str, engine: type[Parts]) -> Source:
    from whichk.data.formats.columnar import open_columnar, read_arrow_stream
    from whichk.data.streams.parquet import stream_columnar

    if _start(content).startswith(ARROW_STREAM):
        check_memory(2 * _size(content), f"Reading {name}", "Save it as Parquet, which is read in parts.")
        return read_arrow_stream(_bytes(content), name)
    table = open_columnar(content, name, is_parquet=_start(content).startswith(PARQUET))
    return (
        stream_columnar(table, engine)
        if table.paths and is_streamed(table.n_bytes, engine)
        else table.whole()
    )


def _text(
    content: Path | bytes,
    name: str,
    encoding: str | None,
    given: Dialect,
    header_row: int | None,
    engine: type[Parts],
) -> Source:
    from whichk.data.formats.decoding import checked_text, decoded
    from whichk.data.formats.records import is_json, read_json
    from whichk.data.formats.texts import checked_separator, read_text

    if not (size := _size(content)):
        raise ValueError(f"{name} is empty.")
    given = replace(given, separator=checked_separator(given.separator))
    decode, untyped = partial(decoded, name=name, encoding=encoding), replace(given, is_untyped=True)
    if isinstance(content, Path) and is_streamed(size, engine):
        from whichk.data.streams.long_texts import stream_text

        if stream := stream_text(content, name, decode, untyped, header_row, engine):
            return stream
    check_memory(TEXT_MEMORY * size, f"Reading {name}", "Save it as Parquet or .npy, or use fewer rows.")
    text, is_plain_utf8, notes = decode(_bytes(content))
    text = checked_text(text, name)
    if given.separator is None and is_json(text):
        source = replace(read_json(text, name), dialect=given)
    else:
        source = read_text(text, name, replace(untyped, is_plain_utf8=is_plain_utf8), header_row)
    return replace(source, notes=(*notes, *source.notes))
