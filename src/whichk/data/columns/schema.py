"""What was decided about a table's columns, so that other rows can be read in the same way."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from whichk.data.source import positions
from whichk.wording import counted, listed


@dataclass(frozen=True)
class Schema:
    """How the columns of the input become the columns of the matrix, which are called features.

    Attributes
    ----------
    inputs : every column of the input, in order. Columns without names are "0", "1", ...
    columns : those in use
    left_out : the reason for each of the others
    levels : the categories of each one-hot encoded column
    spellings : how the text of a column was read: "." or "," (the decimal mark), or "yes/no"
    units : the unit that the cells of a column carried, such as "kg"
    fill : for input without names, the mean of each left-out numeric column
    kinds : the kind of each column in use, and of each that was left out for its kind
    declared : the columns whose kind the user gave
    codes : the numbers that stand for a missing value in a column
    declared_codes : the columns whose codes the user gave, if only to say that there are none
    weights : how many times a column counts, where the user said so
    coordinates : each latitude with its longitude
    shared_scales : the sets of columns that are scaled alike
    """

    inputs: tuple[str, ...]
    columns: tuple[str, ...]
    left_out: dict[str, str] = field(default_factory=dict)
    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)
    spellings: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    fill: dict[str, float] = field(default_factory=dict)
    kinds: dict[str, str] = field(default_factory=dict)
    declared: tuple[str, ...] = ()
    codes: dict[str, tuple[float, ...]] = field(default_factory=dict)
    declared_codes: tuple[str, ...] = ()
    weights: dict[str, float] = field(default_factory=dict)
    coordinates: tuple[tuple[str, str], ...] = ()
    shared_scales: tuple[tuple[str, ...], ...] = ()

    @cached_property
    def named(self) -> bool:
        return self.inputs != positions(len(self.inputs))

    @cached_property
    def features(self) -> tuple[str, ...]:
        """A name for each column of the matrix, such as "mass" or "island=Dream"."""
        return tuple(
            feature
            for name in self.columns
            for feature in (
                [f"{name}={level}" for level in self.levels[name]] if name in self.levels else [name]
            )
        )

    @cached_property
    def sources(self) -> np.ndarray:
        """For each feature, the index of its column in `columns`."""
        widths = [len(self.levels[name]) if name in self.levels else 1 for name in self.columns]
        return np.repeat(np.arange(len(widths)), widths)

    @cached_property
    def feature_kinds(self) -> np.ndarray:
        """For each feature, the kind of its column."""
        return np.array([self.kinds.get(name, "measurement") for name in self.columns])[self.sources]

    @cached_property
    def features_by_codes(self) -> dict[tuple[float, ...], list[int]]:
        """Each set of codes, and the numeric features that have it."""
        found: dict[tuple[float, ...], list[int]] = {}
        for j, source in enumerate(self.sources.tolist() if self.codes else ()):
            if (name := self.columns[source]) in self.codes and name not in self.levels:
                found.setdefault(self.codes[name], []).append(j)
        return found

    def features_of(self, names: Iterable[str]) -> np.ndarray:
        """The indices of the features of these columns."""
        wanted = set(names)
        return np.flatnonzero(np.array([name in wanted for name in self.columns])[self.sources])

    def places(self, names: tuple[str, ...]) -> list[int]:
        """Where the columns in use are among the `names` of another table."""
        is_reordered = not self.named and set(names) == set(self.inputs)  # a frame with numbered columns
        if not is_reordered and (not self.named or names == positions(len(names))):
            if len(names) not in (len(self.inputs), len(self.columns)):
                raise ValueError(
                    f"The new rows have {counted(len(names), 'column')}, but the clusters were found in a "
                    f"table of {len(self.inputs):,}. Give the same columns in the same order."
                )
            names = self.inputs if len(names) == len(self.inputs) else self.columns
        place = {name: j for j, name in enumerate(names)}
        if strange := [name for name in self.columns if name not in place]:  # Body Mass for body_mass
            new = {_loosely(name): place[name] for name in sorted(place.keys() - self.inputs)}
            place |= {name: new[_loosely(name)] for name in strange if _loosely(name) in new}
        if absent := [name for name in self.columns if name not in place]:
            raise ValueError(f"The new rows lack {listed(absent)}. Their columns are {listed(names)}.")
        return [place[name] for name in self.columns]

    def widen(self, centers: np.ndarray) -> np.ndarray:
        """`centers` with the left-out columns of unnamed input put back, so that they line up with it."""
        if self.named or self.levels or self.columns == self.inputs:
            return centers
        wide = np.empty((len(centers), len(self.inputs)), dtype=centers.dtype)
        wide[:] = [self.fill.get(name, np.nan) for name in self.inputs]
        wide[:, [int(name) for name in self.columns]] = centers
        return wide

    def to_dict(self) -> dict[str, Any]:
        """Plain values that JSON can hold."""
        return asdict(self)

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Schema":
        """The inverse of `to_dict`. What a file of format version 1 lacks was not done to its rows."""
        return cls(
            inputs=tuple(saved["inputs"]),
            columns=tuple(saved["columns"]),
            left_out=dict(saved["left_out"]),
            levels={name: tuple(levels) for name, levels in saved["levels"].items()},
            spellings=dict(saved["spellings"]),
            units=dict(saved.get("units", {})),
            fill=dict(saved["fill"]),
            kinds=dict(saved.get("kinds", {})),
            declared=tuple(saved.get("declared", ())),
            codes={name: tuple(map(float, codes)) for name, codes in saved.get("codes", {}).items()},
            declared_codes=tuple(saved.get("declared_codes", ())),
            weights={name: float(weight) for name, weight in saved.get("weights", {}).items()},
            coordinates=tuple((latitude, longitude) for latitude, longitude in saved.get("coordinates", ())),
            shared_scales=tuple(map(tuple, saved.get("shared_scales", ()))),
        )


def _loosely(name: str) -> str:
    return name.casefold().replace("_", " ")
