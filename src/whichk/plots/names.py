"""Users' names as figure text: short, literal, and in a font that has their letters."""

import unicodedata
from functools import cache
from typing import Any

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font

from whichk.result.result import Result
from whichk.wording import column_label

FONT = "DejaVu Sans"  # comes with Matplotlib


def literal(name: str, longest: int, stand_in: str = "Own method") -> dict[str, Any]:
    """Properties of a Text that gives `name` in about `longest` letters.

    Where no installed font can spell it, it gives `stand_in` rather than empty boxes.
    """
    text = _shortened(" ".join(name.split()), longest)
    families = [_family_with(letter) for letter in text]
    if None in families:
        text, families = stand_in, []
    return {
        "text": text,
        "family": list(dict.fromkeys([FONT, *families])),
        "parse_math": False,
        "usetex": False,
    }


def feature_text(result: Result, feature: int, longest: int) -> dict[str, Any]:
    schema = result.data.schema
    name, position = schema.features[feature], schema.inputs.index(schema.columns[schema.sources[feature]])
    return literal(column_label(name) if name.isdecimal() else name, longest, f"column {position}")


def _shortened(name: str, longest: int) -> str:
    """Cut in the middle, since long names tend to differ at the end."""
    name = "".join(filter(str.isprintable, name))
    width = sum(1.7 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in name)
    if width <= longest:
        return name
    kept = int(len(name) * (longest - 1) / width)
    return f"{name[: kept - kept // 3]}\N{HORIZONTAL ELLIPSIS}{name[len(name) - kept // 3 :]}"


@cache
def _family_with(letter: str) -> str | None:
    return next((family for family in _families() if ord(letter) in _letters_of(family)), None)


@cache
def _families() -> list[str]:
    """Upright fonts, sans first. A last-resort font claims every letter and draws a box."""
    names = {font.name for font in fontManager.ttflist if font.style == "normal" and font.weight == 400}
    usable = [name for name in names if "lastresort" not in name.replace(" ", "").lower()]
    return sorted(usable, key=lambda name: (name != FONT, "Sans" not in name, "Mono" in name, name))


@cache
def _letters_of(family: str) -> frozenset[int]:
    return frozenset(get_font(findfont(FontProperties(family=[family]))).get_charmap())
