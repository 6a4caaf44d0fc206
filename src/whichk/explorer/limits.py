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
    "clusters": (1, MAX_CLUSTERS),
    "rows": (50, 10_000),
    "spread": (0.2, 4.0),
    "seed": (0, 999_999),
}


def number(given: Mapping[str, Any], name: str, within: tuple[float, float] | None = None) -> Any:
    """The number called `name`, which must be whole if the bounds are."""
    low, high = within or RANGES[name]
    try:
        if low <= (value := type(low)(str(given.get(name)))) <= high:
            return value
    except ValueError:
        pass
    kind = "a whole number" if isinstance(low, int) else "a number"
    raise ValueError(f"{name} must be {kind} from {low:,} to {high:,}, not {given.get(name)!r}.")


def choice(given: Mapping[str, Any], name: str, choices: Collection[str]) -> str:
    check_choice(name, given.get(name), choices)
    return given[name]
