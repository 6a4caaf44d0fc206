"""The page's settings as arguments of `choose_k`."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from whichk.data.columns.overrides import parse_missing
from whichk.explorer import limits
from whichk.result.model import Model


class Options(NamedTuple):
    """Only those that differ from the defaults, so that the Python shown stays short."""

    values: dict[str, Any]
    expressions: dict[str, str]  # Python for each


def options_of(settings: Any, names: Sequence[str]) -> Options:
    if not isinstance(settings, dict) or not isinstance(settings.get("columns") or [], list):
        raise TypeError("The settings must be an object, with the columns as a list.")
    if like := settings.get("like"):
        name, text = (str(dict(like).get(part)) for part in ("name", "text"))
        return Options({"like": Model.from_json(text, name)}, {"like": f"whichk.load({name!r})"})
    if settings.get("columns") == []:
        raise ValueError("No column is ticked. Tick at least one.")
    weights = {
        column: limits.checked(f"The weight of {column}", text, limits.RANGES["weight"])
        for column, text in settings.get("weights", ())
    }
    options = {
        "k": _range(settings),
        "columns": settings.get("columns"),
        "kinds": dict(settings.get("kinds", ())) or None,
        "column_weights": weights or None,
        "missing": parse_missing(filter(str.strip, str(settings.get("missing", "")).split(";")), names),
        "scale": None if settings.get("scale") == "auto" else settings.get("scale"),
        **(_need(settings) if settings.get("way") == "distance" else {}),
    }
    given = {name: value for name, value in options.items() if value is not None}
    return Options(given, {name: repr(value) for name, value in given.items()})


def _range(settings: Mapping[str, Any]) -> range | None:
    if not (settings.get("from") or settings.get("to")):
        return None
    most = limits.RANGES["k"][1]
    low = limits.checked("Lowest k", settings.get("from") or 1, limits.RANGES["k"])
    return range(low, limits.checked("Highest k", settings.get("to") or min(low + 10, most), (low, most)) + 1)


def _need(settings: Mapping[str, Any]) -> dict[str, float]:
    share = limits.checked("The share of the rows", settings.get("coverage"), limits.RANGES["coverage"])
    distance = limits.checked("The distance", settings.get("max_distance"), limits.RANGES["distance"])
    return {"max_distance": distance, "coverage": round(share / 100, 12)}
