"""What the user said about the columns: `kinds`, `missing` and `column_weights`, checked."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from whichk.data.columns.kinds import KINDS
from whichk.wording import listed

Finder = Callable[[Any, str], list[str]]  # the columns that a name or position means, for some argument
LARGEST_WEIGHT = 1e12


@dataclass(frozen=True)
class Overrides:
    kinds: dict[str, str] = field(default_factory=dict)
    weights: dict[str, float] = field(default_factory=dict)
    codes: dict[str, tuple[float, ...]] = field(default_factory=dict)
    other_codes: tuple[float, ...] | None = None  # for the columns that `codes` lacks; None to recognise them
    as_given: bool = False  # for plain k-means, which needs no kinds and takes every number as it is

    @classmethod
    def checked(cls, kinds: Any, missing: Any, column_weights: Any, find: Finder) -> "Overrides":
        def by_column(given: Any, argument: str, example: str, read: Callable[[Any], Any]) -> dict[str, Any]:
            if given is not None and not hasattr(given, "items"):
                raise TypeError(f"{argument} takes a dict such as {example}, not {given!r}.")
            entries = () if given is None else given.items()
            return {name: read(value) for key, value in entries for name in find([key], argument)}

        is_by_column = isinstance(missing, Mapping)
        return cls(
            by_column(kinds, "kinds", '{"Region": "category"}', _kind),
            by_column(column_weights, "column_weights", '{"spend": 2}', _weight),
            by_column(missing if is_by_column else None, "missing", "", _codes),
            None if is_by_column or missing is None else _codes(missing),
        )

    def codes_for(self, name: str) -> tuple[float, ...] | None:
        return self.codes.get(name, self.other_codes)


def parse_missing(texts: Iterable[str] | None, names: Iterable[str]) -> Any:
    """`missing` from what people type: "-1,999" for all of `names`, "age=999" for one, or "none"."""
    by_column: dict[str, list[float]] = {}
    for text in texts or ():
        name, _, codes = text.rpartition("=")
        listing = [] if codes.strip().lower() == "none" else codes.replace(",", " ").split()
        by_column.setdefault(name.strip(), []).extend(_codes(listing))
    if (everywhere := by_column.pop("", None)) is None or not by_column:
        return by_column or everywhere
    return dict.fromkeys(names, everywhere) | {name: own + everywhere for name, own in by_column.items()}


def _kind(kind: Any) -> str:
    if not isinstance(kind, str) or kind.strip().lower() not in KINDS:
        raise ValueError(f"{kind!r} is not a kind of column. The kinds are {listed(KINDS)}.")
    return kind.strip().lower()


def _weight(weight: Any) -> float:
    if not isinstance(weight, Real) or not (
        weight == 0 or 1 / LARGEST_WEIGHT <= float(weight) <= LARGEST_WEIGHT
    ):
        raise ValueError(f"A column's weight must be 0 or more, such as 2 to count it twice, not {weight!r}.")
    return float(weight)


def _codes(given: Any) -> tuple[float, ...]:
    codes = set()
    for code in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        try:
            codes.add(float(code))
        except (TypeError, ValueError, OverflowError):
            raise ValueError(
                f"A code for a missing value must be a number, such as -1 or 999, not {code!r}. "
                "Words among numbers are missing already."
            ) from None
    return tuple(sorted(filter(math.isfinite, codes)))
