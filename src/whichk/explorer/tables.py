"""A table that the page has opened: an upload, an example, or the file named on the command line."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from whichk import datasets
from whichk.data import OptionError, Source, prepare, read
from whichk.data.errors import READING_OPTIONS
from whichk.data.files import source_of
from whichk.explorer import limits

EXAMPLES = ("penguins", *datasets.GENERATORS)


@dataclass(frozen=True, eq=False)
class Opened:
    name: str
    source: Source
    expression: str  # Python that gives the same table
    n_bytes: int = 0  # held for this tab alone

    def summary(self) -> dict[str, Any]:
        """Its name, sheets and columns, and what is done with those unless the user says otherwise."""
        source = self.source
        summary: dict[str, Any] = {
            "name": self.name,
            "sheets": source.sheets,
            "sheet": source.sheet,
            "columns": source.names,
        }
        summary |= {"used": (), "reasons": {}, "kinds": {}}
        with suppress(ValueError):  # the run will say why no column serves, and the user can then tick some
            schema = prepare(source).schema
            summary |= {"used": schema.columns, "reasons": schema.left_out, "kinds": schema.kinds}
        return summary


class Given:
    """The file on the command line. If it needs a reading option, the page asks for that."""

    def __init__(self, path: Path) -> None:
        self.path, self._as_found = path, None
        with suppress(OptionError):
            self._as_found = open_file(path)

    def open(self, options: Mapping[str, Any], *, afresh: bool) -> Opened:
        if options:
            return open_file(self.path, **options)
        if afresh or self._as_found is None:
            self._as_found = open_file(self.path)
        return self._as_found


def reading_options(given: Mapping[str, str]) -> dict[str, Any]:
    options: dict[str, Any] = {name: given[name] for name in READING_OPTIONS if given.get(name)}
    if "header_row" in options:
        options["header_row"] = limits.number(given, "header_row", (0, 10**6))
    return options


def open_file(path: Path, **options: Any) -> Opened:
    return Opened(path.name, read(path, **options), _expression(str(path), options))


def open_upload(content: bytes, name: str, **options: Any) -> Opened:
    """`name` is only what the file is called: nothing is read from or written to the disk."""
    source = read(content, name=name, **options)
    n_bytes = source.cells.estimated_size() if source.is_frame else source.cells.nbytes
    if n_bytes > limits.HELD_BYTES:
        raise ValueError(
            f"{name} holds {n_bytes / 10**6:,.0f} MB of cells, and the limit for an upload is "
            f"{limits.HELD_BYTES / 10**6:,.0f} MB. Open it with: whichk explore FILE"
        )
    return Opened(name, source, _expression(name, options), n_bytes)


def open_example(name: str) -> Opened:
    if name == "penguins":
        return Opened(name, source_of(datasets.penguins()), "whichk.datasets.penguins()")
    return Opened(name, source_of(datasets.GENERATORS[name]().X), f"whichk.datasets.{name}().X")


def _expression(path: str, options: Mapping[str, Any]) -> str:
    arguments = "".join(f", {name}={value!r}" for name, value in options.items())
    return f"whichk.data.read({path!r}{arguments})" if options else repr(path)
