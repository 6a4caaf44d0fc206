"""The page's settings as arguments of `choose_k`."""

from collections.abc import Mapping
from typing import Any

from whichk.explorer import limits


def options_of(settings: Any) -> dict[str, Any]:
    """Only those that differ from the defaults, so that the Python shown stays short."""
    if not isinstance(settings, dict) or not isinstance(settings.get("columns") or [], list):
        raise TypeError("The settings must be an object, with the columns as a list.")
    if settings.get("columns") == []:
        raise ValueError("No column is ticked. Tick at least one.")
    options = {
        "k": _range(settings),
        "columns": settings.get("columns"),
        "scale": None if settings.get("scale") == "auto" else settings.get("scale"),
    }
    return {name: value for name, value in options.items() if value is not None}


def _range(settings: Mapping[str, Any]) -> range | None:
    if not (settings.get("from") or settings.get("to")):
        return None
    most = limits.RANGES["k"][1]
    low = limits.number({"Lowest k": settings.get("from") or 1}, "Lowest k", limits.RANGES["k"])
    high = limits.number({"Highest k": settings.get("to") or min(low + 10, most)}, "Highest k", (low, most))
    return range(low, high + 1)
