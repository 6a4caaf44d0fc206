"""What a request may ask for. The page shows these limits, and the server enforces them."""

from collections.abc import Collection, Mapping
from typing import Any

from whichk.datasets import MAX_CLUSTERS
from whichk.methods.rules import check_choice

UPLOAD_BYTES = 200 * 10**6
SETTINGS_BYTES = 10 * 10**6  # enough to name every column of the widest table
HELD_BYTES = 10**9  # the cells of all uploaded tables together
DOWNLOAD_CELLS = 10**8  # a download is put together in memory
TABS = 8
UPLOADS_AT_ONCE, TASKS_AT_ONCE = 2, 3
RANGES = {
    "k": (1, 100),
    "weight": (0.0, 1e6),
    "distance": (0.0, 1e12),
    "coverage": (1.0, 100.0),  # percent
    "clusters": (1, MAX_CLUSTERS),
    "rows": (50, 10_000),
    "spread": (0.2, 4.0),
    "seed": (0, 999_999),
}


def number(given: Mapping[str, Any], name: str, within: tuple[float, float] | None = None) -> Any:
    return checked(name, given.get(name), within or RANGES[name])


def checked(name: str, typed: Any, within: tuple[float, float]) -> Any:
    """What was typed as a number, which must be whole if the bounds are."""
    low, high = within
    try:
        if low <= (value := type(low)(str(typed))) <= high:
            return value
    except ValueError:
        pass
    kind = "a whole number" if isinstance(low, int) else "a number"
    raise ValueError(f"{name} must be {kind} from {low:,.15g} to {high:,.15g}, not {typed!r}.")


def choice(given: Mapping[str, Any], name: str, choices: Collection[str]) -> str:
    check_choice(name, given.get(name), choices)
    return given[name]
