"""Bytes to text."""

import re
from typing import NamedTuple

from charset_normalizer import from_bytes

from whichk.data.errors import OptionError

UNICODE, SINGLE_BYTE = ["utf_8", "utf_16", "utf_32"], {"cp1252": "Windows-1252", "latin_1": "ISO-8859-1"}
# A table's cells are no prose to judge a code page by, so the first of these that fits the bytes is taken.
FIRST_THAT_FITS = {"steps": 1, "chunk_size": 1, "threshold": float("inf"), "preemptive_behaviour": False}


class Decoded(NamedTuple):
    text: str
    is_plain_utf8: bool
    notes: tuple[str, ...] = ()


def decoded(content: bytes, name: str, encoding: str | None) -> Decoded:
    if encoding:
        try:
            text = content.decode(encoding)
        except (LookupError, UnicodeError) as error:
            problem = f"{name} cannot be read in the encoding {encoding!r}."
            raise OptionError(problem, "Choose another encoding, or none,", "encoding") from error
        return Decoded(text.lstrip("\ufeff"), content.isascii() or text.lstrip("\ufeff").encode() == content)
    match = from_bytes(content, cp_isolation=[*UNICODE, *SINGLE_BYTE], **FIRST_THAT_FITS).best()  # type: ignore[arg-type]
    if match is None:
        raise not_text(name)
    note = f"Read as {SINGLE_BYTE.get(match.encoding)} text. If letters look wrong, set --encoding."
    is_guess = match.encoding in SINGLE_BYTE
    return Decoded(str(match).lstrip("\ufeff"), not (is_guess or match.bom), (note,) * is_guess)


def checked_text(text: str, name: str) -> str:
    if not text or text.isspace():
        raise ValueError(f"{name} is empty.")
    if len(re.findall(r"[\0-\x08\x0e-\x19]", text[:4096])) > len(text[:4096]) / 50:
        raise not_text(name)
    return text if "\n" in text[: 2**20] else text.replace("\r", "\n")  # the line ends of classic Mac OS


def not_text(name: str) -> OptionError:
    problem = f"{name} is not CSV, TSV, JSON, Excel, Parquet, Arrow or .npy."
    return OptionError(problem, "If it is text, choose its encoding", "encoding")
