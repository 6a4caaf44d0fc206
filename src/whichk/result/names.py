"""The names that users give to clusters."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from whichk.wording import listed, shown

Renaming = Mapping[Any, str | None] | Iterable[str | None]
LONGEST = 100
NAME_HEADER = "cluster_name"  # of the column beside the labels


def all_names(given: Mapping[int, str], k: int, noun: str) -> list[str]:
    """A name for each label, such as "Segment 2" where none was given."""
    return [given.get(label, f"{noun.capitalize()} {label}") for label in range(k)]


def numbered(name: str, label: int) -> str:
    """A name with its label, for where other sentences go by the labels."""
    return name if name in (f"Cluster {label}", f"Segment {label}") else f"{name} (number {label})"


def names_of(labels: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """The name for each of `labels`, and None for -1."""
    return np.array([*names, None], object)[labels]


def renamed(given: Mapping[int, str], changes: Renaming, k: int, noun: str) -> dict[int, str]:
    """`given` after `changes`: new names by label or by present name, or a list of them in order.

    An empty name, or None, takes a name away.
    """
    if isinstance(changes, str) or not isinstance(changes, Iterable):
        raise TypeError(f'Give the names by number, such as {{0: "Loyal"}}, or as a list, not {changes!r}.')
    present, names = all_names(given, k, noun), dict(given)
    for key, name in changes.items() if isinstance(changes, Mapping) else enumerate(changes):
        label = _label(key, present, noun)
        if tidy := checked_name(name):
            names[label] = tidy
        else:
            names.pop(label, None)
    name, uses = Counter(all_names(names, k, noun)).most_common(1)[0]
    if uses > 1:
        raise ValueError(f"{uses} {noun}s would be called {shown(name)}. Give each its own name.")
    return dict(sorted(names.items()))


def checked_name(name: Any) -> str:
    """The name on one line."""
    if name is not None and not isinstance(name, str):
        raise TypeError(f"A name must be text, not {name!r}.")
    tidy = " ".join((name or "").split())
    if len(tidy) > LONGEST:
        raise ValueError(f"The name {shown(tidy)} is too long. Keep it to {LONGEST} characters.")
    return tidy


def _label(key: Any, present: list[str], noun: str) -> int:
    if isinstance(key, str) and key in present:
        return present.index(key)
    if isinstance(key, str) and not key.isdecimal():
        raise ValueError(f"No {noun} is called {shown(key)}. They are {listed(present)}.")
    if isinstance(key, bool) or not isinstance(key, Integral | str):
        raise TypeError(f"Say which {noun} to name by its number or its present name, not {key!r}.")
    if not 0 <= int(key) < len(present):
        raise ValueError(f"There is no {noun} {key} to name. They are numbered 0 to {len(present) - 1}.")
    return int(key)
