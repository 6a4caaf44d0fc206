"""Users' names as figure text: short, literal, and in a font that has their letters."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font

from whichk.result.result import Result
from whichk.wording import CUT, column_label, short_names

FONT = "DejaVu Sans"  # comes with Matplotlib


def literal(name: str, longest: int, stand_in: str = "Own method") -> dict[str, Any]:
    """Properties of a Text that gives `name` in about `longest` letters.

    Where no installed font can spell it, it gives `stand_in` rather than empty boxes.
    """
    return literals([name], longest, [stand_in])[0]


def literals(
    names: Sequence[str], width: int, stand_ins: Sequence[str], lines: int = 1, rivals: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """`literal` for names that wrap over up to `lines`. Cuts tell them apart, also from `rivals`."""
    names = [" ".join(name.split()) for name in names]
    if any(unicodedata.east_asian_width(letter) in "WF" for name in names for letter in name):
        width = int(width / 1.7)
    longest = width + int(0.8 * width) * (lines - 1)  # wrapping leaves lines short
    if max(map(len, names), default=0) > longest:
        names += [" ".join(name.split()) for name in rivals]
    return [
        _in_font(_wrapped(text, width) if lines > 1 else text, stand_in)
        for text, stand_in in zip(short_names(names, longest), stand_ins, strict=False)
    ]


def feature_texts(
    result: Result, features: Sequence[int], width: int, lines: int = 1, names: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """`literals` for features: by their own names, unless others are given."""
    schema = result.data.schema
    names = names or [column_label(schema.features[j]) for j in features]
    positions = [schema.inputs.index(schema.columns[schema.sources[j]]) for j in features]
    return literals(names, width, [f"column {position}" for position in positions], lines, schema.features)


def whole_label(result: Result, feature: int) -> str:
    """What the averages call a feature, without the cut that fits it into a sentence."""
    label, names = result.portrait.brief.averages.label(feature), result.features
    return (
        column_label(names[feature]) + label.removeprefix(short_names(names)[feature])
        if CUT in label
        else label
    )


def _wrapped(text: str, width: int) -> str:
    """Lines end at spaces and underscores."""
    lines = [""]
    for word in re.findall(rf"[^ _]{{0,{width - 1}}}.", text):
        if len((lines[-1] + word).rstrip()) > width:
            lines.append("")
        lines[-1] += word
    return "\n".join(line.strip() for line in lines)


def _in_font(text: str, stand_in: str) -> dict[str, Any]:
    families = [_family_with(letter) for letter in text.replace("\n", "")]
    if None in families:
        text, families = stand_in, []
    return {
        "text": text,
        "family": list(dict.fromkeys([FONT, *families])),
        "parse_math": False,
        "usetex": False,
    }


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
